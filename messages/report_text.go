package messages

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// This file prints a report for a model: a headline, the problems, and then what was not checked.

// String is the compact text of the report, for a model. Its first line says what
// is missing, if anything. It is empty when the session has no server, and when a
// flush had nothing to wait for.
func (r Report) String() string {
	var out lines
	if headline := r.headline(); headline != "" {
		out.add("%s", headline)
	}
	out.problems(r.Diagnostics)
	if r.Total > len(r.Diagnostics) {
		out.add("(showing %d of %d; the others come with later reports)", len(r.Diagnostics), r.Total)
	} else if r.Truncated {
		out.add("(truncated)")
	}
	out.files(r.Files)
	out.checkerGaps(r.Gaps)
	out.caveats(r.Stale, r.Drifted[:min(len(r.Drifted), maxNames)], r.Note)
	return out.String()
}

// headline is the first line: what was found, what still stands, and what was not checked.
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
	line := strings.Join(says, "; ") + r.tally()
	if total > 0 {
		return line + ":"
	}
	return line
}

// findings counts the problems for the headline. A review lists the standing errors among the others.
func (r Report) findings(total int) (says []string) {
	if r.Review {
		if total > 0 {
			says = append(says, count(total, "problem")+" from this session's changes")
		}
		return says
	}
	if total > 0 {
		says = append(says, count(total, "new problem"))
	}
	switch {
	case r.Standing == 1:
		says = append(says, "1 error from an earlier write still stands")
	case r.Standing > 1:
		says = append(says, fmt.Sprintf("%d errors from earlier writes still stand", r.Standing))
	}
	return says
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

// tally is the end of the headline, in parentheses, or else empty.
func (r Report) tally() string {
	var parts []string
	if r.Resolved > 0 {
		parts = append(parts, fmt.Sprintf("%d resolved", r.Resolved))
	}
	if older := r.Unchanged - r.Standing; older > 0 {
		parts = append(parts, fmt.Sprintf("%d older still there", older))
	}
	if d := r.Dependents; d != nil {
		parts = append(parts, count(d.Checked, "other file")+" checked")
	}
	if parts == nil {
		return ""
	}
	return " (" + strings.Join(parts, "; ") + ")"
}

// problems adds each message once, with all the places that have it.
func (l *lines) problems(list []Diagnostic) {
	for _, same := range groups(list, withoutPlace) {
		l.add("%s", same[0])
		var places []string
		for _, d := range same[1:] {
			places = append(places, strings.TrimSuffix(place(d.Path, d.Range), ": "))
		}
		if places != nil {
			l.add("  also at %s", strings.Join(places, ", "))
		}
	}
}

func withoutPlace(d Diagnostic) Diagnostic {
	d.Path = ""
	d.Range = Range{}
	d.ID = ""
	return d
}

func (f FileStatus) isUnchecked() bool { return f.Status == Pending || f.Status == Unavailable }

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
	case f.Status == Pending:
		return "pending: " + f.Server + " has not finished; its answer comes with the next report"
	case f.Status == Unavailable && f.Error != nil:
		return "NOT checked by " + f.Server + ": " + indent(f.Error.Error())
	case f.Status == Skipped && f.Server != "" && f.Error != nil:
		return "not checked by " + f.Server + ": " + indent(f.Error.Message)
	case f.Unproven:
		return "unproven: " + f.Server + " may not check it"
	case f.Freshness == FreshnessPushUnversioned:
		return f.Server + ": " + string(f.Freshness)
	}
	return ""
}

func (f FileStatus) baseline() string {
	if f.NoBaseline {
		return "no earlier state is known, so any problem in it is listed as new"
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
