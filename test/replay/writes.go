package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// This file judges the reports that come with a turn's tools. Only the last one is of a state that the truth
// has seen, so only its errors can be held against it.

var (
	isError     = regexp.MustCompile(`^(?:lspfleet: )?(\S+?):(\d+)(?::\d+)?: error\b:? ?(.*)`)
	otherUse    = regexp.MustCompile(`([^\s,:]+):(\d+)(?::\d+)?`)
	stillStands = regexp.MustCompile(`\d errors? from (an earlier write|earlier writes)`)
	saysPending = regexp.MustCompile(`(?m)(^|: )pending: |still to check|the check goes on`)
	saysLeft    = regexp.MustCompile(`left to the project's checker`)
)

// writeCounts say how right the reports of some turns were.
type writeCounts struct {
	// errors are those of each turn's last report, and unshared are those among them that the truth lacks.
	errors, unshared int
	// breaking counts the turns that caused errors, and warned those whose last report said so.
	breaking, warned int
	// warm counts the reports after the first turn, and incomplete those that were pending or had a gap.
	warm, incomplete int
	// Among those, pending counts the ones whose check went on, and left the others that left files to the checker.
	pending, left int
}

func (c *writeCounts) add(o outcome, isWarm bool) {
	c.errors += len(reportedErrors(o.answer.lastReport()))
	c.unshared += len(o.unshared)
	if len(o.fresh) > 0 {
		c.breaking++
	}
	if len(o.fresh) > 0 && !o.isUnwarned() {
		c.warned++
	}
	if !isWarm {
		return
	}
	c.warm += len(o.answer.reports)
	for _, report := range o.answer.incompleteReports() {
		c.incomplete++
		if saysPending.MatchString(report) {
			c.pending++
		} else if saysLeft.MatchString(report) {
			c.left++
		}
	}
}

func (c writeCounts) String() string {
	const format = "Writes: the check shares %d of %d errors; %d of %d breaking turns were warned; " +
		"%d of %d warm reports were incomplete (%d pending, %d left files to the checker)."
	return fmt.Sprintf(format, c.errors-c.unshared, c.errors, c.warned, c.breaking, c.incomplete, c.warm, c.pending, c.left)
}

func (a answer) lastReport() string {
	if len(a.reports) == 0 {
		return ""
	}
	return a.reports[len(a.reports)-1]
}

func (a answer) incompleteReports() []string {
	var incomplete []string
	for _, report := range a.reports {
		if saysGap.MatchString(report) || saysPending.MatchString(report) {
			incomplete = append(incomplete, report)
		}
	}
	return incomplete
}

// warns reports whether a model that reads a report learns that something is broken. A mere warning
// will do if it is on the line of a new error.
func warns(report string, fresh []problem) bool {
	isNamed := func(p problem) bool { return strings.Contains(report, p.String()+":") }
	return len(reportedErrors(report)) > 0 || stillStands.MatchString(report) || slices.ContainsFunc(fresh, isNamed)
}

// reportedErrors lists the errors of a report, with one for each place.
func reportedErrors(report string) []problem {
	var errors []problem
	// first is the error that the indented lines belong to, if they belong to one.
	var first []string
	for line := range strings.Lines(report) {
		if !strings.HasPrefix(line, " ") {
			first = isError.FindStringSubmatch(line)
			if first != nil {
				errors = append(errors, problemAt(first[1], first[2], first[3]))
			}
			continue
		}
		if first == nil || !strings.HasPrefix(line, "  also at ") {
			continue
		}
		for _, other := range otherUse.FindAllStringSubmatch(line, -1) {
			errors = append(errors, problemAt(other[1], other[2], first[3]))
		}
	}
	return errors
}

func problemAt(path, line, message string) problem {
	number, _ := strconv.Atoi(line) // the patterns take only digits
	return problem{place{path, number}, message}
}

// unshared lists the errors of a write's report that are on a line where the truth has none.
func unshared(report string, truth []problem) []problem {
	return slices.DeleteFunc(reportedErrors(report), func(reported problem) bool {
		return slices.ContainsFunc(truth, func(p problem) bool { return p.place == reported.place })
	})
}
