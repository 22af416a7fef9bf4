package scratch

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/git"
)

// This file keeps the repositories' templates. Nobody asked for them, so they look after themselves:
// one is made only where it saves work, is unpacked only while it is in use, and expires.

const (
	// worthKeeping is the least that a server must have cached for a template to be made.
	worthKeeping = 4 << 20
	// A template is made anew after renewAfter, for the dependencies that have changed by then.
	renewAfter  = 7 * 24 * time.Hour
	expireAfter = 30 * 24 * time.Hour
	// maxShelfBytes bounds the archives of all repositories together.
	maxShelfBytes = 2 << 30

	gitWait = 10 * time.Second
)

// A shelved template is an archive in the cache.
type shelved struct {
	series series
	commit git.ID
	path   string
	made   time.Time
	size   int64
}

// shelf lists the repositories' templates, the newest first.
func (s *Store) shelf() (all []shelved) {
	if s.cacheDir == "" {
		return nil
	}
	entries, _ := os.ReadDir(s.cacheDir)
	for _, entry := range entries {
		name, isArchive := strings.CutSuffix(entry.Name(), archiveSuffix)
		end := strings.LastIndex(name, separator) + len(separator)
		commit := git.ID(name[end:])
		if !isArchive || end == 0 || !commit.IsValid() {
			continue
		}
		if info, err := entry.Info(); err == nil {
			path := filepath.Join(s.cacheDir, entry.Name())
			all = append(all, shelved{series(name[:end]), commit, path, info.ModTime(), info.Size()})
		}
	}
	slices.SortFunc(all, func(a, b shelved) int { return b.made.Compare(a.made) })
	return all
}

func (s *Store) newest(wanted series) (shelved, bool) {
	for _, t := range s.shelf() {
		if t.series == wanted {
			return t, true
		}
	}
	return shelved{}, false
}

// tidyShelf removes the templates that were replaced or have expired, and the oldest beyond a size.
func (s *Store) tidyShelf(room int64) {
	hasNewer := map[series]bool{}
	for _, t := range s.shelf() {
		if hasNewer[t.series] || time.Since(t.made) > expireAfter || t.size > room {
			_ = os.Remove(t.path) // the next engine tries again
		} else {
			room -= t.size
		}
		hasNewer[t.series] = true
	}
}

// SetRepository comes before [Dir.Prepare]. It has the scratch start from a repository's template, or
// if it is flat, become that. r may be nil.
func (d *Dir) SetRepository(r *Repository) { d.repository = r }

// chooseTemplate prefers the repository's template to the general one.
func (d *Dir) chooseTemplate(key Key, flat bool) {
	s := d.store
	d.releaseTemplate()
	d.key = key
	d.template = s.template(key)
	d.hasGeneralTemplate = d.template != ""
	if d.repository == nil || s.cacheDir == "" {
		return
	}
	own := s.seriesOf(key, d.repository)
	if flat {
		d.key = own.at(d.repository.commit)
		return
	}
	d.series.Store(&own)
	t, exists := s.newest(own)
	if !exists {
		return
	}
	var folder string
	if d.repository.has(t.commit) {
		folder, d.release = s.hold(own.at(t.commit))
	}
	if folder == "" {
		_ = os.Remove(t.path) // so that a sound one is made
		return
	}
	d.template = folder
}

func (d *Dir) releaseTemplate() {
	if d.release != nil {
		d.release()
		d.release = nil
	}
}

// An unpacked template lies under the scratches of its users. The store's lock guards their count.
type unpacked struct {
	users int

	mu     sync.Mutex
	folder string
}

// hold returns the folder of a template, or "". The last to release it removes it.
func (s *Store) hold(key Key) (folder string, release func()) {
	id := fmt.Sprint(key.name, s.stamp(key))
	s.mu.Lock()
	if s.unpacked[id] == nil {
		s.unpacked[id] = new(unpacked)
	}
	u := s.unpacked[id]
	u.users++
	s.mu.Unlock()

	u.mu.Lock()
	defer u.mu.Unlock()
	if u.folder == "" || isGone(u.folder) {
		u.folder = s.unpack(key)
	}
	return u.folder, func() {
		s.mu.Lock()
		u.users--
		isLast := u.users == 0
		if isLast {
			delete(s.unpacked, id)
		}
		s.mu.Unlock()
		if isLast {
			_ = removeAll(u.folder) // what is left goes with the engine's folder
		}
	}
}

// ClaimTemplate reports whether the caller is to make a template for the scratch's repository. If so,
// it must call done afterwards. An engine makes one at a time, and tries once for each scratch.
// It may be called while a server uses the scratch.
func (d *Dir) ClaimTemplate() (done func(), isClaimed bool) {
	s := d.store
	own := d.series.Load()
	if own == nil {
		return nil, false
	}
	t, exists := s.newest(*own)
	isFresh := exists && time.Since(t.made) < renewAfter
	if isFresh || !d.Exceeds(worthKeeping) {
		return nil, false
	}
	wasBusy := s.isMakingTemplate.Swap(true)
	if wasBusy {
		return nil, false
	}
	d.series.Store(nil)
	return func() { s.isMakingTemplate.Store(false) }, true
}

// shelve stores a frozen folder as a repository's template, and removes the folder.
func (s *Store) shelve(key Key, frozen string) error {
	defer func() { _ = removeAll(frozen) }()
	defer s.tidyShelf(maxShelfBytes)
	return s.pack(key, frozen)
}
