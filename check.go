package lspfleet

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/snapshot"
	"github.com/lspfleet/lspfleet/internal/sweep"
	"github.com/lspfleet/lspfleet/messages"
)

// Files lists, in order, the files in a folder and below it that have a server and
// are neither ignored nor protected.
func (s *Session) Files(ctx context.Context, dir string) ([]string, error) {
	ws := s.spec.Workspace
	dir, err := ws.Resolve(dir)
	if err != nil {
		return nil, err
	}
	files, err := sweep.Files(ctx, ws.Root, s.spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return nil, err
	}
	slices.Sort(files)
	return slices.DeleteFunc(files, func(path string) bool {
		return dir != "." && !strings.HasPrefix(path, dir+"/") || s.spec.Catalog.Checkers(path) == nil || ws.Protects(ws.Abs(path))
	}), nil
}

// CheckSince lists the problems that are new since a Git revision, in every file,
// whoever caused them. It compares that commit with the files on disk, untracked
// ones too. The report is not cut to fit a model.
//
// It works in a child session, and so leaves this one's account as it is.
func (s *Session) CheckSince(ctx context.Context, revision string) (_ messages.Report, err error) {
	changes, err := snapshot.Since(ctx, s.source(), revision)
	if err != nil {
		return messages.Report{}, err
	}
	child, err := s.Child(func(o *sessionOptions) {
		o.catalog = o.catalog.Patient()
		limits := &o.catalog.Limits
		limits.MaxDiagnostics, limits.MaxOutputBytes, limits.MaxBaselineBytes = math.MaxInt32, math.MaxInt32, math.MaxInt32
	})
	if err != nil {
		return messages.Report{}, err
	}
	defer func() { err = errors.Join(err, child.Close()) }()
	if paths := child.remember(changes); paths != nil {
		// A call that has ended tells nothing, and leaves its checks owed. So the
		// review has every problem and every caveat.
		ended, cancel := context.WithCancel(ctx)
		cancel()
		_, _ = child.supervisor.AfterWrite(ended, paths...)
	}
	return child.Review(ctx)
}
