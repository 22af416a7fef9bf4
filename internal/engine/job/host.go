package job

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/observe"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file has what is fixed before any work begins: for an engine, and for a session.

// A Host is what an engine's owner has chosen for all of its sessions.
type Host struct {
	Budget  config.Fleet
	Backend sandbox.Backend
	// Approver may be nil.
	Approver func(context.Context, messages.Approval) error
	Events   *observe.Events
	Store    *scratch.Store
	// CountsOwnMemory says that the process is the engine's alone, so that its size counts in the budget.
	CountsOwnMemory bool
}

// Unconfined reports whether servers run with no sandbox of the engine's.
func (h Host) Unconfined() bool {
	switch h.Backend.(type) {
	case sandbox.Unconfined, *sandbox.Unconfined:
		return true
	}
	return false
}

// RefusesSockets is false for a backend of the host's own too, of which nothing is known.
func (h Host) RefusesSockets() bool {
	switch h.Backend.(type) {
	case sandbox.Namespaces, *sandbox.Namespaces, sandbox.Landlock, *sandbox.Landlock:
		return true
	}
	return false
}

// UserCaches reports whether servers and checkers may start from the user's caches outside a workspace.
func (h Host) UserCaches() bool { return h.Budget.UserCaches != nil && *h.Budget.UserCaches }

// A Session is what is fixed for the life of one session.
type Session struct {
	Workspace *workspace.Workspace
	Catalog   *catalog.Catalog
	Labels    map[string]string
	// Variables are those in which its environment differs from the host's.
	Variables map[string]string
	// SinceCommit is set for a session whose writes are all that differs from a commit.
	SinceCommit bool
	// MaxReportBytes bounds the text of a report, if it is not 0.
	MaxReportBytes int
}
