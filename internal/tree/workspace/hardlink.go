package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file decides which files may be read though they have other names.
//
// Secrets are known by path, and a file does not say what its other paths are. So a hard link is
// refused. But package managers install by linking to a store of their own. An installed file is
// therefore held against all the secrets that can be found, and is read if it is none of them.

// checkHardLink returns nil if a file with other names may be read.
func (w *Workspace) checkHardLink(path string, info fs.FileInfo) error {
	if slices.ContainsFunc(w.policy.AllowHardlinks, func(glob string) bool { return doublestar.MatchUnvalidated(glob, path) }) {
		return nil
	}
	isInstalled := w.user != nil || w.policy.IsInstalled != nil && w.policy.IsInstalled(w.Root, path)
	if !isInstalled || isPrivate(w.Abs(path), info) {
		const text = "%q has other hard links, which may be outside the workspace; copy it, or have the operator list it in allow_hardlinks"
		return fail.New(messages.CodeDenied, text, path)
	}
	isSecret, err := w.isSecretsOtherName(info)
	if err != nil {
		const text = "%q has other hard links, and the search for a secret among them failed (%.300w); " +
			"the operator can list it in allow_hardlinks"
		return fail.New(messages.CodeDenied, text, path, err)
	}
	if isSecret {
		return fail.New(messages.CodeDenied, "%q is a hard link to a secret or protected file; ask about another file", path)
	}
	return nil
}

// isPrivate reports whether a file is closed to other users though its folder is open to them. A
// package manager makes both alike, so the file comes from elsewhere.
func isPrivate(abs string, info fs.FileInfo) bool {
	const othersRead = 0o044
	folder, err := os.Stat(filepath.Dir(abs))
	return err != nil || info.Mode()&othersRead == 0 && folder.Mode()&othersRead != 0
}

// isSecretsOtherName looks among the secrets of the session's root and, for a library, among its own.
func (w *Workspace) isSecretsOtherName(info fs.FileInfo) (bool, error) {
	if w.user == nil {
		return w.secrets.has(w.Root, info, w.searchOwn)
	}
	isSecret, err := w.user.isSecretsOtherName(info)
	if isSecret || err != nil {
		return isSecret, err
	}
	return w.user.secrets.has(w.Root, info, func(s *secretSearch) error { return s.below(w.Root) })
}

// searchOwn finds the protected files, the root's secrets, and those that tools keep in the home folder.
func (w *Workspace) searchOwn(s *secretSearch) error {
	for _, path := range w.Protected {
		if err := s.addAll(path, true); err != nil {
			return err
		}
	}
	for _, path := range homeSecrets() {
		if err := s.addAll(path, false); err != nil {
			return err
		}
	}
	return s.below(w.Root)
}

func homeSecrets() (paths []string) {
	home, err := os.UserHomeDir()
	if err != nil {
		return nil
	}
	for _, dir := range []string{"", ".cargo/"} {
		entries, _ := os.ReadDir(filepath.Join(home, dir)) // it need not exist
		for _, e := range entries {
			if IsSecretEntry(dir, e.Name()) {
				paths = append(paths, filepath.Join(home, dir, e.Name()))
			}
		}
	}
	return paths
}

// A secretSearch gathers the secret files that have other names.
type secretSearch struct {
	began time.Time
	found []fs.FileInfo
	// room is the number of entries that it may still look at.
	room int
	// err is why it failed, at failedAt.
	err      error
	failedAt time.Time
}

var errTooManyEntries = errors.New("there are more files and folders than max_workspace_entries")

// walk passes over a folder that is gone. It passes over one that is closed too, unless mustRead is set.
func (s *secretSearch) walk(top string, mustRead bool, visit func(abs string, e fs.DirEntry) error) error {
	return filepath.WalkDir(top, func(abs string, e fs.DirEntry, err error) error {
		s.room--
		switch {
		case s.room < 0:
			return errTooManyEntries
		case err == nil:
			return visit(abs, e)
		case isMissing(err) || errors.Is(err, fs.ErrPermission) && !mustRead:
			return nil
		}
		return err
	})
}

// below finds the secrets in a folder, at any depth.
func (s *secretSearch) below(root string) error {
	return s.walk(root, false, func(abs string, e fs.DirEntry) error {
		if abs == root || !IsSecretEntry(filepath.ToSlash(abs[len(root):len(abs)-len(e.Name())]), e.Name()) {
			return nil
		}
		if err := s.addAll(abs, false); err != nil || !e.IsDir() {
			return err
		}
		return fs.SkipDir
	})
}

// addAll takes the file that a path leads to, or all that lie below it.
func (s *secretSearch) addAll(path string, mustRead bool) error {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return nil // it leads nowhere
	}
	return s.walk(target, mustRead, func(abs string, _ fs.DirEntry) error {
		// Windows counts the names only of an open file, so there every file is kept.
		if info, err := os.Stat(abs); err == nil && info.Mode().IsRegular() && HasOtherNames(nil, info) {
			s.found = append(s.found, info)
		}
		return nil
	})
}

// linkedSecrets keeps the last search of each folder, since one result may name many files.
type linkedSecrets struct {
	maxEntries int
	mu         sync.Mutex
	byFolder   map[string]*secretSearch
}

// searchLife bounds how long a move of a whole folder, which changes none of its files, can go unnoticed.
const searchLife = time.Minute

// has reports whether a file is among a folder's secrets. To give a file another name changes its
// stamp, so a search holds for every file that was last changed before it. A failure lets no file
// through, so it holds for all.
func (l *linkedSecrets) has(folder string, info fs.FileInfo, search func(*secretSearch) error) (bool, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.byFolder[folder]
	if s != nil && s.err != nil && time.Since(s.failedAt) <= searchLife {
		return false, s.err
	}
	if s == nil || s.err != nil || !StampOf(info).SettledAt(s.began) || time.Since(s.began) > searchLife {
		s = &secretSearch{began: time.Now(), room: l.maxEntries}
		if l.byFolder == nil {
			l.byFolder = map[string]*secretSearch{}
		}
		l.byFolder[folder] = s
		s.err = search(s)
		if s.err != nil {
			s.failedAt = time.Now()
			return false, s.err
		}
	}
	return slices.ContainsFunc(s.found, func(secret fs.FileInfo) bool { return os.SameFile(secret, info) }), nil
}
