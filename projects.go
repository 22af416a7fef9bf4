package lspfleet

import (
	"context"

	"github.com/lspfleet/lspfleet/messages"
)

// Projects lists the projects under the session's root, for each server that has
// files there: the environment that each gets, what it lacks, and the cure. It
// runs nothing of theirs, and starts a server only where that alone can tell.
func (s *Session) Projects(ctx context.Context) ([]messages.Project, error) {
	return s.supervisor.Projects(ctx)
}

// WarmWithProgress is [Engine.Warm]. It calls progress, on the caller's goroutine,
// before each server starts and after each of its files.
func (e *Engine) WarmWithProgress(ctx context.Context, dir string, progress func(messages.WarmProgress)) error {
	spec, err := sessionOptions{root: dir, catalog: e.catalog.Patient()}.spec()
	if err != nil {
		return err
	}
	if progress == nil {
		return e.fleet.Warm(ctx, spec)
	}
	return e.fleet.WarmWithProgress(ctx, spec, progress)
}
