package messages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// This file prints a report for a model: what to do, the problems, and then what was not checked.
// Counts and labels on which a model cannot act stay in the fields.

// String is the compact text of the report, for a model. Its first line says what to
// fix, and what is missing. It is empty when the session has no server, and when a
// flush had nothing to wait for.
func (r Report) String() string {
	var out lines
	headline := r.headline()
	if headline != "" {
		out.add("%s", headline)
	}
	out.problems(r.Diagnostics, r.Changed)
	if r.Total > len(r.Diagnostics) {
		out.add("(showing %d of %d; the others come with later reports)", len(r.Diagnostics), r.Total)
	} else if r.Truncated {
		out.add("(truncated)")
	}
	saysPending := headline != "" && slices.ContainsFunc(r.Gaps, func(gap Gap) bool { return gap.Code == GapPending })
	if !saysPending {
		out.pending(r.Files)
	}
	out.files(r.Files)
	out.checkerGaps(r.Gaps)
	out.caveats(r.Stale, r.Drifted[:min(len(r.Drifted), maxNames)], r.Note)
	return out.String()
}

// headline is the first line: what to fix, and what was not checked.
func (r Report) headline() string {
	total := max(r.Total, len(r.Diagnostics))
	says := r.findings(total)
	if says == nil {
		if r.Status == Checked && r.Complete() {
			says = append(says, "checked: no new problems")
		} else if r.filesSayItAll() {
			return ""
		} else if r.Status == Checked && r.missing() == nil {
			says = append(says, "no new problems")
		}
	}
	if missing := r.missing(); missing != nil {
		says = append(says, "not fully checked: "+strings.Join(missing, ", "))
	} else if len(r.Gaps) > 0 {
		says = append(says, "not fully checked, as before")
	}
	if r.Mended {
		says = append(says, "the errors from earlier writes are fixed")
	}
	if says == nil {
		return ""
	}
	line := strings.Join(says, "; ")
	if total > 0 {
		return line + ":"
	}
	return line
}

// findings says what to fix, if anything. A review lists the standing errors among the others.
func (r Report) findings(total int) []string {
	var things []string
	switch {
	case total > 0 && r.Review:
		things = append(things, count(total, "problem")+" from this session's changes")
	case total > 0:
		things = append(things, count(total, "new problem"))
	}
	switch {
	case r.Review:
	case r.Standing == 1:
		things = append(things, "1 error from an earlier write")
	case r.Standing > 1:
		things = append(things, fmt.Sprintf("%d errors from earlier writes", r.Standing))
	}
	if things == nil {
		return nil
	}
	task := "fix " + strings.Join(things, " and ")
	if r.Applied {
		task += " (your edit was applied)"
	}
	return []string{task}
}

// filesSayItAll reports whether the lines about files that were not checked are all that
// there is to say, and say it better than a headline.
func (r Report) filesSayItAll() bool {
	isAboutMore := func(gap Gap) bool { return gap.Code == GapLost || gap.Checker != "" }
	hasUncheckedFile := r.Status != Checked && slices.ContainsFunc(r.Files, FileStatus.isUnchecked)
	return hasUncheckedFile && !slices.ContainsFunc(r.Gaps, isAboutMore)
}

// maxReasons bounds the gaps that the first line names.
const maxReasons = 4

// missing has the first line of each gap. An import that cannot be resolved often stays so for
// a whole session, and is named only once.
func (r Report) missing() (reasons []string) {
	for _, gap := range r.Gaps {
		if gap.Code == GapUnresolved && gap.Repeated {
			continue
		}
		reason, _, _ := strings.Cut(gap.Text, "\n")
		reasons = append(reasons, reason)
	}
	if len(reasons) > maxReasons {
		return append(reasons[:maxReasons], fmt.Sprintf("and %d more", len(reasons)-maxReasons))
	}
	return reasons
}

