package catalog

import (
	"maps"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// This file has the optional checkers, by which one configuration suits any project, with or
// without a server. Like those that a server brings, each judges only the projects that use it.

// addOptional adds a preset's checker. A server that is configured later means to it what it would
// with no such table, so the table never has to be removed.
func (c *Catalog) addOptional(checker *verdict.Checker) {
	brought := c.brought(checker.Rules)
	if brought == nil {
		isOwnJudge := func(s *Server) bool {
			return s.Checker == config.CheckerServer && slices.Contains(checker.Rules.Servers, s.PresetName)
		}
		if !slices.ContainsFunc(c.Servers, isOwnJudge) {
			c.Checkers = append(c.Checkers, checker)
		}
		return
	}
	env := map[string]string{}
	maps.Copy(env, brought.Env)
	maps.Copy(env, checker.Env)
	checker.Env = env
	checker.ReadPaths = slices.Concat(brought.ReadPaths, checker.ReadPaths)
	checker.RunWorkspaceCode = checker.RunWorkspaceCode || brought.RunWorkspaceCode
	if checker.MemoryLimitMB == 0 {
		checker.Limits.MemoryLimitMB = brought.Limits.MemoryLimitMB
	}
	checker.Server, checker.Servers, checker.IsProjectFile = brought.Server, brought.Servers, brought.IsProjectFile
	c.Checkers = append(c.Checkers, checker)
}

// LeavesTo reports whether a source's writes are a checker's to check, for want of a server that does.
// That may be so for one project, in a language whose other projects have a server.
func (c *Catalog) LeavesTo(checker *verdict.Checker, path string) bool {
	fillsIn := checker.Optional || checker.Rules.HasServerlessProjects
	return checker.Handles(path) && (checker.AtWrites || fillsIn && c.Navigator(path) == nil)
}
