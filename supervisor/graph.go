package supervisor

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file shares the root's import graph with the other sessions there. A session holds
// it only while it has a server or a trace, since only then does it hear of every change.

// importGraph holds the graph until [sessionActor.dropGraph], or the end of the session.
func (a *sessionActor) importGraph() *imports.Graph {
	if a.graph != nil {
		return a.graph
	}
	graph, release := a.holdGraph()
	// The other holders may have been idle while people changed files, and this session may make no rescan.
	graph.Changed(".")
	stop := context.AfterFunc(a.ctx, release)
	a.graph = graph
	a.releaseGraph = func() {
		stop()
		release()
	}
	return graph
}

func (a *sessionActor) dropGraph() {
	if a.graph != nil {
		a.releaseGraph()
		a.graph = nil
	}
}

func (s *Session) holdGraph() (graph *imports.Graph, release func()) {
	return s.fleet.graphs.Hold(s.spec.Workspace, s.spec.Catalog.Limits.MaxWorkspaceEntries)
}

// outdateGraph takes note that files have changed, or with ".", that any may have. It does so
// even if the session does not hold the graph: it may ask before a holder has heard of them.
func (s *Session) outdateGraph(paths ...string) {
	if len(paths) == 0 {
		return
	}
	graph, release := s.holdGraph()
	defer release()
	graph.Changed(paths...)
}
