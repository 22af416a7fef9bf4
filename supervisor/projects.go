package supervisor

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file describes a workspace's projects, and what their environments lack.

// Projects describes the projects of each server that has files in the root.
func (s *Session) Projects(ctx context.Context) ([]messages.Project, error) {
	if err := s.usable(ctx); err != nil {
		return nil, err
	}
	paths, err := tree.Files(ctx, s.root(), s.spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return nil, err
	}
	s.reconsiderAll()
	var list []messages.Project
	for _, server := range s.spec.Catalog.Servers {
		files := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
			return !slices.Contains(s.spec.Catalog.ServersFor(path), server)
		})
		if len(files) == 0 {
			continue
		}
		found, err := s.projectsOf(ctx, server, files)
		if err != nil {
			return nil, err
		}
		list = append(list, found...)
	}
	return list, nil
}

func (s *Session) projectsOf(ctx context.Context, server *catalog.Server, files []string) ([]messages.Project, error) {
	ws := s.spec.Workspace
	install, err := s.find(ctx, server, toolchain.Place{Root: ws.Root, Scratch: s.fleet.host.Store.NewDir().Path()})
	if err != nil {
		return nil, fail.New(messages.CodeUnavailable, "%s: %w", server.Name, err)
	}
	if install.Environment == nil {
		return nil, nil
	}
	var list []messages.Project
	for _, found := range install.Environment.Projects() {
		// A folder with none of the server's files is ignored, or another language's.
		own := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !workspace.Within(found.Dir, ws.Abs(file)) })
		if len(own) == 0 || ws.Protects(found.Dir) {
			continue
		}
		p := messages.Project{Server: server.Name, Environment: found.Summary, Caveats: found.Caveats}
		p.Path, _ = ws.Rel(found.Dir)
		if !s.spec.Catalog.IsUsedIn(server, p.Path) {
			continue // its files here are those of a project inside
		}
		if found.Unsuited != "" {
			p.Unsuited = true
			p.Caveats = append(p.Caveats, found.Unsuited)
		}
		for _, gap := range found.Missing {
			p.Missing = append(p.Missing, messages.Missing(gap))
		}
		if p.Missing == nil && server.UnresolvedWarning != "" {
			p.Missing, err = s.missingToServer(ctx, server, found.Dir, own)
			if err != nil {
				return nil, err
			}
		}
		list = append(list, p)
	}
	return list, nil
}

// missingToServer asks a server that warns of what it could not load, about the project in a folder.
func (s *Session) missingToServer(ctx context.Context, server *catalog.Server, dir string, files []string) ([]messages.Missing, error) {
	note, err := s.loadNote(ctx, files)
	switch {
	case errors.Is(err, job.ErrUnchecked):
		return []messages.Missing{{Cure: fail.From(err, messages.CodeUnavailable).Message}}, nil
	case err != nil:
		return nil, err
	case strings.Contains(note, server.UnresolvedWarning) && strings.Contains(note, dir):
		return []messages.Missing{{Cure: "its dependencies cannot be loaded: " + server.UnresolvedCure}}, nil
	}
	return nil, nil
}

// maxNoteFiles bounds the files that are tried, since a server may skip some.
const maxNoteFiles = 8

// loadNote returns the note that has the server's word on what it loaded.
func (s *Session) loadNote(ctx context.Context, files []string) (string, error) {
	var lastErr error
	for _, file := range files[:min(len(files), maxNoteFiles)] {
		result, err := s.Query(ctx, messages.Query{Action: messages.Diagnostics, Path: file})
		if !isUnavailable(err) {
			return result.Note, err
		}
		lastErr = err
	}
	return "", lastErr
}

func isUnavailable(err error) bool {
	return err != nil && fail.From(err, messages.CodeServerFailed).Code == messages.CodeUnavailable
}
