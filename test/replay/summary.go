package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/test/kit"
)

// An outcome is all that one edit showed.
type outcome struct {
	edit
	comparison
	// back answers the edit, and forward the write that undoes it.
	back, forward answer
	checkerTime   time.Duration
}

// elsewhere counts the new errors that are not in the edited file.
func (o outcome) elsewhere() int {
	return len(slices.DeleteFunc(slices.Clone(o.expected), func(p problem) bool { return p.path == o.path }))
}

// incomplete reports whether the complete answer does not claim to be that.
func (o outcome) incomplete() bool { return gap(o.back.complete) != "" }

// earlyClean reports whether the first report called a breaking edit clean.
func (o outcome) earlyClean() bool {
	return len(o.expected) > 0 && errorsOf(o.back.first) == nil && gap(o.back.first) == ""
}

// mended reports whether the session was clean once the edit was undone.
func (o outcome) mended() bool {
	return errorsOf(o.forward.complete) == nil && o.forward.complete.Standing == 0 && gap(o.forward.complete) == ""
}

func (o outcome) String() string {
	return fmt.Sprintf("%s: %d new errors, %d in other files; first report %d ms, complete %d ms, checker %d ms",
		o.edit, len(o.expected), o.elsewhere(), o.back.firstTime.Milliseconds(), o.back.completeTime.Milliseconds(), o.checkerTime.Milliseconds())
}

// maxListed bounds the errors of one kind that are printed for an edit.
const maxListed = 10

// faults has a line for each disagreement, and for each error that cannot be judged.
func (o outcome) faults() string {
	var text strings.Builder
	list := func(kind string, problems []problem) {
		for _, p := range problems[:min(len(problems), maxListed)] {
			fmt.Fprintf(&text, "  %s %s\n", kind, p)
		}
		if len(problems) > maxListed {
			fmt.Fprintf(&text, "  %s and %d more\n", kind, len(problems)-maxListed)
		}
	}
	list("MISSED", o.missed)
	list("FALSE", o.invented)
	list("not judged", o.beyond)
	if o.incomplete() {
		fmt.Fprintf(&text, "  INCOMPLETE (%s) %.600q\n", gap(o.back.complete), o.back.complete)
	}
	if o.earlyClean() {
		fmt.Fprintf(&text, "  CLEAN AT FIRST %.600q\n", o.back.first)
	}
	if !o.mended() {
		fmt.Fprintf(&text, "  NOT CLEAN AFTER UNDOING %.600q\n", o.forward.complete)
	}
	return text.String()
}

// A summary adds up outcomes.
type summary struct {
	// These count edits.
	edits, breaking, reaching        int
	incomplete, earlyClean, unmended int
	// These count lines with errors.
	expected, elsewhere, missed, invented, beyond, open int
	// all has the times of every edit, and harmless of those with no new error.
	all, harmless times
}

type times struct{ first, complete, checker []time.Duration }

func (t *times) add(o outcome) {
	t.first, t.complete, t.checker = append(t.first, o.back.firstTime), append(t.complete, o.back.completeTime), append(t.checker, o.checkerTime)
}

func (t times) String() string {
	if t.checker == nil {
		return "none"
	}
	complete, checker := kit.MedianMillis(t.complete), kit.MedianMillis(t.checker)
	return fmt.Sprintf("first report %.0f, complete answer %.0f, checker %.0f; ratio %.2f", kit.MedianMillis(t.first), complete, checker, complete/checker)
}

func summarize(outcomes []outcome) summary {
	s := summary{edits: len(outcomes)}
	count := func(n *int, holds bool) {
		if holds {
			*n++
		}
	}
	for _, o := range outcomes {
		count(&s.breaking, len(o.expected) > 0)
		count(&s.reaching, o.elsewhere() > 0)
		count(&s.incomplete, o.incomplete())
		count(&s.earlyClean, o.earlyClean())
		count(&s.unmended, !o.mended())
		s.expected += len(o.expected)
		s.elsewhere += o.elsewhere()
		s.missed += len(o.missed)
		s.invented += len(o.invented)
		s.beyond += len(o.beyond)
		s.open += len(o.open)
		if s.all.add(o); len(o.expected) == 0 {
			s.harmless.add(o)
		}
	}
	return s
}

func (s summary) agrees() bool { return s.missed+s.invented+s.incomplete+s.earlyClean+s.unmended == 0 }

func (s summary) String() string {
	return fmt.Sprintf(`
edits: %d, of which %d cause errors, %d in other files
lines with new errors: %d, of which %d in other files
missed: %d; false: %d; not judged by the checker: %d; perhaps only moved: %d
incomplete answers: %d; clean at first: %d; not clean after undoing: %d
median ms, all edits: %s
median ms, edits with no new error: %s
`, s.edits, s.breaking, s.reaching, s.expected, s.elsewhere, s.missed, s.invented, s.beyond, s.open,
		s.incomplete, s.earlyClean, s.unmended, s.all, s.harmless)
}
