// Package imports answers one question: which files can see this change?
package imports

import (
	"context"
	"slices"

	"github.com/lspfleet/lspfleet/internal/sweep"
	"github.com/lspfleet/lspfleet/internal/workspace"
)

// A Graph knows which files of a root see which. It is safe for concurrent use.
type Graph struct {
	ws         *workspace.Workspace
	maxEntries int
}

// New returns the graph of a workspace, which is built when first asked. The
// sessions of one root can share it if they protect the same paths.
func New(ws *workspace.Workspace, maxEntries int) *Graph {
	return &Graph{ws: ws, maxEntries: maxEntries}
}

// Changed notes that files or folders were written, created or deleted.
func (g *Graph) Changed(paths ...string) {}

// Reach finds the files of a server whose errors the edits may have changed.
func (g *Graph) Reach(ctx context.Context, server Server, edits []Edit) (reach Reach, _ error) {
	if !slices.ContainsFunc(edits, func(e Edit) bool { return !Contained(server.Language, e) }) {
		return reach, nil
	}
	files, err := sweep.Files(ctx, g.ws.Root, g.maxEntries)
	for _, file := range files {
		if server.Handles(file) && !g.ws.Protects(g.ws.Abs(file)) && !slices.ContainsFunc(edits, func(e Edit) bool { return e.Path == file }) {
			reach.Rest = append(reach.Rest, file)
		}
	}
	reach.Rebuild = slices.ContainsFunc(edits, func(e Edit) bool { return IsInput(server.Language, e.Path) })
	return reach, err
}

// Sees returns those of the edits, in their order, that any of the files can
// see, now or with the edits undone. A file sees its own edit.
func (g *Graph) Sees(ctx context.Context, lang Language, files []string, among []Edit) ([]Edit, error) {
	return slices.DeleteFunc(slices.Clone(among), func(e Edit) bool { return lang == None && !slices.Contains(files, e.Path) }), nil
}
