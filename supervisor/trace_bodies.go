package supervisor

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file asks a language which checkers could notice edits in the bodies of functions.

// weighBodyEdits adds that to the reach of some edits.
func (s *Session) weighBodyEdits(server *catalog.Server, edits []imports.Edit, reach *account.Reach) {
	files := slices.Concat(reach.Likely, reach.Rest)
	if len(files) == 0 {
		return
	}
	checkers := s.spec.Catalog.Plannings(server, s.spec.Workspace, s.spec.Variables)
	if checkers == nil {
		return
	}
	notices := lang.NoticesBodyEdits(server.Imports, checkers, edits)
	if notices == nil {
		return
	}
	reach.IsInBodies = true
	reach.Unnoticed = map[string]bool{}
	for _, file := range files {
		reach.Unnoticed[file] = !notices(file)
	}
}
