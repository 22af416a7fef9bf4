// Package view shows a checker one state of a workspace, in which it may write anywhere
// while nothing reaches the disk.
//
// A state is what the disk has, with a layer of other texts and absent files over it.
// Where the sandbox can mount, the view is an overlay at the workspace's own path
// (mounts.go). Elsewhere it is a tree of copies and links in the scratch (copies.go),
// and paths are translated on the way in and out.
package view

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/sandbox"
)

// A State names one line of views. Each has caches of its own.
type State string

// The states.
const (
	Present State = "present"
	Earlier State = "earlier"
)

// A File takes the place of what the disk has at a path.
type File struct {
	// Path is relative to the root, with forward slashes.
	Path    string
	Content []byte
	// Absent hides the file, and any folder that this leaves empty.
	Absent bool
}

// A Cache is a folder in which a program's writes are kept for later views. It must hold
// nothing that a program cannot make again: it may start empty, and no layer applies in it.
type Cache struct {
	// Path is absolute, in or outside the workspace, and need not exist.
	Path string
	// Empty says not to show what the user has there.
	Empty bool
	// Shared says that entries are keyed by content, so that both states can keep
	// their writes in one place.
	Shared bool
	// IsOutput says that it lies in the workspace, and is empty in each new view.
	IsOutput bool
}

// A Spec says what a view shows.
type Spec struct {
	Workspace *workspace.Workspace
	Backend   sandbox.Backend
	Secrets   []sandbox.Secret
	// MaxEntries bounds a walk of the workspace.
	MaxEntries int

	State State
	Layer []File
	// Changed are the files that the session has changed, named as in a [File].
	Changed []string
	Caches  []Cache
}

// A Store is the folder in which one checker's views are made, and what they keep.
// One view of a store is open at a time.
type Store struct {
	dir    string
	clocks map[State]*clock
	// cannotMount is set once a mount has failed.
	cannotMount bool
	// copied and seeded remember the work of earlier views that were made of copies.
	copied map[State]map[string]copyRecord
	seeded map[string]seedRecord
}

// NewStore makes nothing yet. The caller removes dir as a whole, and may do so between views.
func NewStore(dir string) *Store {
	return &Store{
		dir:    dir,
		clocks: map[State]*clock{Present: newClock(), Earlier: newClock()},
		copied: map[State]map[string]copyRecord{},
		seeded: map[string]seedRecord{},
	}
}

// Home is the scratch of every process. It is kept between views, but for "tmp" in it.
func (s *Store) Home() string { return filepath.Join(s.dir, "home") }

// A View is one state of the workspace, ready for programs to run in.
type View struct {
	store  *Store
	spec   Spec
	caches []cache
	layer  *layer

	// mounts serves until copies is set. copying is held to set it.
	mounts  *mounts
	copies  atomic.Pointer[copies]
	copying sync.Mutex
}

// Open makes a view. The caller must close it.
func (s *Store) Open(ctx context.Context, spec Spec) (*View, error) {
	v, err := s.open(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("cannot make a view of the workspace: %w", err)
	}
	return v, nil
}

func (s *Store) open(ctx context.Context, spec Spec) (*View, error) {
	clock, known := s.clocks[spec.State]
	if !known {
		return nil, fmt.Errorf("there is no state %q", spec.State)
	}
	if err := cmp.Or(ctx.Err(), s.prepareHome()); err != nil {
		return nil, err
	}
	caches, err := usableCaches(spec)
	if err != nil {
		return nil, err
	}
	clock.begin()
	v := &View{store: s, spec: spec, caches: caches}
	v.layer, err = newLayer(spec, caches, clock)
	if err != nil {
		return nil, err
	}
	if backend, canMount := spec.Backend.(sandbox.Namespaces); canMount && !s.cannotMount {
		v.mounts, err = newMounts(v, backend)
		if !errors.Is(err, errors.ErrUnsupported) {
			return v, err
		}
	}
	return v, v.useCopies(ctx)
}

func (s *Store) prepareHome() error {
	if err := os.MkdirAll(s.Home(), 0o700); err != nil {
		return err
	}
	// A program may have closed its own home.
	if err := os.Chmod(s.Home(), 0o700); err != nil {
		return err
	}
	return renew(s.Home(), "tmp")
}

func (v *View) useCopies(ctx context.Context) error {
	v.copying.Lock()
	defer v.copying.Unlock()
	if v.copies.Load() != nil {
		return nil
	}
	copies, err := newCopies(ctx, v)
	if err != nil {
		return err
	}
	v.store.cannotMount = true
	v.copies.Store(copies)
	return nil
}

// Start runs a program in the view. The caller gives all paths as they are in the real
// workspace, and leaves Workspace, Scratch and Secrets to the view. Programs may run side
// by side if the view has no caches. One need not see what another wrote, outside the
// caches and the home.
func (v *View) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Process, error) {
	spec.Workspace = v.spec.Workspace.Root
	spec.Dir = cmp.Or(spec.Dir, spec.Workspace)
	spec.Scratch = v.store.Home()
	spec.Secrets = v.spec.Secrets

	if v.copies.Load() == nil {
		process, err := v.mounts.start(ctx, spec)
		if !errors.Is(err, errors.ErrUnsupported) {
			return process, err
		}
		if err := v.useCopies(ctx); err != nil {
			return nil, fmt.Errorf("cannot make a view of the workspace: %w", err)
		}
	}
	return v.copies.Load().start(ctx, spec)
}

// Original turns the view's paths in a program's output back into the real ones.
func (v *View) Original(text string) string {
	copies := v.copies.Load()
	if copies == nil {
		return text
	}
	return copies.paths.toReal(text)
}

// Close ends the view. Its processes must have been waited for.
func (v *View) Close() error {
	v.store.clocks[v.spec.State].end()
	return removeIn(v.store.dir, mountsFolder)
}
