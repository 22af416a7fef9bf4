package scratch

import (
	"archive/zip"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file freezes a warm scratch into a template, and keeps that in the cache as an archive.

// A template is a frozen scratch.
type template struct {
	// folder returns its path, or "" if there is none.
	folder func() string
	// archive is the state of the cache's file when the template was taken from
	// it, or put in it.
	archive workspace.Stamp
}

// template returns the folder of a template, or "". It unpacks one from the cache
// the first time, after another engine has put a new one there, and if its own copy
// has been removed.
func (s *Store) template(key Key) string {
	if folder := s.lastTemplate(key); !isGone(folder) {
		return folder
	}
	s.mu.Lock()
	delete(s.templates, key)
	s.mu.Unlock()
	return s.lastTemplate(key)
}

func (s *Store) lastTemplate(key Key) string {
	s.mu.Lock()
	t := s.templates[key]
	if stamp := s.stamp(key); t.folder == nil || t.archive != stamp {
		earlier := t.folder
		t = template{archive: stamp, folder: sync.OnceValue(func() string {
			if folder := s.unpack(key); folder != "" || earlier == nil {
				return folder
			}
			return earlier()
		})}
		s.templates[key] = t
	}
	s.mu.Unlock()
	return t.folder()
}

func (s *Store) stamp(key Key) (stamp workspace.Stamp) {
	if s.cacheDir != "" {
		stamp, _ = workspace.Lstamp(s.archive(key)) // none is a state too
	}
	return stamp
}

// Freeze turns a flat scratch, which no process uses any more, into the
// template for scratches that are made from now on. An earlier template stays
// until the engine closes, since it may lie under other scratches.
func (d *Dir) Freeze() error {
	s, key := d.store, d.key
	frozen := s.newPath()
	d.made = false
	var err error
	for _, name := range append(lang.CheckoutBound(), "tmp") {
		err = cmp.Or(err, removeAll(filepath.Join(d.Path(), name)))
	}
	err = cmp.Or(err, os.Rename(d.cachedFolder(), frozen))
	if err == nil {
		err = prune(frozen)
	}
	if err != nil {
		return fmt.Errorf("the template cannot be frozen (%w); free space in fleet.scratch_dir", err)
	}
	if d.repository != nil {
		return s.shelve(key, frozen)
	}
	err = s.pack(key, frozen)
	s.mu.Lock()
	s.templates[key] = template{func() string { return frozen }, s.stamp(key)}
	s.mu.Unlock()
	if err != nil {
		return fmt.Errorf("the template is in use, but cannot be kept (%w); set fleet.cache_dir to a writable folder", err)
	}
	return nil
}

// prune leaves only folders and regular files, which can be copied safely, and
// opens to their owner those that a server has closed, as Go's module cache does.
func prune(dir string) error {
	return filepath.WalkDir(dir, func(path string, e fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case e.IsDir():
			return os.Chmod(path, 0o700)
		case !e.Type().IsRegular():
			return os.Remove(path)
		}
		info, err := e.Info()
		if err == nil && info.Mode()&0o400 == 0 {
			return os.Chmod(path, 0o600)
		}
		return err
	})
}

const archiveSuffix = ".template.zip"

func (s *Store) archive(key Key) string { return filepath.Join(s.cacheDir, key.name+archiveSuffix) }

// unpack copies a template out of the cache, where another engine may replace
// it. One that is for another program, or fails its checksums, is ignored.
func (s *Store) unpack(key Key) string {
	if s.cacheDir == "" {
		return ""
	}
	archive, err := zip.OpenReader(s.archive(key))
	if err != nil {
		return ""
	}
	defer func() { _ = archive.Close() }()
	path := s.newPath()
	label := key.label
	if !strings.HasPrefix(archive.Comment, label) {
		label = key.firstLabel
	}
	if !strings.HasPrefix(archive.Comment, label) || os.CopyFS(path, archive) != nil || archive.Comment != comment(label, path) {
		_ = removeAll(path)
		return ""
	}
	return path
}

// comment is the label and a digest of the names in dir, which the checksums of
// an archive do not cover.
func comment(label, dir string) string {
	hash := sha256.New()
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, e fs.DirEntry, err error) error {
		_, _ = fmt.Fprintf(hash, "%q %t\n", name, err == nil && e.IsDir())
		return nil
	})
	return fmt.Sprintf("%s %x", label, hash.Sum(nil))
}

// abandonedAfter is the age at which a partial archive is taken for the remains
// of a killed host.
const abandonedAfter = time.Hour

func (s *Store) pack(key Key, dir string) error {
	if s.cacheDir == "" {
		return nil
	}
	if err := os.MkdirAll(s.cacheDir, 0o700); err != nil {
		return err
	}
	const partial = "template-*.partial"
	names, _ := fs.Glob(os.DirFS(s.cacheDir), partial)
	for _, name := range names {
		if info, err := os.Stat(filepath.Join(s.cacheDir, name)); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(s.cacheDir, name))
		}
	}
	file, err := os.CreateTemp(s.cacheDir, partial)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(file.Name()) }()
	w := zip.NewWriter(file)
	if err := errors.Join(w.SetComment(comment(key.label, dir)), w.AddFS(os.DirFS(dir)), w.Close(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), s.archive(key))
}
