package supervisor

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file passes changes on disk to all that has a picture of the workspace:
// the servers, the checkers, the import graph and the account.

// onWrote records writes even if their call is refused, so that their check is pending.
func (a *sessionActor) onWrote(m wrote) {
	a.openVerdicts()
	a.onChanged(changed{a.Session, m.changes}, true)
	for _, checker := range a.checkers() {
		a.noteWrites(checker, m.writes)
	}
	a.openAccount().Wrote(m.writes)
	if m.waiter != nil {
		a.onWaiter(m.waiter)
	}
}

// onFound takes changes that no write tool has reported.
func (a *sessionActor) onFound(m found) {
	var writes []account.Write
	for _, e := range m.edits {
		writes = append(writes, account.Write{Path: e.Path, Text: e.After, Before: e.Before, IsUnsure: m.kind == blame.Doubted})
	}
	switch m.kind {
	case blame.Reworked:
		for _, w := range writes {
			a.openAccount().Reworked(w)
		}
	case blame.Brought:
		a.onChanged(changed{a.Session, m.changes}, false)
	default:
		a.onWrote(wrote{changes: m.changes, writes: writes})
	}
}

// onChanged takes changes that some session has published. isOwn is set if they are
// this session's writes, of which the account hears apart.
func (a *sessionActor) onChanged(m changed, isOwn bool) {
	// A worktree that is nested in the root is not part of its project.
	isNested := m.from.isWorktree && m.from.root() != a.root() && workspace.Within(a.root(), m.from.root())
	var changes []job.Change
	var paths []string
	for _, c := range m.changes {
		path, isInside := a.spec.Workspace.Rel(c.Abs)
		if !isInside {
			continue
		}
		if a.spec.Workspace.Protects(c.Abs) {
			a.hideSecret(c.Abs)
			a.outdateVerdicts(c, path, isOwn)
			continue
		}
		if isNested {
			continue
		}
		changes = append(changes, job.Change{Path: path, Type: c.Type, Own: isOwn})
		paths = append(paths, path)
		a.outdate(c, path, isOwn)
		if !isOwn && a.account != nil {
			a.account.ForeignWrite(account.Write{Path: path, Text: c.text})
		}
	}
	a.outdateGraph(paths...)
	for i := range a.servers {
		a.announce(a.servers[i].instance, changes)
	}
}

// onUnreported takes a change that a server's task has come upon.
func (a *sessionActor) onUnreported(path string) {
	a.outdate(change{}, path, false)
	a.outdateGraph(path)
	if a.account != nil {
		a.account.Foreign(path)
	}
}

// outdate takes note that a file is no longer as it was.
func (a *sessionActor) outdate(c change, path string, isOwn bool) {
	a.changes++
	a.outdateVerdicts(c, path, isOwn)
}

// hideSecret ends the servers and the runs that could read a secret which has been written.
func (a *sessionActor) hideSecret(abs string) {
	for i := range a.servers {
		in := a.servers[i].instance
		if in != nil && (in.guard == nil || !in.guard.Covers(abs)) {
			a.discard(in, discarding{cause: messages.CauseSecretChanged})
		}
	}
	for _, checker := range a.checkers() {
		a.changes++ // a survey that is under way may lack it too
		a.overtake(checker.run)
	}
}

// announce tells a running server of changes, or ends it if only a new one would take them in.
func (a *sessionActor) announce(in *instance, changes []job.Change) {
	if in == nil || in.actor == nil || len(changes) == 0 {
		return
	}
	if slices.ContainsFunc(changes, func(c job.Change) bool { return a.needsNewServer(in.server.config, c) }) {
		a.retire(in, messages.CauseProjectChanged, 0)
		return
	}
	in.hasHeardOfChange = true
	in.actor.Announce(changes)
}

func (a *sessionActor) needsNewServer(server *catalog.Server, c job.Change) bool {
	if server.IsProjectFile(c.Path) {
		return server.ProjectReload != config.ReloadNotify
	}
	isCreatedOrDeleted := c.Type != lsp.Changed
	if isCreatedOrDeleted && server.ProjectReload == config.ReloadSources && server.Handles(c.Path) {
		return true
	}
	// A server never makes again what the build has generated from an input. For the
	// session's own writes, the trace decides.
	hasGenerator := lang.Quirks(server.Server).FeedsGenerator != nil
	return !c.Own && hasGenerator && role(a.spec.Catalog, server, c.Path) == account.Input
}

// onReassigned takes the news that changes have passed to another author.
func (a *sessionActor) onReassigned() {
	a.changes++ // a survey that is under way has the earlier authors
	a.forgetVerdicts()
}

// onReleased has the servers go by what a checker has judged. In a later turn with no change,
// no checker would run to overrule them.
func (a *sessionActor) onReleased(m released) {
	if a.account == nil || a.verdicts == nil {
		return
	}
	for _, path := range m.paths {
		if slices.ContainsFunc(a.spec.Catalog.Checkers, func(checker *verdict.Checker) bool { return checker.Reads(path) }) {
			a.account.Release(path)
		}
	}
}

// onUnwatched takes the news that any file may have changed.
func (a *sessionActor) onUnwatched() {
	a.changes++
	a.forgetVerdicts()
	a.outdateGraph(".")
	if a.account != nil {
		a.account.Anything()
	}
}

func (a *sessionActor) onInvalidate() {
	a.onUnwatched()
	for i := range a.servers {
		a.retire(a.servers[i].instance, messages.CauseInvalidated, 0)
	}
}
