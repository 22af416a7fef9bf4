package supervisor

import (
	"cmp"
	"fmt"
	"path"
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
func role(c *catalog.Catalog, server *catalog.Server, file string) account.Role {
	if !server.ChecksWrites() {
		return account.Unrelated
	}
	isHandled := server.Handles(file)
	if isHandled && slices.Contains(c.ServersFor(file), server) {
		return account.Source
	}
	language := lang.Imports(server.Imports)
	isOfLanguage := func(other *catalog.Server) bool { return other.Imports == server.Imports }
	switch {
	case server.IsProjectFile(file) && c.IsUsedIn(server, path.Dir(file)):
		return account.Project
	case server.IsProjectFile(file):
		// The server starts only if it has a file that this configures.
		return account.Input
	case !language.HasRules():
		return account.Unrelated
	case isHandled:
		return account.Imported
	case imports.IsInput(language, file), language.IsImportable(file), slices.ContainsFunc(c.ServersFor(file), isOfLanguage):
		return account.Input
	case slices.ContainsFunc(c.ServersFor(file), followsImports):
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
	if server.IsProjectFile(first) && !server.Handles(first) && !imports.IsInput(language, first) {
		language = imports.All // only the server knows which files it configures
	}
	reach.Spreads = slices.ContainsFunc(t.Edits, func(e imports.Edit) bool { return !imports.Contained(language, e) })
	if !reach.Spreads {
		return reach, found
	}
	// To find a program may run it, and this server may never be needed.
	if found == nil && language.DependsOnBuild() {
		// A program that is missing is the check's to report.
		install, _ := s.find(s.ctx, server, place)
		found = buildOf(install)
	}
	isSource := func(file string) bool { return server.Handles(file) && role(c, server, file) == account.Source }
	asker := imports.Server{Language: language, Handles: isSource, Build: *cmp.Or(found, new(imports.Build))}
	reach.Reach, reach.Err = graph.Reach(s.ctx, asker, t.Edits)
	s.weighBodyEdits(server, t.Edits, &reach)
	return reach, found
}

func buildOf(install toolchain.Install) *imports.Build {
	return &imports.Build{Env: install.Env, Tags: install.Conditions}
}
