package lspfleet

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/engine/local"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file lets a host ask about a workspace's files and projects, and warm its servers.

// Files lists, in order, the files in a folder and below it that have a server and
// are neither ignored nor protected.
func (s *Session) Files(ctx context.Context, dir string) ([]string, error) {
	reply, err := s.driver.Do(ctx, wire.Files{Dir: wire.Text(dir)})
	return reply.Names, err
}

// Projects lists the projects under the session's root, for each server that has
// files there: the environment that each gets, what it lacks, and the cure. It
// runs nothing of theirs, and starts a server only where that alone can tell.
func (s *Session) Projects(ctx context.Context) ([]messages.Project, error) {
	reply, err := s.driver.Do(ctx, wire.Projects{})
	return reply.Projects, err
}

// FilesByServer lists the files under dir that are not ignored, by the name of each server
// that a session would give them to. Those that no server navigates are under "". It starts none.
func (e *Engine) FilesByServer(ctx context.Context, dir string) (map[string][]string, error) {
	spec, err := local.Spec(driver.Choices{Root: dir}, e.local.Catalog)
	if err != nil {
		return nil, err
	}
	return local.FilesByServer(ctx, spec)
}

// WarmWithProgress is [Engine.Warm]. It calls progress, on the caller's goroutine,
// before each server starts and after each of its files.
func (e *Engine) WarmWithProgress(ctx context.Context, dir string, progress func(messages.WarmProgress)) error {
	spec, err := local.Spec(driver.Choices{Root: dir}, e.local.Catalog.Patient())
	if err != nil {
		return err
	}
	if progress == nil {
		return e.local.Fleet.Warm(ctx, spec)
	}
	return e.local.Fleet.WarmWithProgress(ctx, spec, progress)
}
