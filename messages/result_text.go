package messages

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

const (
	// unresolvedChars bounds the imports that a result's first line names.
	unresolvedChars = 300
	// countedFiles bounds the files whose counts a cut list names.
	countedFiles = 30
)

// String is the compact text of the result, for a model. It names a file once
// for all of its entries, and says how to get the rest of a list that was cut.
func (r Result) String() string {
	var out lines
	shown := len(r.Locations) + len(r.Symbols) + len(r.Diagnostics)
	out.locations(r.Locations)
	if len(r.Symbols) > 0 && r.Symbols[0].Path == "" {
		out.outline(r.Symbols)
	} else {
		out.matches(r.Symbols)
	}
	for _, d := range r.Diagnostics {
		out.add("%s", d)
	}
	for _, s := range r.Servers {
		out.add("%s", s)
	}
	if s := r.Source; s != nil {
		out.add("%s:%s\n%s", plain.Path(s.Path), lineSpan(s.FirstLine, s.LastLine), s.Text)
		shown = s.LastLine - s.FirstLine + 1
	}
	if r.Hover != "" {
		out.add("%s", r.Hover)
	}
	switch {
	case r.NextOffset > 0:
		out.add("(showing %d of %d; next page: offset=%d)", shown, r.Total, r.NextOffset)
		out.laterFiles(r.Files, r.NextOffset)
	case r.Offset > 0 && r.Offset >= r.Total:
		out.add("(offset %d is past the end: there are %d)", r.Offset, r.Total)
	case r.Truncated && r.Total > r.Offset+shown:
		out.add("(showing %d of %d)", shown, r.Total)
	case r.Truncated:
		out.add("(truncated)")
	case len(out) == 0 && r.Action == Diagnostics:
		out.add("no diagnostics (%s)", r.Freshness)
	case len(out) == 0 && r.Omitted == 0:
		out.add("no results")
	}
	if len(r.Diagnostics) > 0 && r.Freshness == FreshnessPushUnversioned {
		out.add("(%s)", r.Freshness)
	}
	if r.Omitted > 0 {
		out.add("(%d omitted: outside the workspace or protected)", r.Omitted)
	}
	if len(r.Unresolved) > 0 {
		first := "not fully checked: these imports cannot be resolved, so their uses are unchecked: " + plain.Line(strings.Join(r.Unresolved, ", "), unresolvedChars)
		out = append(lines{first}, out...)
	}
	if r.Unproven {
		out = append(lines{"not fully checked: a server is unproven"}, out...)
	}
	out.caveats(r.Stale, r.Drifted, r.Note)
	return out.String()
}

// byFile calls add with each run of entries that share a path.
func byFile[T any](list []T, path func(T) string, add func(run []T)) {
	for len(list) > 0 {
		n := 1
		for n < len(list) && path(list[n]) == path(list[0]) {
			n++
		}
		add(list[:n])
		list = list[n:]
	}
}

// locations gives each line of a file once, and a caller's name once for its
// calls. Lines with the same text share an entry, and a library's long folder is
// not repeated.
func (l *lines) locations(list []Location) {
	library := ""
	byFile(list, func(at Location) string { return at.Path }, func(run []Location) {
		if folder, name := filepath.Split(run[0].Path); filepath.IsAbs(folder) && folder == library {
			run = slices.Clone(run)
			run[0].Path = "…/" + name
		} else {
			library = folder
		}
		if run[0].Line == run[len(run)-1].Line {
			l.add("%s", run[0])
			return
		}
		l.add("%s", plain.Path(run[0].Path))
		numbers := ""
		for i, at := range run {
			if i == 0 || at.Line != run[i-1].Line {
				numbers += "," + strconv.Itoa(at.Line)
			}
			if i+1 < len(run) && (run[i+1].Line == at.Line || run[i+1].Name == at.Name && run[i+1].code() == at.code()) {
				continue
			}
			label := ""
			if earlier := i - strings.Count(numbers, ","); at.Name != "" && (earlier < 0 || run[earlier].Name != at.Name || run[earlier].Line == at.Line) {
				label = "[" + at.Name + "] "
			}
			l.add(" %s: %s%s", numbers[1:], label, at.code())
			numbers = ""
		}
	})
}

// laterFiles says where the locations from an offset on are.
func (l *lines) laterFiles(files []FileCount, offset int) {
	var later []string
	for _, f := range files {
		if left := min(f.Count, f.Count-offset); left > 0 {
			later = append(later, fmt.Sprintf("%s %d", plain.Path(f.Path), left))
		}
		offset -= f.Count
	}
	if len(later) > countedFiles {
		later = append(later[:countedFiles], "…")
	}
	if later != nil {
		l.add("the rest: %s", strings.Join(later, ", "))
	}
}

// matches lists what a search found.
func (l *lines) matches(list []Symbol) {
	byFile(list, func(s Symbol) string { return s.Path }, func(run []Symbol) {
		prefix := plain.Path(run[0].Path) + ":"
		if len(run) > 1 {
			l.add("%s", plain.Path(run[0].Path))
			prefix = " "
		}
		for _, s := range run {
			text := s.Signature
			if text == "" {
				text = s.Kind + " " + s.Name
			}
			// A package's path is in the file's already.
			if s.Container != "" && !strings.Contains(s.Container, "/") && !strings.Contains(text, s.Container) {
				text += " (in " + s.Container + ")"
			}
			l.add("%s%s: %s", prefix, s.lineSpan(), text)
		}
	})
}

func (s Symbol) lineSpan() string {
	if s.FirstLine == 0 {
		return strconv.Itoa(s.Line)
	}
	return lineSpan(s.FirstLine, s.LastLine)
}

func lineSpan(first, last int) string {
	if first == last {
		return strconv.Itoa(first)
	}
	return fmt.Sprintf("%d-%d", first, last)
}

func (l Location) code() string { return cmp.Or(l.Signature, strings.TrimSpace(l.Text)) }

// String is "path:line:column: text".
func (l Location) String() string {
	text := l.code()
	if l.Name != "" {
		text = "[" + l.Name + "] " + text
	}
	return place(l.Path, l.Range) + text
}

// String is "line:column: kind name", after the path if there is one.
func (s Symbol) String() string {
	text := place(s.Path, s.Range) + s.Kind + " " + s.Name
	if s.Container != "" {
		text += " (in " + s.Container + ")"
	}
	return text
}

// String is "name: state (n starts)", and the last error if there was one.
func (s ServerStatus) String() string {
	text := fmt.Sprintf("%s: %s (%s)", s.Name, s.State, count(s.Starts, "start"))
	if s.LastError != "" {
		text += "; last error: " + indent(s.LastError)
	}
	return text
}
