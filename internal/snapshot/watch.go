package snapshot

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"sync"
	"weak"

	"github.com/lspfleet/lspfleet/internal/workspace"
)

// A Registry knows the watches of an engine, for as long as their sessions hold
// them. The zero value is ready.
type Registry struct {
	mu      sync.Mutex
	watches []weak.Pointer[Watch]
}

func (r *Registry) live() (watches []*Watch) {
	r.watches = slices.DeleteFunc(r.watches, func(p weak.Pointer[Watch]) bool {
		w := p.Value()
		if w != nil {
			watches = append(watches, w)
		}
		return w == nil
	})
	return watches
}

// Watch makes a watch for one session. Those of one source share their snapshots.
func (r *Registry) Watch(source Source) *Watch {
	r.mu.Lock()
	defer r.mu.Unlock()
	w := &Watch{recorder: newRecorder(source)}
	for _, other := range r.live() {
		if other.recorder.Source == source {
			w.recorder = other.recorder
		}
	}
	r.watches = append(r.watches, weak.Make(w))
	return w
}

// Reported records that some session has reported the write of a file, which is
// therefore not the work of any command that is running.
func (r *Registry) Reported(abs string) {
	r.mu.Lock()
	watches := r.live()
	r.mu.Unlock()
	states := map[*recorder]*file{}
	for _, w := range watches {
		path, err := filepath.Rel(w.recorder.Root, abs)
		if path = filepath.ToSlash(path); err != nil || !filepath.IsLocal(path) || workspace.IsSecret(path) {
			continue
		}
		state, known := states[w.recorder]
		if !known {
			if state = new(file); !w.recorder.load(path, state) {
				state = nil
			}
			states[w.recorder] = state
		}
		w.note(path, state)
	}
}

// A Watch follows one session's commands. It is safe for concurrent use.
type Watch struct {
	recorder *recorder

	mu sync.Mutex
	// running counts the commands that have begun and not ended.
	running int
	// owing is set while the changes of one that has ended are still to be found.
	owing bool
	// before is what the next command to end is compared with, but for the files
	// in reported. kept counts the bytes of those.
	before   *snapshot
	reported map[string]*file
	kept     int
}

func (w *Watch) note(path string, state *file) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.before == nil {
		return
	}
	if old := w.reported[path]; old != nil {
		w.kept -= len(old.text)
	}
	if state != nil && w.kept+len(state.text) > maxKeptBytes {
		state = &file{stamp: state.stamp}
	} else if state != nil {
		w.kept += len(state.text)
	}
	w.reported[path] = state
}

func (w *Watch) restart(now *snapshot) {
	w.before, w.reported, w.kept, w.owing = now, map[string]*file{}, 0, false
}

// Reset forgets the commands that began and never ended.
func (w *Watch) Reset() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running = 0
}

// Look takes the workspace as it is now for the state before the next command,
// unless one is running. It visits each file.
func (w *Watch) Look(ctx context.Context, visit func(path string)) error {
	now, err := w.look(ctx, 0)
	if err == nil {
		now.top.each("", func(path string, _ *file) { visit(path) })
	}
	return err
}

// Begin marks the start of a command.
func (w *Watch) Begin(ctx context.Context) error {
	_, err := w.look(ctx, 1)
	return err
}

func (w *Watch) look(ctx context.Context, commands int) (*snapshot, error) {
	now, err := w.recorder.take(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	if err == nil && w.running == 0 && !w.owing {
		w.restart(now)
	}
	// Even a command whose start was not seen keeps later looks from hiding its work.
	w.running += commands
	return now, err
}

// ErrNoStart reports a command of whose start nothing is known, in a workspace
// that differs from what Git has.
var ErrNoStart = errors.New("the workspace was not looked at before the command")

// End returns what has changed since the command began, or since another command
// of the session ended. After an error, the changes come with the next call.
// matters says which files can be at fault.
func (w *Watch) End(ctx context.Context, matters func(path string) bool) (Changes, error) {
	now, err := w.recorder.take(ctx)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.running, w.owing = max(w.running-1, 0), w.before != nil; err != nil {
		return Changes{}, err
	}
	if w.before == nil {
		if w.restart(now); !now.committed(ctx, w.recorder.Source, matters) {
			err = ErrNoStart
		}
		return Changes{}, err
	}
	var edits []edit
	seen := map[string]bool{}
	add := func(path string, before, after *file) {
		if state, ok := w.reported[path]; ok {
			before, seen[path] = state, true
		}
		// A file that has only become ignored is not deleted.
		if !before.sameAs(after) && (after != nil || new(file).observe(w.recorder.abs(path)) == nil) {
			edits = append(edits, edit{path, before, after})
		}
	}
	compare(w.before.top, now.top, "", add)
	for path := range w.reported {
		// The command may have undone the write.
		if !seen[path] {
			add(path, nil, now.top.find(path))
		}
	}
	changes, err := judge(ctx, w.recorder.Source, w.before, now, edits, matters)
	if err == nil {
		w.restart(now)
	}
	return changes, err
}
