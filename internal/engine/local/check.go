package local

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has the calls that check a workspace as it is, whoever changed it.

// Files lists the files to check in a folder.
func (s *Session) Files(ctx context.Context, dir string) ([]string, error) {
	ws := s.spec.Workspace
	dir, err := ws.Resolve(dir)
	if err != nil {
		return nil, err
	}
	files, err := tree.Files(ctx, ws.Root, s.spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return nil, err
	}
	slices.Sort(files)
	isInProject, err := s.engine.Fleet.InOptionalProjects(ctx, s.spec, files)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(files, func(path string) bool {
		isChecked := s.spec.Catalog.Checks(path) || isInProject[path]
		isInside := dir == "." || strings.HasPrefix(path, dir+"/")
		return !isInside || !isChecked || ws.Protects(ws.Abs(path))
	}), nil
}

// FilesByServer lists a workspace's files by their servers' names, and under "" those with no navigator.
func FilesByServer(ctx context.Context, spec job.Session) (map[string][]string, error) {
	files, err := tree.Files(ctx, spec.Workspace.Root, spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return nil, err
	}
	slices.Sort(files)
	byServer := map[string][]string{}
	for _, file := range files {
		servers := spec.Catalog.ServersFor(file)
		if servers == nil || servers[0].Companion() {
			byServer[""] = append(byServer[""], file)
		}
		for _, server := range servers {
			byServer[server.Name] = append(byServer[server.Name], file)
		}
	}
	return byServer, nil
}

// CheckSince reports what is new since a revision, as the writes of a child session.
func (s *Session) CheckSince(ctx context.Context, revision string) (_ messages.Report, err error) {
	limits := s.spec.Catalog.Limits
	source := tree.Source{Root: s.Root(), MaxEntries: limits.MaxWorkspaceEntries, MaxFileBytes: limits.MaxDocumentBytes}
	edits, err := tree.SinceCommit(ctx, source, revision)
	if err != nil {
		return messages.Report{}, err
	}
	uncut := s.spec.Catalog.Patient()
	uncut.Limits.MaxDiagnostics = math.MaxInt32
	uncut.Limits.MaxOutputBytes = math.MaxInt32
	uncut.Limits.MaxBaselineBytes = math.MaxInt32
	child, err := s.child(driver.Choices{Root: s.Root(), SinceCommit: true}, uncut)
	if err != nil {
		return messages.Report{}, err
	}
	defer func() { err = errors.Join(err, child.Close()) }()
	child.Assume(edits)
	return child.Review(ctx)
}
