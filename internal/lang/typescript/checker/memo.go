package checker

// This file remembers what was read from files on disk, so that a plan reads only those that
// have changed since an earlier one.

import (
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A memo has what was made of each file, which must not be changed. The zero value is ready.
type memo[T imports | *configFile | *manifest] struct {
	mutex   sync.Mutex
	entries map[rootedFile]memoEntry[T]
}

type rootedFile struct{ root, file string }

type memoEntry[T imports | *configFile | *manifest] struct {
	stamp workspace.Stamp
	value T
}

// maxMemoEntries bounds a memo, which serves all workspaces.
const maxMemoEntries = 50_000

var (
	importsMemo  memo[imports]
	configMemo   memo[*configFile]
	manifestMemo memo[*manifest]
)

// read gives what parse makes of a file's text in the layout's state.
func (m *memo[T]) read(l *layout, file string, parse func(text string) T) T {
	now := time.Now()
	stamp, err := workspace.Lstamp(l.Abs(file))
	if _, layered := l.Layer()[file]; layered || err != nil {
		return parse(l.text(file))
	}
	key := rootedFile{l.Workspace.Root, file}
	m.mutex.Lock()
	entry, known := m.entries[key]
	m.mutex.Unlock()
	if known && entry.stamp == stamp {
		return entry.value
	}
	text := l.text(file)
	value := parse(text)
	// An empty text may be this session's refusal, and a link's stamp says nothing of its target.
	if text == "" || !stamp.SettledAt(now) || l.linkTarget(file) != "" {
		return value
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.entries == nil || len(m.entries) >= maxMemoEntries {
		m.entries = map[rootedFile]memoEntry[T]{}
	}
	m.entries[key] = memoEntry[T]{stamp, value}
	return value
}
