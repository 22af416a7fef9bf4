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

// Projects describes the projects of each server that has files in the root.
func (s *Session) Projects(ctx context.Context) (list []messages.Project, err error) {
	if err := s.usable(ctx); err != nil {
		return nil, err
	}
	paths, err := tree.Files(ctx, s.root(), s.spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return nil, err
	}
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

func (s *Session) projectsOf(ctx context.Context, server *catalog.Server, files []string) (list []messages.Project, _ error) {
	ws := s.spec.Workspace
	place := toolchain.Place{Root: ws.Root, Scratch: s.fleet.host.Store.NewDir().Path()}
	place.Untrusted = s.roots()
	install, err := s.fleet.finder.Find(ctx, server.Server, place)
	if err != nil {
		return nil, fail.New(messages.CodeUnavailable, "%s: %w", server.Name, err)
	} else if install.Environment == nil {
		return nil, nil
	}
	for _, found := range install.Environment.Projects() {
		// A folder with none of the server's files is ignored, or another language's.
		own := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !workspace.Within(found.Dir, ws.Abs(file)) })
		if len(own) == 0 || ws.Protects(found.Dir) {
			continue
		}
		p := messages.Project{Server: server.Name, Environment: found.Summary, Caveats: found.Caveats, Unsuited: found.Unsuited != ""}
		if p.Path, _ = ws.Rel(found.Dir); p.Unsuited {
			p.Caveats = append(p.Caveats, found.Unsuited)
		}
		for _, gap := range found.Missing {
			p.Missing = append(p.Missing, messages.Missing(gap))
		}
		if p.Missing == nil && server.UnresolvedWarning != "" {
			switch status, err := s.loadStatus(ctx, own); {
			case errors.Is(err, job.ErrUnchecked):
				p.Missing = []messages.Missing{{Cure: fail.From(err, messages.CodeUnavailable).Message}}
			case err != nil:
				return nil, err
			case strings.Contains(status.Note, server.UnresolvedWarning) && strings.Contains(status.Note, found.Dir):
				p.Missing = []messages.Missing{{Cure: "its dependencies cannot be loaded: " + server.UnresolvedCure}}
			}
		}
		list = append(list, p)
	}
	return list, nil
}

// maxStatusFiles bounds the files that are tried, since a server may skip some.
const maxStatusFiles = 8

// loadStatus returns a result whose note has the server's word on what it loaded.
func (s *Session) loadStatus(ctx context.Context, files []string) (*messages.Result, error) {
	var err error
	for _, file := range files[:min(len(files), maxStatusFiles)] {
		var result messages.Result
		result, err = s.Query(ctx, messages.Query{Action: messages.Diagnostics, Path: file})
		if err == nil || fail.From(err, messages.CodeServerFailed).Code != messages.CodeUnavailable {
			return &result, err
		}
	}
	return nil, err
}
