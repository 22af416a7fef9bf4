package catalog

import (
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// This file describes a server's checkers to their language, which reads from their settings what they will say.

// Plannings has an entry for each checker that judges a server's files. None can plan a job.
func (c *Catalog) Plannings(server *Server, w *workspace.Workspace, variables map[string]string) []verdict.Planning {
	state := verdict.NewState(w, nil)
	var checkers []verdict.Planning
	for _, checker := range c.Checkers {
		if server.IsJudgedBy(checker) {
			checkers = append(checkers, verdict.Planning{
				Checker: checker.Checker, Server: checker.Server, Servers: checker.Servers,
				State: state, Variables: variables, Enabled: c.EnabledChecker,
			})
		}
	}
	return checkers
}
