package account

import (
	"maps"
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/messages"
)

// This file follows old problems from one changed file to another. A server is asked about each file
// apart, so one that has moved with its code would else be new.

func identities(text string, list []messages.Diagnostic) []string {
	lines := position.NewMapper(text)
	ids := make([]string, len(list))
	for i, d := range list {
		ids[i] = delta.Identity(d, lines.Line(d.Line-1))
	}
	return ids
}

// followMoves gives each old problem that a changed file has lost to one new problem that is the same.
func (b *book) followMoves() {
	var files []*file
	for _, path := range slices.Sorted(maps.Keys(b.account.changed)) {
		if f := b.account.changed[path].files[b.index]; f != nil && f.judged {
			files = append(files, f)
		}
	}
	lost := map[string]int{}
	for _, f := range files {
		f.countLost(lost)
	}
	for _, f := range files {
		if len(lost) == 0 && !slices.ContainsFunc(f.problems, func(p problem) bool { return p.moved }) {
			continue
		}
		for i, id := range identities(f.text(), diagnostics(f.problems)) {
			if p := &f.problems[i]; (p.own || p.moved) && !p.hidden {
				p.moved = lost[id] > 0
				p.own = !p.moved
				lost[id]--
			}
		}
		if f.hasOwn() {
			b.active[f.Path] = f
		}
	}
}

// countLost adds the problems that the file had in the origin, and has no more.
func (f *file) countLost(lost map[string]int) {
	if f.origin == nil || len(f.origin.problems) == 0 {
		return
	}
	// One that is only out of sight may still be there.
	stayed := slices.DeleteFunc(slices.Clone(f.problems), func(p problem) bool { return p.own || p.moved })
	partners := delta.Pair(f.origin.text, f.origin.problems, f.text(), diagnostics(stayed))
	for i, id := range identities(f.origin.text, f.origin.problems) {
		if !slices.Contains(partners, i) {
			lost[id]++
		}
	}
}
