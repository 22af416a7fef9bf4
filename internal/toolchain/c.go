package toolchain

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/preset"
	"github.com/lspfleet/lspfleet/internal/projects"
)

// cToolchain tells clangd where the workspace's flags are, or guesses some.
func cToolchain(_ context.Context, s *search) error {
	found := projects.NewC(s.view)
	if s.Environment = found; found.Guessed != nil {
		s.Options = object("fallbackFlags", found.Guessed)
	}
	if found.Database != "" {
		s.Options = preset.Merge(s.Options, object("compilationDatabasePath", found.Database))
	}
	return nil
}
