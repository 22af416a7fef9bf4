package messages

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// This file prints a query's result for a model, in as few tokens as keep it exact.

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
	out.entries(r)
	out.extent(r)
	if r.Omitted > 0 {
		out.add("(%d omitted: outside the workspace or protected)", r.Omitted)
	}
	out.caveats(r.Stale, r.Drifted, r.Note)
	return append(r.warnings(), out...).String()
}

// warnings are the first lines of a result that was not fully checked.
func (r Result) warnings() (out lines) {
	if r.Unproven {
		out.add("not fully checked: a server is unproven")
	}
	if len(r.Unresolved) > 0 {
		imports := plain.Line(strings.Join(r.Unresolved, ", "), unresolvedChars)
		out.add("not fully checked: these imports cannot be resolved, so their uses are unchecked: %s", imports)
	}
	return out
}

// entries adds what a result has found.
func (l *lines) entries(r Result) {
	l.locations(r.Locations)
	if len(r.Symbols) > 0 && r.Symbols[0].Path == "" {
		l.outline(r.Symbols)
	} else {
		l.matches(r.Symbols)
	}
	for _, d := range r.Diagnostics {
		l.add("%s", d.brief())
	}
	for _, s := range r.Servers {
		l.add("%s", s)
	}
	if s := r.Source; s != nil {
		l.add("%s:%s\n%s", plain.Path(s.Path), lineSpan(s.FirstLine, s.LastLine), s.Text)
	}
	if r.Hover != "" {
		l.add("%s", r.Hover)
	}
	if r.Tests != nil {
		l.tests(*r.Tests, r.Total)
	}
}

// extent follows the entries. It says so if they are not all, or if there are none.
func (l *lines) extent(r Result) {
	shown := len(r.Locations) + len(r.Symbols) + len(r.Diagnostics)
	if r.Source != nil {
		shown = r.Source.LastLine - r.Source.FirstLine + 1
	}
	if r.Tests != nil {
		shown = len(r.Tests.Files)
	}
	isEmpty := len(*l) == 0
	switch {
	case r.NextOffset > 0:
		l.add("(showing %d of %d; next page: offset=%d)", shown, r.Total, r.NextOffset)
		l.laterFiles(r.Files, r.NextOffset)
	case r.Offset > 0 && r.Offset >= r.Total:
		l.add("(offset %d is past the end: there are %d)", r.Offset, r.Total)
	case r.Truncated && r.Total > r.Offset+shown:
		l.add("(showing %d of %d)", shown, r.Total)
	case r.Truncated:
		l.add("(truncated)")
	case isEmpty && r.Action == Diagnostics:
		l.add("no diagnostics")
	case isEmpty && r.Omitted == 0:
		l.add("no results")
	}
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
	lastFolder := ""
	byFile(list, func(at Location) string { return at.Path }, func(run []Location) {
		first := run[0]
		folder, name := filepath.Split(first.Path)
		if filepath.IsAbs(folder) && folder == lastFolder {
			first.Path = "…/" + name
		}
		lastFolder = folder
		if first.Line == run[len(run)-1].Line {
			l.add("%s", first)
			return
		}
		l.add("%s", plain.Path(first.Path))
		l.linesOfFile(run)
	})
}

// linesOfFile adds the entries for one file's locations, such as " 3,7: [caller] text".
func (l *lines) linesOfFile(run []Location) {
	// numbers are the lines of the entry that is being gathered.
	var numbers []string
	for i, at := range run {
		if i == 0 || at.Line != run[i-1].Line {
			numbers = append(numbers, strconv.Itoa(at.Line))
		}
		if i+1 < len(run) && at.sharesEntryWith(run[i+1]) {
			continue
		}
		// A caller is not named again if the entry before has named it.
		earlier := i - len(numbers)
		isNamed := earlier >= 0 && run[earlier].Name == at.Name && run[earlier].Line != at.Line
		label := ""
		if at.Name != "" && !isNamed {
			label = "[" + at.Name + "] "
		}
		l.add(" %s: %s%s", strings.Join(numbers, ","), label, at.code())
		numbers = numbers[:0]
	}
}

func (l Location) sharesEntryWith(next Location) bool {
	return next.Line == l.Line || next.Name == l.Name && next.code() == l.code()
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
			isPackage := strings.Contains(s.Container, "/")
			if s.Container != "" && !isPackage && !strings.Contains(text, s.Container) {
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
