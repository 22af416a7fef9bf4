// Package scratch keeps the folders that servers may write, and the warm
// templates that they start from.
package scratch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A Store is one engine's folder. It is safe for concurrent use.
type Store struct {
	path     string
	cacheDir string
	next     atomic.Int64
	// isMakingTemplate is set while a repository's template is made.
	isMakingTemplate atomic.Bool

	mu sync.Mutex
	// claim is held open, and locked, for as long as the engine lives.
	claim     *os.File
	templates map[Key]template
	// unpacked are the repositories' templates that are in use.
	unpacked map[string]*unpacked
}

// Open makes an engine's folder in base, after removing any that a killed host
// left there. cacheDir may be empty.
func Open(base, cacheDir string) (*Store, error) {
	s := &Store{cacheDir: cacheDir, templates: map[Key]template{}, unpacked: map[string]*unpacked{}}
	if err := s.makeFolder(cmp.Or(base, os.TempDir())); err != nil {
		return nil, fmt.Errorf("no scratch folder can be made (%w); set fleet.scratch_dir to a writable folder", err)
	}
	s.tidyShelf(maxShelfBytes)
	return s, nil
}

func (s *Store) makeFolder(base string) error {
	base, err := filepath.Abs(base)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(base, 0o700); err != nil {
		return err
	}
	base, err = filepath.EvalSymlinks(base)
	if err != nil {
		return err
	}
	removeOrphans(base)
	for {
		s.path, err = os.MkdirTemp(base, workspace.ScratchPrefix)
		if err != nil {
			return err
		}
		// Until it is claimed, a new folder looks like an orphan to another engine.
		s.claim, err = claim(s.path)
		if !errors.Is(err, errClaimed) {
			return err
		}
	}
}

// errClaimed reports a folder that another engine holds, or has just removed.
var errClaimed = errors.New("claimed by another engine")

// restore makes and claims the engine's folder again, if a cleaner of temporary files has
// removed it. The path stays, since servers' settings have been made from it.
func (s *Store) restore() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if isClaimOf(s.claim, s.path) {
		return nil
	}
	if err := os.MkdirAll(s.path, 0o700); err != nil {
		return err
	}
	renewed, err := claim(s.path)
	if err != nil {
		return err
	}
	if !isClaimOf(renewed, s.path) {
		_ = renewed.Close()
		return fmt.Errorf("%s now belongs to another user", s.path)
	}
	_ = s.claim.Close()
	s.claim = renewed
	return nil
}

func (s *Store) newPath() string { return filepath.Join(s.path, strconv.FormatInt(s.next.Add(1), 10)) }

// Close removes the folder and all in it.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := removeAll(s.path)
	if s.claim != nil {
		// On Windows, the claim is in the way of that.
		_ = s.claim.Close()
		if err != nil {
			err = removeAll(s.path)
		}
	}
	return err
}

// A Dir is the scratch of one server in one session. It outlives the server's
// processes, and only one of them uses it at a time.
type Dir struct {
	store  *Store
	parent string
	made   bool
	key    Key
	// template is fixed when the folder is made: an overlay's lower layer must
	// not change under its upper one.
	template string
	// hasGeneralTemplate says that there was one for all repositories then.
	hasGeneralTemplate bool

	// repository may be nil. release, if set, lets go of its template.
	repository *Repository
	release    func()
	// series is that of the repository's templates, until the scratch has claimed the making of one.
	series atomic.Pointer[series]
}

// NewDir names a scratch, but does not make it.
func (s *Store) NewDir() *Dir { return &Dir{store: s, parent: s.newPath()} }

// Path is the folder that the server sees.
func (d *Dir) Path() string { return filepath.Join(d.parent, "home") }

// Parent holds the scratch, and what is kept beside it.
func (d *Dir) Parent() string { return d.parent }

// Reserve makes sure that the scratch has a place on a disk with free space. It is for a
// caller that makes the folders itself.
func (d *Dir) Reserve() error {
	if err := d.CheckSpace(); err != nil {
		return err
	}
	if err := d.store.restore(); err != nil {
		return fmt.Errorf("the scratch was removed, and cannot be made again (%w); choose another fleet.scratch_dir", err)
	}
	return nil
}

// Prepare makes the scratch ready for a start, and returns the template to lay
// under it, if any. With flat set, it copies the template in instead, so that
// the scratch is whole and can itself be frozen.
func (d *Dir) Prepare(key Key, flat bool) (template string, err error) {
	if err := d.Reserve(); err != nil {
		return "", err
	}
	if !d.made || d.Missing() != "" {
		d.chooseTemplate(key, flat)
		// A copy that failed half-way would be in the way of the next.
		err = cmp.Or(removeAll(d.parent), os.MkdirAll(d.Path(), 0o700))
		if flat && err == nil && d.template != "" {
			err = os.CopyFS(d.Path(), os.DirFS(d.template))
			d.template = ""
		}
		d.made = err == nil
	}
	tmp := filepath.Join(d.Path(), "tmp")
	if err := cmp.Or(err, removeAll(tmp), os.Mkdir(tmp, 0o700)); err != nil {
		return "", fmt.Errorf("the scratch cannot be prepared (%w); free space in fleet.scratch_dir", err)
	}
	return d.template, nil
}

// Seal makes a folder in the scratch that a server cannot enter, unless the scratch or its template
// has one of that name. It comes after [Dir.Prepare].
func (d *Dir) Seal(name string) error {
	if d.template != "" && !isGone(filepath.Join(d.template, name)) {
		return nil
	}
	// A server has written here, and may have left a link.
	root, err := os.OpenRoot(d.Path())
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	const notSearchable = 0o600
	err = cmp.Or(root.MkdirAll(filepath.Dir(name), 0o700), root.Mkdir(name, notSearchable))
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// EntryBytes is what a file or folder costs a disk, however small it is.
const EntryBytes = 4096

// Exceeds reports whether the scratch, with what is kept beside it, holds more than limit bytes.
func (d *Dir) Exceeds(limit int64) bool { return Exceeds(d.parent, limit) }

// Exceeds reports whether a folder holds more than limit bytes.
func Exceeds(dir string, limit int64) bool {
	count := func(_ string, e fs.DirEntry, err error) error {
		// A device is an overlay's note that a file below it was removed.
		if err != nil || e.Type()&fs.ModeCharDevice != 0 {
			return nil
		}
		if info, err := e.Info(); err == nil {
			limit -= max(info.Size(), EntryBytes)
		}
		if limit < 0 {
			return fs.SkipAll
		}
		return nil
	}
	_ = filepath.WalkDir(dir, count)
	return limit < 0
}

// Remove wipes the scratch. It can be prepared again.
func (d *Dir) Remove() error {
	d.made = false
	d.releaseTemplate()
	return removeAll(d.parent)
}

// removeAll also removes folders that a server, or an overlay mount, has left
// without permissions.
func removeAll(path string) error {
	if os.RemoveAll(path) == nil {
		return nil
	}
	_ = filepath.WalkDir(path, func(name string, e fs.DirEntry, err error) error {
		if err == nil && e.IsDir() {
			_ = os.Chmod(name, 0o700)
		}
		return nil
	})
	return os.RemoveAll(path)
}
