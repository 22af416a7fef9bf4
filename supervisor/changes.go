package supervisor

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file passes changes on disk to all that has a picture of the workspace:
// the servers, the import graph and the account.

// onChanged takes changes that some session has published. own is set if they are
// this session's writes, of which the account hears apart.
func (a *sessionActor) onChanged(m changed, own bool) {
	// A worktree that is nested in the root is not part of its project.
	nested := m.from.worktree && m.from.root() != a.root() && workspace.Within(a.root(), m.from.root())
	var changes []job.Change
	for _, c := range m.changes {
		path, inside := a.spec.Workspace.Rel(c.Abs)
		switch {
		case !inside:
		case a.spec.Workspace.Protects(c.Abs):
			a.hide(c.Abs)
			a.hideFromCheckers()
			a.outdateVerdicts(c, path, own)
		case !nested:
			changes = append(changes, job.Change{Path: path, Type: c.Type, Own: own})
			a.outdateVerdicts(c, path, own)
			if a.outdate(path); !own && a.account != nil {
				a.account.ForeignWrite(account.Write{Path: path, Text: c.text})
			}
		}
	}
	for i := range a.lanes {
		a.announce(&a.lanes[i], changes)
	}
}

// outdate takes note that a file is no longer as it was.
func (a *sessionActor) outdate(path string) {
	if a.changes++; a.graph != nil {
		a.graph.Changed(path)
	}
}

// onUnreported takes a change that a server's task has come upon.
func (a *sessionActor) onUnreported(path string) {
	a.outdateVerdicts(change{}, path, false)
	if a.outdate(path); a.account != nil {
		a.account.Foreign(path)
	}
}

// hide discards the servers that could read a secret which has been written.
func (a *sessionActor) hide(abs string) {
	for i := range a.lanes {
		if in := a.lanes[i].instance; in != nil && (in.guard == nil || !in.guard.Covers(abs)) {
			a.discard(in, discarding{cause: messages.CauseSecretChanged})
		}
	}
}

// hideFromCheckers ends the runs that began before a secret was written.
func (a *sessionActor) hideFromCheckers() {
	for _, l := range a.checkerLanes() {
		a.changes++ // a survey that is under way may lack it too
		a.overtake(l.run)
	}
}

func (a *sessionActor) announce(l *lane, changes []job.Change) {
	reloads := func(c job.Change) bool {
		if l.server.IsProjectFile(c.Path) {
			return l.server.ProjectReload != config.ReloadNotify
		}
		if l.server.ProjectReload == config.ReloadSources && c.Type != lsp.Changed && l.server.Handles(c.Path) {
			return true
		}
		// What cgo has generated is never made again. For own writes the trace decides.
		return !c.Own && l.server.Imports == config.ImportsGo && role(a.spec.Catalog, l.server, c.Path) == account.Input
	}
	switch in := l.instance; {
	case in == nil || in.server == nil || len(changes) == 0:
	case slices.ContainsFunc(changes, reloads):
		a.retire(in, messages.CauseProjectChanged, 0)
	default:
		in.announced = true
		in.server.Announce(changes)
	}
}

func (a *sessionActor) onUnwatched() {
	a.forgetVerdicts()
	if a.changes, a.graph = a.changes+1, nil; a.account != nil {
		a.account.Anything()
	}
}

func (a *sessionActor) onInvalidate() {
	a.onUnwatched()
	for i := range a.lanes {
		a.retire(a.lanes[i].instance, messages.CauseInvalidated, 0)
	}
}