// checkerGaps adds the details and cures of a verdict's gaps. Those of the others are in
// the lines about files, and in the note.
func (l *lines) checkerGaps(gaps []Gap) {
	var shown lines
	for _, gap := range gaps {
		needsDetails := gap.Checker != "" && !gap.Repeated && gap.Code != GapPending
		if !needsDetails || len(shown) == maxReasons {
			continue
		}
		_, details, _ := strings.Cut(gap.Text, "\n")
		advice := strings.TrimSpace(details + "\nto close the gap: " + gap.Cure)
		line := gap.Checker + ": " + indent(advice)
		if !slices.Contains(shown, line) {
			shown = append(shown, line)
		}
	}
	*l = append(*l, shown...)
}

// problems adds each message once, with all the places that have it, and then the declarations behind them.
func (l *lines) problems(list []Diagnostic, changed []Declaration) {
	repairs := repairs{changed: changed}
	for _, same := range groups(list, withoutPlace) {
		l.add("%s", same[0].brief())
		*l = append(*l, repairs.under(same[0])...)
		// bare are the places with nothing under them, which share a line.
		var bare []string
		for _, d := range same[1:] {
			at := strings.TrimSuffix(place(d.Path, d.Range), ": ")
			under := repairs.under(d)
			if under == nil {
				bare = append(bare, at)
				continue
			}
			l.add("  also at %s", at)
			*l = append(*l, under...)
		}
		if bare != nil {
			l.add("  also at %s", strings.Join(bare, ", "))
		}
	}
	for _, d := range changed {
		l.add("%s", d)
	}
}

func withoutPlace(d Diagnostic) Diagnostic {
	d.Path = ""
	d.Range = Range{}
	d.ID = ""
	d.SourceLine = ""
	d.Related = Places{}
	d.Fix = ""
	return d
}

func (f FileStatus) isUnchecked() bool { return f.Status == Pending || f.Status == Unavailable }

// pending adds one line for all the checks that go on. A model knows which files it wrote.
func (l *lines) pending(files []FileStatus) {
	var servers []string
	for _, f := range files {
		if f.Status == Pending && !slices.Contains(servers, f.Server) {
			servers = append(servers, f.Server)
		}
	}
	if servers != nil {
		l.add("pending: a later report has the answer of %s", names(servers))
	}
}

// files adds what a reader must know of files beyond their problems.
func (l *lines) files(files []FileStatus) {
	l.remarks(files, FileStatus.outcome)
	l.remarks(files, FileStatus.baseline)
}

// remarks adds each remark once, for all the files of which it is true.
func (l *lines) remarks(files []FileStatus, remark func(FileStatus) string) {
	remarked := slices.DeleteFunc(slices.Clone(files), func(f FileStatus) bool { return remark(f) == "" })
	all := groups(remarked, remark)
	for _, same := range all[:min(len(all), maxNames)] {
		var paths []string
		for _, f := range same {
			paths = append(paths, f.Path)
		}
		l.add("%s: %s", names(slices.Compact(paths)), remark(same[0]))
	}
	if len(all) > maxNames {
		l.add("(and %d more like these)", len(all)-maxNames)
	}
}

func (f FileStatus) outcome() string {
	switch {
	case f.Status == Unavailable && f.Error != nil:
		return "NOT checked by " + f.Server + ": " + indent(f.Error.Error())
	case f.Status == Skipped && f.Server != "" && f.Error != nil:
		return "not checked by " + f.Server + ": " + indent(f.Error.Message)
	case f.Unproven:
		return f.Server + " may not check it"
	}
	return ""
}

func (f FileStatus) baseline() string {
	if f.NoBaseline {
		return "no earlier state is known, so its problems may be old"
	}
	return ""
}

// groups gathers the items that have the same key, in the order of their first.
func groups[T any, K comparable](items []T, key func(T) K) (all [][]T) {
	index := map[K]int{}
	for _, item := range items {
		k := key(item)
		i, ok := index[k]
		if !ok {
			i = len(all)
			index[k] = i
			all = append(all, nil)
		}
		all[i] = append(all[i], item)
	}
	return all
}

// maxNames bounds the names in one list of the text. The fields have them all.
const maxNames = 8

func names(all []string) string {
	var shown []string
	for _, name := range all[:min(len(all), maxNames)] {
		shown = append(shown, plain.Path(name))
	}
	if len(all) > maxNames {
		return fmt.Sprintf("%s and %d more", strings.Join(shown, ", "), len(all)-maxNames)
	}
	return strings.Join(shown, ", ")
}
