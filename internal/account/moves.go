package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/reported"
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

func (f *file) identities() []string {
	return identities(f.findings.Text(), reported.Diagnostics(f.findings.Problems))
}

// isNewHere reports whether a problem is not in its own file's baseline, and so may be from another's.
func isNewHere(p reported.Problem) bool {
	return p.Counts() && !p.IsFromInput || p.Excuse == reported.Moved
}

// followMoves gives each old problem that a changed file has lost to one new problem that is the same.
func (s *serverAccount) followMoves() {
	var files []*file
	for r := range s.account.texts.Changed() {
		f := s.files[r.Path]
		if f != nil && f.isJudged {
			files = append(files, f)
		}
	}
	slices.SortFunc(files, byPath)
	lost := map[string]int{}
	for _, f := range files {
		f.countLost(lost)
	}
	for _, f := range files {
		f.excuseMoved(lost)
		if f.findings.Counts() {
			s.active[f.path] = f
		}
	}
}

// countLost adds the problems that the file had in the baseline, and has no more.
func (f *file) countLost(lost map[string]int) {
	base := f.baseline
	if base == nil || len(base.problems) == 0 {
		return
	}
	// One that is only out of sight may still be there.
	stayed := slices.DeleteFunc(slices.Clone(f.findings.Problems), isNewHere)
	partners := delta.Pair(base.text, base.problems, f.findings.Text(), reported.Diagnostics(stayed))
	for i, id := range identities(base.text, base.problems) {
		if !slices.Contains(partners, i) {
			lost[id]++
		}
	}
}

// excuseMoved takes from the lost problems those that have come to this file.
func (f *file) excuseMoved(lost map[string]int) {
	isMoved := func(p reported.Problem) bool { return p.Excuse == reported.Moved }
	if len(lost) == 0 && !f.findings.Has(isMoved) {
		return
	}
	for i, id := range f.identities() {
		p := &f.findings.Problems[i]
		if !isNewHere(*p) || p.IsHidden {
			continue
		}
		p.Excuse = reported.NoExcuse
		if lost[id] > 0 {
			p.Excuse = reported.Moved
			lost[id]--
		}
	}
}
