package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file keeps cheap the edits that other files see only by what is inferred from a function's body.
// Such an edit may reach most of a project, and seldom breaks any of it.

// narrowBodyEdit chooses which of the files that such an edit reaches the server is to check.
func (s *serverAccount) narrowBodyEdit(reach Reach, edit imports.Edit, doubt pending.Doubt) (likely, rest []string) {
	// A report may rest on the answer for an active file, so that is checked in any case.
	isNeedless := func(path string) bool { return reach.Unnoticed[path] && s.active[path] == nil }
	likely = slices.DeleteFunc(slices.Clone(reach.Likely), isNeedless)
	rest = slices.DeleteFunc(slices.Clone(reach.Rest), isNeedless)
	switch {
	case len(likely)+len(rest) <= s.MaxWholeProject:
		return likely, rest
	case len(likely) <= s.Batch:
		return likely, s.leaveToChecker(rest, edit, doubt)
	}
	return nil, s.leaveToChecker(append(likely, rest...), edit, doubt)
}
