package affected

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/shell"
)

// This file writes the command. A file's name is only ever one word of it, and never holds what a terminal obeys.

// A run is one runner, with the named tests that are its own.
type run struct {
	Runner
	tests []*node
	isAll bool
}

// command has one part for each runner. The part with the nearest test comes first.
func command(tests []route, suite []*node, maxBytes int) string {
	sizes := map[Runner]int{}
	for _, n := range suite {
		sizes[n.Runner]++
	}
	var runs []*run
	byRunner := map[Runner]*run{}
	for _, test := range tests {
		if test.NotRun != "" {
			continue
		}
		r := byRunner[test.Runner]
		if r == nil {
			r = &run{Runner: test.Runner}
			byRunner[test.Runner] = r
			runs = append(runs, r)
		}
		r.tests = append(r.tests, test.node)
		r.isAll = r.isAll || test.Target == "" || len(r.tests) == sizes[r.Runner]
	}
	parts := make([]string, len(runs))
	for i, r := range runs {
		parts[i] = r.String()
	}
	// The runs with the most tests lose the least by running all.
	for _, r := range slices.SortedStableFunc(slices.Values(runs), func(a, b *run) int { return len(b.tests) - len(a.tests) }) {
		if len(strings.Join(parts, " && ")) <= maxBytes {
			break
		}
		r.isAll = true
		parts[slices.Index(runs, r)] = r.String()
	}
	return strings.Join(parts, " && ")
}

func (r *run) String() string {
	if r.isAll && r.All != "" {
		return shell.In(Relative(".", r.Dir), r.All)
	}
	words := []string{r.Some}
	isListed := map[string]bool{}
	for _, test := range r.tests {
		if !isListed[test.Target] {
			isListed[test.Target] = true
			words = append(words, shell.Quote(test.Target))
		}
	}
	return shell.In(Relative(".", r.Dir), strings.Join(words, " "))
}
