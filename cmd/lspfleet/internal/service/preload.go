package service

import (
	"context"
	"path/filepath"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
)

// This file chooses the events at which a member's servers start early. No request waits for that, and
// its errors are dropped: the first write says why a server does not start.

// preloadFolder loads the projects that the agent of a request is likely to write in.
func (s *Service) preloadFolder(ctx context.Context, m *member, r Request) {
	m.isPreloaded.Store(true)
	folder, err := filepath.Rel(m.root, project.Real(r.AgentDir))
	if err != nil || !filepath.IsLocal(folder) {
		folder = "."
	}
	s.background.Go(func() { _ = m.Preload(context.WithoutCancel(ctx), folder) })
}

// preloadNewWorktree is for an agent that comes to a worktree in the middle of a turn. A subagent that shares
// the main agent's root mostly reads, but one with a worktree of its own is there to write.
func (s *Service) preloadNewWorktree(ctx context.Context, f *family, m *member, r Request) {
	s.mu.Lock()
	sharesRoot := m.agent != "" && m.root == f.root
	s.mu.Unlock()
	worksThere := m.root == r.Workspace && !sharesRoot
	if worksThere && !m.isPreloaded.Load() && project.IsWorktree(m.root) {
		s.preloadFolder(ctx, m, r)
	}
}

// heldAfter is when a write that was announced is taken to wait for a person's leave. Most writes follow
// at once, and to load their earlier texts would only compete with their checks.
const heldAfter = 500 * time.Millisecond

// preloadIfHeld loads the files of a write, unless the write comes soon.
func (m *member) preloadIfHeld(paths []string) {
	m.setHeldTimer(time.AfterFunc(heldAfter, func() {
		for _, path := range paths {
			_ = m.Preload(context.Background(), path)
		}
	}))
}

// setHeldTimer stops the earlier one. timer may be nil.
func (m *member) setHeldTimer(timer *time.Timer) {
	earlier := m.heldTimer.Swap(timer)
	if earlier != nil {
		earlier.Stop()
	}
}
