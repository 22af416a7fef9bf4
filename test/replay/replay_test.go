package main

import (
	"fmt"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func at(path string, line int, message string, related ...place) problem {
	return problem{place{path, line}, message, related}
}

func reportOf(problems ...problem) messages.Report {
	report := messages.Report{Status: messages.Checked}
	for _, p := range problems {
		d := messages.Diagnostic{Path: p.path, Severity: messages.SeverityError, Message: p.message}
		d.Line = p.line
		report.Diagnostics = append(report.Diagnostics, d)
	}
	return report
}

func TestCompare(t *testing.T) {
	// The edit adds a first line, and rewrites the last.
	e := edit{path: "a", later: []byte("one\ntwo\nthree"), earlier: []byte("zero\none\ntwo\n3")}
	type list = []problem
	for name, c := range map[string]struct {
		before, after, first, complete list
		// want has the lines that are missed, false, not judged and open.
		want string
	}{
		"found in other words":        {after: list{at("b", 2, "x")}, complete: list{at("b", 2, "y")}, want: "[] [] [] []"},
		"a line away":                 {after: list{at("b", 2, "x")}, complete: list{at("b", 3, "x")}, want: "[2] [3] [] []"},
		"only in the first report":    {after: list{at("b", 2, "x")}, first: list{at("b", 2, "x"), at("b", 5, "x")}, want: "[2] [5] [] []"},
		"an old one told as new":      {before: list{at("b", 2, "x")}, after: list{at("b", 2, "x")}, complete: list{at("b", 2, "x")}, want: "[] [2] [] []"},
		"beside an old one":           {before: list{at("b", 2, "x")}, after: list{at("b", 2, "x"), at("b", 2, "y")}, want: "[2] [] [] []"},
		"pushed down":                 {before: list{at("a", 2, "x")}, after: list{at("a", 3, "x")}, complete: list{at("a", 3, "x")}, want: "[] [3] [] []"},
		"where an old one stood":      {before: list{at("a", 2, "x")}, after: list{at("a", 2, "x"), at("a", 3, "x")}, want: "[2] [] [] []"},
		"on a rewritten line":         {before: list{at("a", 3, "x")}, after: list{at("a", 4, "x")}, want: "[] [] [] [4]"},
		"also at a related place":     {after: list{at("b", 2, "x", place{"b", 1})}, complete: list{at("b", 1, "x"), at("b", 2, "x")}, want: "[] [] [] []"},
		"only at a related place":     {after: list{at("b", 2, "x", place{"b", 1})}, complete: list{at("b", 1, "x")}, want: "[2] [] [] []"},
		"where the checker never got": {complete: list{at("c", 7, "x")}, want: "[] [] [7] []"},
	} {
		t.Run(name, func(t *testing.T) {
			got := newProblems(c.before, c.after, e)
			got.compare(map[string]bool{"a": true, "b": true}, reportOf(c.first...), reportOf(c.complete...))
			kit.Equal(t, "lines", fmt.Sprint(lines(got.missed), lines(got.invented), lines(got.beyond), lines(got.open)), c.want)
		})
	}
}

func lines(problems []problem) (list []int) {
	for _, p := range problems {
		list = append(list, p.line)
	}
	return list
}
