package navigate

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file carries a widened answer across the servers of one language. Each project has its own
// server, and may use what another declares. So where a file of another server has the name and no
// result, the question is passed on. That server cannot be asked at the declaration, which it may not be
// able to read. It looks for the uses that lead there, as a widening does.

// passOn finds the next server to ask, if there is one.
func (w *widening) passOn() error {
	asked := []*catalog.Server{w.Config}
	if w.query.Trail != nil {
		asked = append(asked, w.query.Trail.Asked...)
	}
	isNext := func(s *catalog.Server) bool {
		return s != nil && !s.Companion() && s.Imports == w.Config.Imports && !slices.Contains(asked, s)
	}
	if !lang.Imports(w.Config.Imports).HasRules() || !slices.ContainsFunc(w.Catalog.Servers, isNext) {
		return nil
	}
	files, err := ownFiles(w.ctx, w.Workspace, w.Catalog)
	if err != nil {
		return err
	}
	for _, file := range files {
		server := w.Catalog.Navigator(file)
		if !isNext(server) || w.reachedFiles[file] {
			continue
		}
		if f := w.userOfName(file); f != nil {
			trail := &job.Trail{Name: w.name, Targets: w.targets, Found: w.found, Asked: asked}
			w.next = &job.Next{Server: server, Query: &job.Query{Query: w.query.Query, File: f, Trail: trail}}
			return nil
		}
	}
	return nil
}

// userOfName returns a file if it uses the name, and else nil.
func (w *widening) userOfName(file string) *workspace.File {
	f, err := w.Workspace.Load(file)
	if err != nil || outline.Uses(file, f.Text, w.name, 1) == nil {
		return nil
	}
	return f
}

// resume takes up a widening where another server left it.
func (a *attempt) resume(find finder, trail *job.Trail) (*widening, error) {
	w := a.newWidening(find, trail.Name)
	w.targets = trail.Targets
	if err := w.surveyUses(); err != nil {
		return nil, err
	}
	w.found = slices.Clone(trail.Found)
	for _, l := range trail.Found {
		// This says nothing of the rest of its project, which that server may not have loaded.
		w.reachedFiles[w.paths.Of(l.URI)] = true
		w.settledFiles[w.paths.Of(l.URI)] = true
	}
	return w, nil
}
