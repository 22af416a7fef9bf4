package supervisor

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// This file finds the changes on disk that nobody has reported, ignored files included, and
// publishes them to every session. It runs on callers' goroutines and on the session's.

// Rescan is [Session.CatchUp] for changes that are not the session's.
func (s *Session) Rescan(ctx context.Context) error {
	s.reconsiderAll()
	catchUpErr := s.CatchUp(ctx)
	handOverErr := s.blame.HandOver(ctx)
	return cmp.Or(catchUpErr, handOverErr)
}

// CatchUp finds what has changed on disk, and tells the servers that run there.
func (s *Session) CatchUp(ctx context.Context) (err error) {
	host := s.beginCall("rescan")
	defer func() { host.end(err) }()
	if err := s.usable(ctx); err != nil {
		return err
	}
	known := s.fleet.trees.Find(s.root())
	if known == nil {
		s.send(unwatched{})
		return nil
	}
	err = known.Rescan(ctx, s.spec.Catalog.Limits.MaxWorkspaceEntries, s.publishFound)
	if err != nil && ctx.Err() == nil {
		s.Invalidate()
	}
	return err
}

// publishFound tells every session of changes that none has reported.
func (s *Session) publishFound(found []tree.Change) {
	changes := make([]change, len(found))
	var paths []string
	for i, c := range found {
		changes[i].Change = c
		path, isInside := s.spec.Workspace.Rel(c.Abs)
		if isInside && !s.spec.Workspace.Protects(c.Abs) {
			paths = append(paths, path)
		}
	}
	s.outdateGraph(paths...)
	s.fleet.subscribers.publish(changed{s, changes}, nil)
}

// A follower keeps the root's watcher for as long as the session lives, so that a rescan can
// say whether a verdict is still about the workspace as it is.
type follower struct {
	mu      sync.Mutex
	watcher *tree.Watcher
	release func()
}

// follow returns the root's watcher, which from then on watches the files that the checkers read.
func (s *Session) follow(ctx context.Context) (*tree.Watcher, error) {
	f, c := &s.follower, s.spec.Catalog
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watcher != nil {
		return f.watcher, nil
	}
	if err := s.usable(ctx); err != nil {
		return nil, err
	}
	watcher := s.fleet.trees.Find(s.root())
	if watcher == nil {
		first, err := tree.Watch(ctx, tree.Source{Root: s.root(), MaxEntries: c.Limits.MaxWorkspaceEntries, Stores: lang.Stores()})
		if err != nil {
			return nil, err
		}
		watcher = first
	}
	_, f.release = s.fleet.trees.Follow(watcher, readerFor(c.Checkers))
	f.watcher = s.fleet.trees.Find(s.root())
	return f.watcher, nil
}

func readerFor(checkers []*verdict.Checker) tree.Reader {
	kind := "checkers"
	for _, checker := range checkers {
		kind += " " + checker.Name
	}
	return tree.Reader{Kind: kind, Reads: func(path string) bool {
		return slices.ContainsFunc(checkers, func(checker *verdict.Checker) bool { return checker.Reads(path) })
	}}
}

func (f *follower) isFollowing() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.watcher != nil
}

// close comes after the session's context has ended, when no more can follow.
func (f *follower) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.watcher != nil {
		f.release()
		f.watcher = nil
	}
}

// rescanOnce tells every session of the changes that none has reported, and counts them.
func (s *Session) rescanOnce(ctx context.Context) (int, error) {
	watcher, err := s.follow(ctx)
	if err != nil {
		return 0, err
	}
	found := 0
	err = watcher.Rescan(ctx, s.spec.Catalog.Limits.MaxWorkspaceEntries, func(changes []tree.Change) {
		found = len(changes)
		s.publishFound(changes)
	})
	return found, err
}

// rescanTwice rescans, and if that finds anything, does so again a moment later. A file that had only
// just changed is reported once more, and would else overtake the verdict that is about to begin.
func (s *Session) rescanTwice(ctx context.Context) error {
	found, err := s.rescanOnce(ctx)
	if err != nil || found == 0 {
		return err
	}
	select {
	case <-time.After(workspace.SettlingTime):
	case <-ctx.Done():
	}
	_, err = s.rescanOnce(ctx)
	return err
}
