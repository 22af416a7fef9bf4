package supervisor

import (
	"cmp"
	"context"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/messages"
)

// This file fills the caches that later sessions start from, by running each server on a sample of files.

// maxWarmFiles bounds the files that a server is shown. One in each folder has
// it load every package, and so every dependency.
const maxWarmFiles = 256

// Warm runs each server that has files in a workspace, and freezes what it
// leaves in its scratch as the template for later sessions.
func (f *Fleet) Warm(ctx context.Context, spec job.Session) error {
	return f.WarmWithProgress(ctx, spec, func(messages.WarmProgress) {})
}

// WarmWithProgress is [Fleet.Warm], with word before each server and after each file.
func (f *Fleet) WarmWithProgress(ctx context.Context, spec job.Session, progress func(messages.WarmProgress)) (err error) {
	s, err := f.Open(nil, spec)
	if err != nil {
		return err
	}
	s.isWarming = true
	defer func() {
		closeErr := s.Close()
		err = cmp.Or(err, closeErr)
	}()

	paths, err := tree.Files(ctx, s.root(), spec.Catalog.Limits.MaxWorkspaceEntries)
	if err != nil {
		return err
	}
	var errs []error
	for _, server := range spec.Catalog.Servers {
		files := s.sample(server, paths)
		if files != nil {
			errs = append(errs, s.warm(ctx, server, files, progress))
		}
	}
	if errs == nil {
		return fail.New(messages.CodeNoServer,
			"no enabled server has a file in %s; warm a checkout of a project that sessions will use", s.root())
	}
	return errors.Join(errs...)
}

func (s *Session) sample(server *catalog.Server, paths []string) []string {
	var files []string
	isSampled := map[string]bool{}
	for _, file := range paths {
		// Fixtures are often broken on purpose, and belong to no package.
		isFixture := slices.Contains(strings.Split(file, "/"), "testdata")
		dir := path.Dir(file)
		if isFixture || isSampled[dir] || !slices.Contains(s.spec.Catalog.ServersFor(file), server) {
			continue
		}
		isSampled[dir] = true
		files = append(files, file)
		if len(files) == maxWarmFiles {
			break
		}
	}
	return files
}

func (s *Session) warm(ctx context.Context, server *catalog.Server, files []string, progress func(messages.WarmProgress)) (err error) {
	host := s.beginCall("warm")
	defer func() { host.end(err) }()
	state := messages.WarmProgress{Server: server.Name, Total: len(files)}
	progress(state)
	if err := s.Start(ctx, server.Name); err != nil {
		return err
	}
	step := 1
	if leavesAnalysis(s.spec.Catalog, server) {
		step = cheapBatch // such packages share their imports only if they are checked together
	}
	for batch := range slices.Chunk(files, step) {
		refusals, err := s.show(ctx, host, server, batch)
		if err != nil {
			return err
		}
		for _, refusal := range refusals {
			state.Done++
			if refusal != nil {
				state.Skipped++
			}
			progress(state)
		}
		if state.Skipped == state.Total {
			// There is nothing to keep, and the cause is likely the same for all.
			return refusals[len(refusals)-1]
		}
	}
	if _, err := s.stop(ctx, host, ""); err != nil {
		return err
	}
	return s.freeze(server)
}

// freeze makes a server's scratch the template. That counts among the session's goroutines,
// so that a close waits for it before it removes the scratch.
func (s *Session) freeze(server *catalog.Server) error {
	frozen := make(chan error, 1)
	isStarted := s.routines.Go(func() { frozen <- s.scratches[server.Index].Freeze() })
	if !isStarted {
		return fail.Closed()
	}
	err := <-frozen
	if err != nil {
		return fail.From(err, messages.CodeUnavailable)
	}
	return nil
}

// show has a server check some files. Each has a refusal, which is nil unless the file cannot be read
// or the server skips it. That is no reason to stop.
func (s *Session) show(ctx context.Context, host *hostCall, server *catalog.Server, files []string) ([]error, error) {
	refusals := make([]error, len(files))
	if s.templateFor == nil && !leavesAnalysis(s.spec.Catalog, server) {
		var err error
		refusals[0], err = s.showInQuery(ctx, host, server, files[0])
		return refusals, err
	}
	c := s.newPreload(server, files...)
	if _, err := s.gather(ctx, host, []*call{c}); err != nil {
		return nil, err
	}
	for i, found := range c.found {
		if found.Err != nil {
			refusals[i] = found.Err
		}
	}
	return refusals, nil
}

// showInQuery also suits a server that checks no writes.
func (s *Session) showInQuery(ctx context.Context, host *hostCall, server *catalog.Server, file string) (refusal, err error) {
	f, err := s.spec.Workspace.Read(file)
	if err != nil {
		return err, nil
	}
	q := &job.Query{Query: messages.Query{Action: messages.Diagnostics, Path: file}, File: f}
	_, err = s.gather(ctx, host, []*call{newQueryCall(server, q)})
	if isUnavailable(err) {
		return err, nil
	}
	return nil, err
}
