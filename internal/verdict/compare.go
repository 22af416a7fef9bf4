package verdict

import (
	"maps"

	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds which errors of one state another has too. Errors are counted: two that read
// alike need two partners.

// A Tally counts errors by their IDs.
type Tally map[string]int

func tallyOf(list []Finding) Tally {
	counts := Tally{}
	for _, f := range list {
		counts[f.ID]++
	}
	return counts
}

// take uses up one of a finding's kind, and reports whether there was one.
func (t Tally) take(f Finding) bool {
	if t[f.ID] == 0 {
		return false
	}
	t[f.ID]--
	return true
}

// explains reports whether each of the findings has a partner.
func (t Tally) explains(list []Finding) bool {
	left := maps.Clone(t)
	for _, f := range list {
		if !left.take(f) {
			return false
		}
	}
	return true
}

// maxRemembered bounds the kinds of error that a tally keeps after they have gone.
const maxRemembered = 4096

// remember adds what an earlier tally had more of.
func (t Tally) remember(earlier Tally) {
	for id, count := range earlier {
		if t[id] > 0 || len(t) < maxRemembered {
			t[id] = max(t[id], count)
		}
	}
}

// An outcome is the errors of one state.
type outcome struct {
	state   *State
	errors  []Finding
	answers []Answer
	exit    exit
	// failure says why there is no answer, or is "".
	failure string
}

// hides reports whether errors kept the checker from a file.
func (o outcome) hides(path string) bool {
	for _, a := range o.answers {
		if a.Hides && a.coverage(path) == Hidden {
			return true
		}
	}
	return false
}

// pair finds, for each error of one state, the index of the same error in an earlier one, or
// [delta.Unpaired]. It also says whether the earlier has any that is gone.
func pair(later, earlier outcome) (partners []int, repaired bool) {
	partners = make([]int, len(later.errors))
	for i := range partners {
		partners[i] = delta.Unpaired
	}
	taken := make([]bool, len(earlier.errors))

	// Within a file the edits say which of two equal errors is the old one.
	earlierByFile := indexByFile(earlier.errors)
	for file, now := range indexByFile(later.errors) {
		before := earlierByFile[file]
		if before == nil {
			continue
		}
		inFile := delta.Pair(earlier.state.Text(file), pick(earlier.errors, before), later.state.Text(file), pick(later.errors, now))
		for i, partner := range inFile {
			if partner != delta.Unpaired {
				partners[now[i]] = before[partner]
				taken[before[partner]] = true
			}
		}
	}

	moved := map[string][]int{}
	left := 0
	for i, f := range earlier.errors {
		if !taken[i] {
			moved[f.ID] = append(moved[f.ID], i)
			left++
		}
	}
	for i, f := range later.errors {
		if free := moved[f.ID]; partners[i] == delta.Unpaired && len(free) > 0 {
			partners[i], moved[f.ID] = free[0], free[1:]
			left--
		}
	}
	return partners, left > 0
}

func indexByFile(list []Finding) map[string][]int {
	index := map[string][]int{}
	for i, f := range list {
		if !f.withheld {
			index[f.Path] = append(index[f.Path], i)
		}
	}
	return index
}

func pick(list []Finding, which []int) []messages.Diagnostic {
	picked := make([]messages.Diagnostic, len(which))
	for n, i := range which {
		picked[n] = list[i].Diagnostic
	}
	return picked
}

// edits answers whether the session wrote the line that a finding points at.
type edits struct {
	*Case
	follow map[string]func(line int) (int, bool)
}

func (e edits) wrote(f Finding) bool {
	earlier, changed := e.Baseline.layer[f.Path]
	if !changed || earlier == nil {
		return changed
	}
	if e.follow[f.Path] == nil {
		e.follow[f.Path] = delta.Follow(e.Present.Text(f.Path), e.Baseline.Text(f.Path))
	}
	_, unedited := e.follow[f.Path](f.Line)
	return !unedited
}
