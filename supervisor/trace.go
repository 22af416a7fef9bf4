package supervisor

import (
	"fmt"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file asks the import graph which files can see a change.

// role says what a file is to a server.
func role(c *catalog.Catalog, server *catalog.Server, path string) account.Role {
	if !server.ChecksWrites() {
		return account.Unrelated
	}
	isHandled := server.Handles(path)
	if isHandled && slices.Contains(c.ServersFor(path), server) {
		return account.Source
	}
	language := lang.Imports(server.Imports)
	switch {
	case server.IsProjectFile(path):
		return account.Project
	case !language.HasRules():
		return account.Unrelated
	case imports.IsInput(language, path), !isHandled && language.IsImportable(path):
		return account.Input
	case slices.ContainsFunc(c.ServersFor(path), followsImports):
		// It is another language's source. Data that a linter checks may still be an input.
		return account.Unrelated
	}
	return account.MaybeInput
}

func followsImports(server *catalog.Server) bool { return server.Imports != config.ImportsNone }

// runTrace answers a trace. build is nil until the server's program has been found, and found is that of the next trace.
func (s *Session) runTrace(
	server *catalog.Server, t *account.Trace, graph *imports.Graph, build *imports.Build, place toolchain.Place,
) (reach account.Reach, found *imports.Build) {
	found = build
	// The graph survives a panic of a language's. This goroutine is not the host's to lose for any other.
	defer func() {
		if reason := recover(); reason != nil {
			reach.Err = fmt.Errorf("a panic in lspfleet: %v", reason)
		}
	}()
	c := s.spec.Catalog
	language := lang.Imports(server.Imports)
	if t.Watched != nil {
		seen, err := graph.Sees(s.ctx, language, t.Watched, t.Edits)
		return account.Reach{Spreads: len(seen) > 0, Err: err}, found
	}
	first := t.Edits[0].Path
	if role(c, server, first) == account.Project && !imports.IsInput(language, first) {
		language = imports.All // only the server knows which files it configures
	}
	reach.Spreads = slices.ContainsFunc(t.Edits, func(e imports.Edit) bool { return !imports.Contained(language, e) })
	if !reach.Spreads {
		return reach, found
	}
	if found == nil {
		// A program that is missing is the check's to report.
		install, _ := s.find(s.ctx, server, place)
		found = buildOf(install)
	}
	isSource := func(path string) bool { return role(c, server, path) == account.Source }
	reach.Reach, reach.Err = graph.Reach(s.ctx, imports.Server{Language: language, Handles: isSource, Build: *found}, t.Edits)
	return reach, found
}

func buildOf(install toolchain.Install) *imports.Build {
	return &imports.Build{Env: install.Env, Tags: install.Conditions}
}
