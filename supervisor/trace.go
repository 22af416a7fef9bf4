package supervisor

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file asks the import graph which files can see a change.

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

func (s *Session) runTrace(
	server *catalog.Server, t *account.Trace, graph *imports.Graph, build *imports.Build, place toolchain.Place,
) (reach account.Reach, found *imports.Build) {
	found = build
	defer func() {
		if reason := recover(); reason != nil {
			reach.Err = fmt.Errorf("a panic in lspfleet: %v", reason)
		}
	}()
	c, language := s.spec.Catalog, imports.Language(server.Imports)
	if t.Watched != nil {
		seen, err := graph.Sees(s.ctx, language, t.Watched, t.Edits)
		reach = account.Reach{Spreads: len(seen) > 0, Err: err}
		return reach, found
	}
	if path := t.Edits[0].Path; role(c, server, path) == account.Project && !imports.IsInput(language, path) {
		language = imports.All // only the server knows which files it configures
	}
	edits := t.Edits
	if reach.Spreads = slices.ContainsFunc(edits, func(e imports.Edit) bool { return !imports.Contained(language, e) }); !reach.Spreads {
		return reach, found
	}
	if found == nil {
		// A program that is missing is the check's to report.
		install, _ := s.find(s.ctx, server, place)
		found = buildOf(install)
	}
	handles := func(path string) bool { return role(c, server, path) == account.Source }
	reach.Reach, reach.Err = graph.Reach(s.ctx, imports.Server{Language: language, Handles: handles, Build: *found}, edits)
	return reach, found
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
