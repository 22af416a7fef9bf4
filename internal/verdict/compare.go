package verdict

import (
	"maps"

	"github.com/lspfleet/lspfleet/internal/delta"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds which errors of the present state the origin has too. Errors are
// counted: two that read alike need two partners.

// A tally counts errors by their marks.
type tally map[mark]int

func tallyOf(list []Finding) tally {
	counts := tally{}
	for _, f := range list {
		counts[f.mark()]++
	}
	return counts
}

// take uses up one of a finding's marks, and reports whether there was one.
func (t tally) take(f Finding) bool {
	m := f.mark()
	if t[m] == 0 {
		return false
	}
	t[m]--
	return true
}

// explains reports whether each of the findings has a partner.
func (t tally) explains(list []Finding) bool {
	left := maps.Clone(t)
	for _, f := range list {
		if !left.take(f) {
			return false
		}
	}
	return true
}

// pair reports, for each present error, whether the origin has it. It also says whether
// the origin has any that is gone.
func (c *Case) pair(present, origin []Finding) (isOld []bool, repaired bool) {
	isOld = make([]bool, len(present))
	taken := make([]bool, len(origin))
	// Within a file the edits say which of two equal errors is the old one.
	originByFile := indexByFile(origin)
	for file, now := range indexByFile(present) {
		before := originByFile[file]
		if before == nil {
			continue
		}
		partners := delta.Pair(c.Origin.Text(file), pick(origin, before), c.Present.Text(file), pick(present, now))
		for i, partner := range partners {
			if partner != delta.Unpaired {
				isOld[now[i]] = true
				taken[before[partner]] = true
			}
		}
	}

	moved := tally{}
	left := 0
	for i, f := range origin {
		if !taken[i] {
			moved[f.mark()]++
			left++
		}
	}
	for i, f := range present {
		if !isOld[i] && moved.take(f) {
			isOld[i] = true
			left--
		}
	}
	return isOld, left > 0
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
	earlier, changed := e.Origin.layer[f.Path]
	if !changed || earlier == nil {
		return changed
	}
	if e.follow[f.Path] == nil {
		e.follow[f.Path] = delta.Follow(e.Present.Text(f.Path), *earlier)
	}
	_, unedited := e.follow[f.Path](f.Line)
	return !unedited
}
