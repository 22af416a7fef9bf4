// Package workspace decides which paths of a root may be read, and reads them.
//
// A path that this package returns is relative to the root, has forward
// slashes, and passes through no symbolic link.
package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"weak"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// A Policy is what a session may read in a root.
type Policy struct {
	// Protected are files and folders, absolute or relative to the root.
	Protected      []string
	AllowHardlinks []string
	MaxFileBytes   int
	// IsInstalled tells a file that a package manager has put in a root. It may be nil.
	IsInstalled func(root, path string) bool
	// MaxEntries bounds a search for the secrets that such a file may be a link to.
	MaxEntries int
}

// A Workspace is a root and its policy. It holds no descriptor, so that an
// idle session costs none, and is safe for concurrent use.
type Workspace struct {
	// Root is absolute and free of symbolic links.
	Root string
	// Protected are the policy's paths, made absolute and free of links.
	Protected []string
	policy    Policy
	// last is the file most recently read, for as long as a server has it open.
	last atomic.Pointer[weak.Pointer[File]]
	// user is set for a library: it is the workspace that reads it.
	user    *Workspace
	secrets linkedSecrets
}

// Open checks that dir is a folder that may serve as a root.
func Open(dir string, policy Policy) (*Workspace, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = realPath(root)
	}
	if err != nil || dir == "" {
		return nil, fail.New(messages.CodeInvalidArgument, "the root %q cannot be found; give an existing folder", dir)
	}
	if info, err := os.Stat(root); err != nil || !info.IsDir() || filepath.Dir(root) == root {
		return nil, fail.New(messages.CodeInvalidArgument, "%q cannot be a root; give the folder of a project", dir)
	}
	w := &Workspace{Root: root, policy: policy, secrets: linkedSecrets{maxEntries: policy.MaxEntries}}
	for _, written := range policy.Protected {
		protected, err := follow(w.Abs(written))
		if err != nil || written == "" || strings.Contains(written, "*") {
			return nil, fail.New(messages.CodeInvalidArgument, "the protected path %q is not usable; name a file or folder, not a glob", written)
		}
		if Within(protected, root) {
			return nil, fail.New(messages.CodeDenied, "the root %q lies in the protected path %q; choose another root", dir, written)
		}
		if !slices.Contains(w.Protected, protected) {
			w.Protected = append(w.Protected, protected)
		}
	}
	return w, nil
}

// Within reports whether the clean, absolute path is dir or lies below it.
func Within(dir, path string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	if onWindows && len(path) >= len(dir) {
		rest = path[len(dir):]
		ok = strings.EqualFold(path[:len(dir)], dir)
	}
	return ok && (rest == "" || os.IsPathSeparator(rest[0]) || os.IsPathSeparator(dir[len(dir)-1]))
}

// Abs makes a path absolute and clean.
func (w *Workspace) Abs(path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(w.Root, path)
}

// Rel is the inverse of [Workspace.Abs], for a path inside the root.
func (w *Workspace) Rel(abs string) (string, bool) {
	if !Within(w.Root, abs) {
		return "", false
	}
	return path.Clean("./" + filepath.ToSlash(abs[len(w.Root):])), true
}

// maxPathBytes is Linux's own bound. It also bounds [follow], which is quadratic
// in a path that a server may have made up.
const maxPathBytes = 4096

// Target is the absolute path that a caller's path leads to. It need not exist,
// and may be outside the root.
func (w *Workspace) Target(path string) (string, error) {
	if path == "" || strings.Contains(path, "\x00") {
		return "", fail.New(messages.CodeInvalidArgument, "path is %q; give a file's path, relative to the workspace root", path)
	}
	if len(path) > maxPathBytes {
		return "", fail.New(messages.CodeInvalidArgument, "path %.200q is longer than %d bytes; give a file in the workspace", path, maxPathBytes)
	}
	if !isPlainName(w.Abs(path)) {
		const text = "path %.200q names a device or a stream, or ends in a dot or a space; give an ordinary file"
		return "", fail.New(messages.CodeDenied, text, path)
	}
	if !strings.EqualFold(filepath.VolumeName(w.Abs(path)), filepath.VolumeName(w.Root)) && strings.HasPrefix(w.Abs(path), `\\`) {
		return w.Abs(path), nil // even a look at another machine's share signs in to it
	}
	target, err := follow(w.Abs(path))
	if err != nil && !Within(w.Root, w.Abs(path)) {
		// Why it fails would tell of files outside the root.
		return w.Abs(path), nil
	}
	if err != nil {
		return "", fail.New(messages.CodeInvalidArgument, "path %.200q cannot be followed (%w); give a file in the workspace", path, cause(err))
	}
	return target, nil
}

// Resolve follows a caller's path, and refuses it if it leaves the root or is
// protected. It need not exist.
func (w *Workspace) Resolve(path string) (string, error) {
	target, err := w.Target(path)
	if err != nil {
		return "", err
	}
	rel, inside := w.Rel(target)
	if !inside {
		return "", fail.New(messages.CodeDenied, "path %q is outside the workspace; give a file under %s", path, w.Root)
	}
	if w.Protects(target) || w.Protects(w.Abs(path)) {
		return "", fail.New(messages.CodeDenied, "path %q is protected; ask about another file", path)
	}
	return rel, nil
}

// Protects reports whether an absolute path is a secret or protected.
func (w *Workspace) Protects(abs string) bool {
	rel, inside := w.Rel(abs)
	return inside && IsSecret(rel) || slices.ContainsFunc(w.Protected, func(p string) bool {
		// Some file systems ignore letter case.
		return len(abs) >= len(p) && strings.EqualFold(abs[:len(p)], p) && Within(abs[:len(p)], abs)
	})
}

// IsWorktree tells a linked worktree from a submodule, whose .git is a file
// too but whose code belongs to the project.
func IsWorktree(dir string) bool {
	link, _ := ReadSmall(filepath.Join(dir, ".git"))
	return path.Base(path.Dir(filepath.ToSlash(strings.TrimSpace(string(link))))) == "worktrees"
}

// follow resolves the links in as much of a path as exists.
func follow(abs string) (string, error) {
	target, err := realPath(abs)
	if !isMissing(err) || abs == filepath.Dir(abs) {
		return target, err
	}
	parent, err := follow(filepath.Dir(abs))
	return filepath.Join(parent, filepath.Base(abs)), err
}

func isMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// cause drops the path from an error whose message names it already.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
