package supervisor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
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

func role(c *catalog.Catalog, server *catalog.Server, path string) account.Role {
	switch {
	case !server.ChecksWrites():
		return account.Unrelated
	case server.Handles(path) && slices.Contains(c.ServersFor(path), server):
		return account.Source
	case server.IsProjectFile(path):
		return account.Project
	case !imports.Language(server.Imports).HasRules():
		return account.Unrelated
	case imports.IsInput(imports.Language(server.Imports), path), importsOthersSource(server, path):
		return account.Input
	case !slices.ContainsFunc(c.ServersFor(path), func(other *catalog.Server) bool { return other.Imports != config.ImportsNone }):
		// Data stays an input when a server checks its syntax.
		return account.MaybeInput
	}
	return account.Unrelated
}

// importsOthersSource is true of a script, for the server of the components that import it.
func importsOthersSource(server *catalog.Server, path string) bool {
	script := slices.Contains([]string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"}, strings.ToLower(filepath.Ext(path)))
	return script && server.Imports == config.ImportsTypeScript && !server.Handles(path)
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
		s.routines.Go(func() { s.send(s.runTrace(l, t, graph, build, place)) })
	}
	if l.check != nil {
		return
	}
	if c := a.account.NextCheck(l.server.Index); c != nil {
		l.check = &call{server: l.server, Call: job.Call{ID: l.callID, Check: &job.Check{Check: c, Graph: a.importGraph()}}}
		a.enqueue(l.check)
	}
}

// runTrace may use nothing of the lane but its server, which never changes.
func (s *Session) runTrace(l *lane, t *account.Trace, graph *imports.Graph, build *imports.Build, place toolchain.Place) (m traced) {
	m = traced{lane: l, build: build}
	defer func() {
		if reason := recover(); reason != nil {
			m.reach.Err = fmt.Errorf("a panic in lspfleet: %v", reason)
		}
	}()
	c, server, language := s.spec.Catalog, l.server, imports.Language(l.server.Imports)
	if t.Watched != nil {
		seen, err := graph.Sees(s.ctx, language, t.Watched, t.Edits)
		m.reach = account.Reach{Spreads: len(seen) > 0, Err: err}
		return m
	}
	if path := t.Edits[0].Path; role(c, server, path) == account.Project && !imports.IsInput(language, path) {
		language = imports.All // only the server knows which files it configures
	}
	edits := t.Edits
	if m.reach.Spreads = slices.ContainsFunc(edits, func(e imports.Edit) bool { return !imports.Contained(language, e) }); !m.reach.Spreads {
		return m
	}
	if m.build == nil {
		// A program that is missing is the check's to report.
		install, _ := s.find(s.ctx, server, place)
		m.build = buildOf(install)
	}
	handles := func(path string) bool { return role(c, server, path) == account.Source }
	m.reach.Reach, m.reach.Err = graph.Reach(s.ctx, imports.Server{Language: language, Handles: handles, Build: *m.build}, edits)
	return m
}

func buildOf(install toolchain.Install) *imports.Build {
	return &imports.Build{GOOS: lookUp(install.Env, "GOOS"), GOARCH: lookUp(install.Env, "GOARCH"), Tags: install.BuildTags, NoCgo: lookUp(install.Env, "CGO_ENABLED") == "0"}
}

func lookUp(environment []string, name string) (value string) {
	for _, entry := range environment {
		if rest, ok := strings.CutPrefix(entry, name+"="); ok {
			value = rest
		}
	}
	return value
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
