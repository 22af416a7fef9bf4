package supervisor

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file carries out the work that the account hands out. A check is a call to
// a server. A trace reads the import graph, on a goroutine of the session's.

// checkBatch is how many files a server is asked about at once. A query or a new
// write waits for no more than that.
const checkBatch = 16

// othersBatch is larger where those files cost little each.
func othersBatch(server *catalog.Server) int {
	if server.OtherFiles == config.OtherFilesOpen {
		return min(checkBatch, server.Limits.MaxOpenDocuments)
	}
	return 4 * checkBatch
}

func (a *sessionActor) openAccount() *account.Account {
	if a.account != nil {
		return a.account
	}
	c := a.spec.Catalog
	servers := make([]account.Server, len(c.Servers))
	for i, server := range c.Servers {
		servers[i] = account.Server{
			Name: server.Name, Role: func(path string) account.Role { return role(c, server, path) },
			Batch: min(checkBatch, server.Limits.MaxOpenDocuments), OthersBatch: othersBatch(server), MaxDependents: server.Limits.MaxDependents,
			ImportOf: server.Unresolved.ImportOf, Cure: server.UnresolvedCure, IsLinter: server.Companion(),
		}
	}
	a.account = account.New(servers, c.Limits.MaxBaselineBytes)
	return a.account
}

func (a *sessionActor) importGraph() *imports.Graph {
	if a.graph == nil {
		a.graph = imports.New(a.spec.Workspace, a.spec.Catalog.Limits.MaxWorkspaceEntries)
	}
	return a.graph
}

func (a *sessionActor) startWork(l *lane) {
	if a.account == nil || a.closing {
		return
	}
	if t := a.account.NextTrace(l.server.Index); t != nil {
		s, graph, build, place := a.Session, a.importGraph(), l.build, a.place(l)
		l.trace = t
		s.routines.Go(func() {
			reach, build := s.runTrace(l.server, t, graph, build, place)
			s.send(traced{lane: l, reach: reach, build: build})
		})
	}
	if l.check != nil {
		return
	}
	if c := a.account.NextCheck(l.server.Index); c != nil {
		l.check = &call{server: l.server, Call: job.Call{ID: l.callID, Check: &job.Check{Check: c, Graph: a.importGraph()}}}
		a.enqueue(l.check)
	}
}

func (a *sessionActor) onTraced(m traced) {
	l, in := m.lane, m.lane.instance
	// A server that has started since the write is fresh, and project files have a key of their own.
	m.reach.Rebuild = m.reach.Rebuild && in != nil && in.announced && in.phase != ending && !l.server.IsProjectFile(l.trace.Edits[0].Path)
	if l.trace = nil; l.build == nil {
		l.build = m.build
	}
	if a.account.Traced(l.server.Index, m.reach); m.reach.Rebuild {
		a.retire(in, messages.CauseProjectChanged, l.callID)
	}
}

func (a *sessionActor) finishCheck(l *lane, done job.Done) {
	check := l.check.Check.Check
	if l.check = nil; done.Err != nil {
		a.account.Failed(l.server.Index, check, done.Err)
		return
	}
	for _, path := range done.Changed {
		a.onUnreported(path)
	}
	done.Answer.Drifted = slices.DeleteFunc(done.Answer.Drifted, a.account.Expects)
	a.account.Checked(l.server.Index, check, done.Answer)
}
