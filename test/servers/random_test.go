package servers_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

var (
	edits = flag.Int("edits", 20, "how many random edits each server gets")
	seed  = flag.Uint64("seed", 1, "the seed of the random edits")
)

// A model is a library and its users, from which every problem can be told.
type model struct {
	params int
	// files has the library first.
	files []modelFile
}

type modelFile struct {
	name string
	// args is what a user passes to the library.
	args int
	// fault tags an undefined name, if not 0. padding moves the lines below it.
	fault, padding, value int
}

func (m *model) module(i int) module {
	f := m.files[i]
	terms := slices.Repeat([]term{number(f.value)}, 1+f.padding)
	if i > 0 {
		terms = append(terms, call("libcore", "Core", f.args))
	}
	if f.fault != 0 {
		terms = append(terms, undefined(fmt.Sprint(f.fault)))
	}
	if i == 0 {
		return mod(f.name, fn("Core", m.params, terms...))
	}
	return mod(f.name, fn("Use", 0, terms...))
}

// edit makes the nth edit, and returns the file that it changed. No text recurs.
func (m *model) edit(r *rand.Rand, n int) int {
	i := r.IntN(len(m.files))
	f := &m.files[i]
	switch f.value = n; r.IntN(4) {
	case 0:
		if f.fault == 0 {
			f.fault = n
		} else {
			f.fault = 0
		}
	case 1:
		f.padding = r.IntN(4)
	case 2:
		if i == 0 {
			m.params = 3 - m.params
		} else {
			f.args = 3 - f.args
		}
	}
	return i
}

// A fault is a problem that the model has: some text in a file.
type fault struct{ file, text string }

func (m *model) faults(p *project) (all []fault) {
	for i, f := range m.files {
		if f.fault != 0 {
			all = append(all, fault{p.file(f.name), fmt.Sprint("missing_", f.fault)})
		}
		if i > 0 && f.args != m.params && !p.linter {
			all = append(all, fault{p.file(f.name), "Core("})
		}
	}
	return all
}

// tally counts the answers that were wrong.
type tally struct{ answers, stale, falselyClean int }

// add compares an answer with the truth. One that has a problem where there is none
// is stale, and one that lacks a problem is falsely clean.
func (c *tally) add(p *project, what string, got []spot, faults []fault) {
	var want []spot
	for _, f := range faults {
		want = append(want, p.at(f.file, f.text))
	}
	c.answers++
	if slices.ContainsFunc(got, func(s spot) bool { return !slices.Contains(want, s) }) {
		c.stale++
		p.t.Errorf("%s is stale: %v, want %v", what, got, want)
	}
	if slices.ContainsFunc(want, func(s spot) bool { return !slices.Contains(got, s) }) {
		c.falselyClean++
		p.t.Errorf("%s is falsely clean: %v, want %v", what, got, want)
	}
}

// After each edit, the report must have just the problems that it caused, and a file
// picked at random must have just its own.
func TestRandomEdits(t *testing.T) {
	onServersInDefault(t, func(t *testing.T, s server, backend string) {
		m := model{params: 1, files: []modelFile{{name: "libcore"}, {name: "one", args: 1}, {name: "two", args: 1}}}
		p := s.create(t, backend, "", []module{m.module(0), m.module(1), m.module(2)})
		r := rand.New(rand.NewPCG(*seed, 0))
		var count tally
		written := map[string]bool{}
		for n := 1; n <= *edits; n++ {
			before := m.faults(p)
			edited := m.module(m.edit(r, n))
			// Without BeforeWrite, the last checked state is the baseline.
			if !written[edited.name] || r.IntN(2) == 0 {
				kit.Check(t, p.session.BeforeWrite(t.Context(), p.file(edited.name)))
			}
			written[edited.name] = true
			report := p.report(p.put(edited))
			if report.Status != messages.Checked || report.Stale {
				t.Fatalf("edit %d was not checked:\n%s", n, report)
			}
			if d := report.Dependents; d != nil && d.Remaining > 0 {
				rest, err := p.session.Flush(t.Context())
				kit.Check(t, err)
				report.Diagnostics = append(report.Diagnostics, rest.Diagnostics...)
			}
			count.add(p, fmt.Sprint("the report on edit ", n), spotsOf(report.Diagnostics),
				slices.DeleteFunc(m.faults(p), func(f fault) bool { return slices.Contains(before, f) }))

			file := p.file(m.files[r.IntN(len(m.files))].name)
			count.add(p, fmt.Sprint(file, " after edit ", n), spotsOf(p.problems(file)),
				slices.DeleteFunc(m.faults(p), func(f fault) bool { return f.file != file }))
		}
		p.wantStarts(1)
		t.Logf("%s on %s, seed %d: %d edits, %d answers, %d stale, %d falsely clean",
			s.name, backend, *seed, *edits, count.answers, count.stale, count.falselyClean)
	})
}
