package scratch

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// This file watches the scratch's disk. A program that cannot write there may blame the code
// that it was checking, or say nothing, and each has its own words for that.

// A program that meets a full disk soon removes its temporary files. So the disk counts as
// full a little early, and is looked at more often than a program can use up the rest.
const (
	minFreeBytes = 16 << 20
	minFreeFiles = 64
	lookGap      = 10 * time.Millisecond
)

// CheckSpace fails if the scratch's disk is full.
func (d *Dir) CheckSpace() error {
	base := filepath.Dir(d.store.path)
	if !isFull(base) {
		return nil
	}
	return fmt.Errorf("the scratch's disk is full; free space in %s, or choose another fleet.scratch_dir", base)
}

// Missing returns the path of the scratch, or of its template, if that has been removed.
func (d *Dir) Missing() string {
	for _, path := range []string{d.Path(), d.template} {
		if isGone(path) {
			return path
		}
	}
	return ""
}

// isGone is false for "", which names nothing.
func isGone(path string) bool {
	if path == "" {
		return false
	}
	_, err := os.Lstat(path)
	return os.IsNotExist(err)
}

// A Watch follows a scratch while a program works on an answer.
type Watch struct {
	dir *Dir

	mu      sync.Mutex
	timer   *time.Timer
	stopped bool
	full    error
}

// Watch starts a watch, which the caller must stop.
func (d *Dir) Watch() *Watch {
	w := &Watch{dir: d}
	w.look()
	return w
}

func (w *Watch) look() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopped {
		return
	}
	w.full = cmp.Or(w.full, w.dir.CheckSpace())
	w.timer = time.AfterFunc(lookGap, w.look)
}

// Stop ends the watch.
func (w *Watch) Stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.stopped = true
	w.timer.Stop()
}

// Full fails if the disk has been full since the watch began.
func (w *Watch) Full() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return cmp.Or(w.full, w.dir.CheckSpace())
}

// Err says why the program's answer cannot be trusted, or is nil. After an error, what the
// program has cached cannot be trusted either.
func (w *Watch) Err() error {
	if err := w.Full(); err != nil {
		return err
	}
	if path := w.dir.Missing(); path != "" {
		return fmt.Errorf("the scratch %s was removed while it was in use", path)
	}
	return nil
}
