package supervisor

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file carries out the work that the account hands out. A check is a call to
// a server. A trace reads the import graph, on a goroutine of the session's.

const (
	// checkBatch is how many files a server is asked about at once. A query or a new
	// write waits for no more than that.
	checkBatch = 16
	// cheapBatch is for the files that were not written, where those cost little each.
	cheapBatch = 4 * checkBatch
	// maxWholeProject is the most files of a whole project that a server goes through
	// where a checker can do it instead.
	maxWholeProject = 64
)

func (a *sessionActor) openAccount() *account.Account {
	if a.account != nil {
		return a.account
	}
	c := a.spec.Catalog
	servers := make([]account.Server, len(c.Servers))
	for i, server := range c.Servers {
		servers[i] = forAccount(c, server)
	}
	a.account = account.New(servers, c.Limits.MaxBaselineBytes)
	return a.account
}

// forAccount says what the account needs to know of a server.
func forAccount(c *catalog.Catalog, server *catalog.Server) account.Server {
	batch := min(checkBatch, server.Limits.MaxOpenDocuments)
	othersBatch := cheapBatch
	if server.OtherFiles == config.OtherFilesOpen {
		othersBatch = batch
	}
	hasChecker := func(path string) bool {
		judges := func(checker *verdict.Checker) bool { return checker.Handles(path) }
		return !server.Companion() && slices.ContainsFunc(c.Checkers, judges)
	}
	isCycle := lang.Quirks(server.Server).IsCycle
	if isCycle == nil {
		isCycle = func(messages.Diagnostic) bool { return false }
	}
	return account.Server{
		Name: server.Name, Role: func(path string) account.Role { return role(c, server, path) },
		Batch: batch, OthersBatch: othersBatch, MaxDependents: server.Limits.MaxDependents,
		HasChecker: hasChecker, MaxWholeProject: maxWholeProject, IsLinter: server.Companion(),
		ImportOf: server.Unresolved.ImportOf, Cure: server.UnresolvedCure, IsCycle: isCycle,
		BroadCodes: lang.Quirks(server.Server).BroadCodes, LeavesAnalysis: leavesAnalysis(c, server),
		// The project's own code may be missing, or fail to load, and the server is then as silent.
		SkipsWhenBroken: *server.NeedsWorkspaceCode,
		IsSyntax:        lang.SyntaxErrors(server.Server, server.Companion()),
	}
}

// leavesAnalysis reports whether a write is spared a server's slow analyzers, since the verdict
// runs the project's own. They stay for an operator who has asked for anything that needs them.
func leavesAnalysis(c *catalog.Catalog, server *catalog.Server) bool {
	packages := lang.Quirks(server.Server).Packages
	if packages == nil || server.Checker == config.CheckerServer || c.ReportHints || *server.PlantedFault != "" {
		return false
	}
	return !packages.NeedsPulls(server.Written.InitializationOptions) && !packages.NeedsPulls(server.Written.Settings)
}

func (a *sessionActor) startWork(server *serverState) {
	if a.account != nil && !a.isClosing {
		a.startTrace(server)
		a.startCheck(server)
	}
}

func (a *sessionActor) startTrace(server *serverState) {
	t := a.account.NextTrace(server.config.Index)
	if t == nil {
		return
	}
	server.trace = t
	// The goroutine may use nothing that the actor changes.
	s, build := a.Session, server.build
	graph := a.importGraph()
	place := a.place(server)
	s.routines.Go(func() {
		reach, build := s.runTrace(server.config, t, graph, build, place)
		s.send(traced{server: server, reach: reach, build: build})
	})
}

func (a *sessionActor) onTraced(m traced) {
	server, in := m.server, m.server.instance
	// A server that has started since the write is fresh, and project files have a key of their own.
	mayBeOutdated := in != nil && in.hasHeardOfChange && in.phase != ending
	if !mayBeOutdated || server.config.IsProjectFile(server.trace.Edits[0].Path) {
		m.reach.Rebuild = false
	}
	server.trace = nil
	if server.build == nil {
		server.build = m.build
	}
	a.account.Traced(server.config.Index, m.reach)
	if m.reach.Rebuild {
		a.retire(in, messages.CauseProjectChanged, server.callID)
	}
}

func (a *sessionActor) startCheck(server *serverState) {
	if server.check != nil || server.isPreloading() {
		return
	}
	check := a.account.NextCheck(server.config.Index)
	if check == nil {
		return
	}
	work := job.Call{ID: server.callID, Check: &job.Check{Check: check, Graph: a.importGraph()}}
	server.check = &call{server: server.config, Call: work}
	a.enqueue(server.check)
}

func (a *sessionActor) finishCheck(server *serverState, done job.Done) {
	check := server.check.Check.Check
	server.check = nil
	if done.Err != nil {
		a.account.Failed(server.config.Index, check, done.Err)
		return
	}
	for _, path := range done.Changed {
		a.onUnreported(path)
	}
	done.Answer.Drifted = slices.DeleteFunc(done.Answer.Drifted, a.account.Expects)
	a.account.Checked(server.config.Index, check, done.Answer)
}
