package local

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/messages"
)

// This file is the list of the writes that a host has described and that this machine has
// not seen. Every report names them until they are checked.

type awaited struct {
	mu     sync.Mutex
	byPath map[string]messages.Written
}

func (a *awaited) add(writes ...messages.Written) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, w := range writes {
		if a.byPath == nil {
			a.byPath = map[string]messages.Written{}
		}
		a.byPath[w.Path] = w
	}
}

// restore puts a write back, unless a later one of its file has come.
func (a *awaited) restore(w messages.Written) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, later := a.byPath[w.Path]; !later {
		a.byPath[w.Path] = w
	}
}

// take removes a write, and reports whether it was still there.
func (a *awaited) take(w messages.Written) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	there := a.byPath[w.Path] == w
	if there {
		delete(a.byPath, w.Path)
	}
	return there
}

func (a *awaited) forget(path string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.byPath, path)
}

func (a *awaited) list() []messages.Written {
	a.mu.Lock()
	defer a.mu.Unlock()
	return slices.SortedFunc(maps.Values(a.byPath), func(x, y messages.Written) int { return strings.Compare(x.Path, y.Path) })
}
