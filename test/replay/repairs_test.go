package main

import (
	"fmt"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestWhatAReportMustShow(t *testing.T) {
	n := need{lines: []string{"x := Total(a)", "y := long(Total(b))"}, names: [][]string{{"Total"}}}
	const lines = "a.go:1:1: error: too few for Total\n  | x := Total(a)\n  also at b.go:1:1\n  | …long(Total…\n"
	kit.Equal(t, "all", fmt.Sprint(n.unmetBy(lines+"changed: c.go:3: func Total(a, b int)")), "[]")
	kit.Equal(t, "another declaration", fmt.Sprint(n.unmetBy(lines+"removed: Total.go: func Other()")), "[the declaration of Total]")
	kit.Equal(t, "a bare report", len(n.unmetBy("a.go:1:1: error: x := Total(a)")), 3)
	kit.Equal(t, "a declaration names a broken file", names("changed: c.go:3: func Total()", "c.go"), false)

	var counts repairCounts
	counts.add(outcome{})
	counts.add(outcome{need: n, answer: answer{reports: []string{"", lines}, text: lines + "removed: c.go: func Total()"}})
	kit.Contains(t, counts.String(), "of 1 turns, 1 with a declaration, the writes showed all in 0 and the stop in 1", fmt.Sprint([]int{len(lines)}))
}
