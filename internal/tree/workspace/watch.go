package workspace

import (
	"os"
	"slices"
	"strings"
	"sync"
	"time"
)

// This file notices a change to the few paths that make up a server's environment.

// A Watch notices a change to a few paths, at the cost of one stat for each. It
// is safe for concurrent use.
type Watch struct {
	mu     sync.Mutex
	states []pathState
}

type pathState struct {
	path string
	// stamp is zero for a path that does not exist, and for a folder that is too
	// new for its stamp to prove anything.
	stamp    Stamp
	isFolder bool
	names    []string
}

// NewWatch records the state of some absolute paths, which need not exist. Of a
// folder it records the names in it, less those that begin with a dot or two
// underscores: tools make such caches among packages all the time.
func NewWatch(paths []string) *Watch {
	w := new(Watch)
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		w.states = append(w.states, stateOf(path))
	}
	return w
}

func stateOf(path string) pathState {
	state := pathState{path: path}
	began := time.Now()
	info, err := os.Lstat(path)
	if err != nil {
		return state
	}
	state.stamp = StampOf(info)
	state.isFolder = info.IsDir()
	if !state.isFolder {
		return state
	}
	entries, _ := os.ReadDir(path)
	for _, e := range entries {
		if !strings.HasPrefix(e.Name(), ".") && !strings.HasPrefix(e.Name(), "__") {
			state.names = append(state.names, e.Name())
		}
	}
	if !state.stamp.SettledAt(began) {
		state.stamp = Stamp{}
	}
	return state
}

// Changed returns a path that is no longer as it was, or "".
func (w *Watch) Changed() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, was := range w.states {
		stamp, err := Lstamp(was.path)
		if stamp == was.stamp && (err == nil || !was.isFolder) {
			continue
		}
		now := stateOf(was.path)
		if !was.isFolder || !now.isFolder || !slices.Equal(was.names, now.names) {
			return was.path
		}
		w.states[i] = now
	}
	return ""
}
