package main

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// This file prints the output: a line for each turn, the evidence under each that needs a look, and the
// totals.

func (o outcome) hasGap() bool { return saysGap.MatchString(o.answer.text) }

func (o outcome) describe(flags options) string {
	var remarks []string
	if o.handed > 0 {
		remarks = append(remarks, fmt.Sprintf("handed %d", o.handed))
	}
	if o.hasGap() {
		remarks = append(remarks, "GAP")
	}
	if o.answer.late {
		remarks = append(remarks, "late")
	}
	if o.result == unfit && o.answer.sentBack {
		remarks = append(remarks, "sent back")
	}
	if len(o.unshared) > 0 {
		remarks = append(remarks, fmt.Sprintf("%d only in the write's report", len(o.unshared)))
	}
	if o.isUnwarned() {
		remarks = append(remarks, "not warned")
	}
	text := fmt.Sprintf("%3d %-8s %3d new  stop %5.1f s  check %5.1f s  %s",
		o.turn.number, o.result, len(o.fresh), o.answer.took.Seconds(), o.truth.took.Seconds(), o.turn)
	if len(o.waits) > 0 {
		remarks = append(remarks, fmt.Sprintf("waited %.1f s", o.waits[0].took.Seconds()))
	}
	if len(remarks) > 0 {
		text += " [" + strings.Join(remarks, "; ") + "]"
	}
	text += "\n"

	agrees := o.result == sound || o.result == caught
	switch {
	case flags.verbose:
		text += quote("write", strings.Join(o.answer.reports, "\n"), allLines)
		text += quote("stop", o.answer.text, allLines) + quote("check", o.truth.output, allLines)
	case !agrees || o.hasGap():
		text += quote("stop", o.answer.text, fewLines) + quote("check", o.newErrors(), fewLines)
	}
	if !flags.verbose {
		text += o.describeWrites()
	}
	if !agrees || o.hasGap() {
		text += quote("unnamed", strings.Join(o.unnamed, "\n"), fewLines) + quote("repeat", o.repeatFlags(flags), 1)
	}
	return text
}

func (o outcome) isUnwarned() bool { return len(o.fresh) > 0 && !warns(o.answer.lastReport(), o.fresh) }

// describeWrites quotes what was wrong with the turn's write reports.
func (o outcome) describeWrites() string {
	text := quote("extra", listed(o.unshared), fewLines) + quote("unshown", strings.Join(o.unshown(), "\n"), fewLines)
	if o.isUnwarned() {
		text += quote("lacks", o.newErrors(), fewLines)
	}
	for _, report := range o.answer.incompleteReports() {
		text += quote("write", report, 1)
	}
	return text
}

func (o outcome) newErrors() string {
	if slices.Contains(o.fresh, unreadable) {
		return o.truth.output
	}
	return listed(o.fresh)
}

func listed(problems []problem) string {
	var b strings.Builder
	for _, p := range problems {
		fmt.Fprintf(&b, "%s: %s\n", p.place, p.message)
	}
	return b.String()
}

// repeatFlags play this turn alone, when they are added to those that name the project.
func (o outcome) repeatFlags(flags options) string {
	text := fmt.Sprintf("-seed %d -turns %d -only %d", flags.seed, flags.turns, o.turn.number)
	if o.handed > 0 {
		text += fmt.Sprintf(" -handed %d", o.handed)
	}
	if flags.forward {
		text += " -forward"
	}
	if flags.hunks {
		text += " -hunks"
	}
	return text
}

const (
	fewLines = 6
	allLines = 1 << 20
)

// quote indents the first lines of a text under a label.
func quote(label, text string, most int) string {
	var b strings.Builder
	lines := slices.Collect(strings.Lines(text))
	for _, line := range lines[:min(len(lines), most)] {
		fmt.Fprintf(&b, "      %-7s| %.240s\n", label, strings.TrimRight(line, "\r\n"))
	}
	if len(lines) > most {
		fmt.Fprintf(&b, "      %-7s| (and %d more lines)\n", label, len(lines)-most)
	}
	return b.String()
}

type summary struct {
	turns, breaking, handed         int
	missed, falselySent, gaps, late int
	repeated, hidden, unfit         int
	writes                          writeCounts
	repairs                         repairCounts
	stops, checks                   []time.Duration
}

func summarize(outcomes []outcome) (s summary) {
	count := func(total *int, holds bool) {
		if holds {
			*total++
		}
	}
	for i, o := range outcomes {
		s.turns++
		count(&s.breaking, len(o.fresh) > 0)
		count(&s.handed, o.handed > 0)
		count(&s.missed, o.result == missed)
		count(&s.falselySent, o.result == falselySent)
		count(&s.gaps, o.hasGap())
		count(&s.late, o.answer.late)
		count(&s.repeated, o.result == repeated)
		count(&s.hidden, o.result == hidden)
		count(&s.unfit, o.result == unfit)
		s.writes.add(o, i > 0)
		s.repairs.add(o)
		s.stops = append(s.stops, o.answer.took)
		s.checks = append(s.checks, o.truth.took)
	}
	return s
}

func (s summary) String() string {
	return fmt.Sprintf("\n%d turns: %d caused errors, %d were handed some.\n", s.turns, s.breaking, s.handed) +
		fmt.Sprintf("Missed %d, false %d, gaps %d, late %d.\n", s.missed, s.falselySent, s.gaps, s.late) +
		fmt.Sprintf("Apart: repeated %d, hidden %d, unfit %d.\n", s.repeated, s.hidden, s.unfit) +
		fmt.Sprintln(s.writes) + fmt.Sprintln(s.repairs) +
		fmt.Sprintf("Stop:  %s.\nCheck: %s.\n", spread(s.stops), spread(s.checks))
}

// spread describes a list of times, which must not be empty.
func spread(times []time.Duration) string {
	sorted := slices.Sorted(slices.Values(times))
	var total time.Duration
	for _, t := range sorted {
		total += t
	}
	median, longest := sorted[len(sorted)/2], sorted[len(sorted)-1]
	return fmt.Sprintf("median %.2f s, longest %.2f s, in all %.1f s", median.Seconds(), longest.Seconds(), total.Seconds())
}
