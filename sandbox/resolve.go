//go:build linux && (amd64 || arm64)

package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// This file follows a path's symbolic links on the host, and records the way. The sandbox mounts the
// target, and rebuilds the way so that the path still works as it was written.

// A place is where a path leads, and what it takes to get there.
type place struct {
	// path has no symbolic link in it.
	path     string
	isFolder bool
	// route is what must also exist for the original path to lead here.
	route []waypoint
}

// A waypoint is a symbolic link, or without a target a folder that ".." leaves.
type waypoint struct{ path, target string }

// A resolver follows paths as the kernel does. It remembers what it saw, since
// the paths of one start share most of their folders.
type resolver map[string]entry

type entry struct {
	isFolder bool
	target   string
	err      error
}

func (r resolver) look(path string) entry {
	e, ok := r[path]
	if ok {
		return e
	}
	info, err := os.Lstat(path)
	switch {
	case err != nil:
		e.err = err
	case info.Mode()&fs.ModeSymlink != 0:
		e.target, e.err = os.Readlink(path)
	default:
		e.isFolder = info.IsDir()
	}
	r[path] = e
	return e
}

// resolve returns, with an error, the path as far as it could be followed and
// then as written.
func (r resolver) resolve(path string) (place, error) {
	const maxLinks = 40
	at := place{path: "/", isFolder: true}
	rest := path
	links := 0
	for rest != "" {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		switch name {
		case "", ".":
			continue
		case "..":
			if !at.isFolder {
				return at, &fs.PathError{Op: "resolve", Path: path, Err: syscall.ENOTDIR}
			}
			at.route = append(at.route, waypoint{path: at.path})
			at.path = filepath.Dir(at.path)
			continue
		}
		next := filepath.Join(at.path, name)
		e := r.look(next)
		if e.err != nil {
			return place{path: filepath.Join(next, rest)}, e.err
		}
		if e.target == "" {
			at.path, at.isFolder = next, e.isFolder
			continue
		}
		links++
		if links > maxLinks {
			return place{path: filepath.Join(next, rest)}, &fs.PathError{Op: "resolve", Path: path, Err: syscall.ELOOP}
		}
		at.route = append(at.route, waypoint{next, e.target})
		if filepath.IsAbs(e.target) {
			at.path = "/"
		}
		rest = e.target + "/" + rest
	}
	return at, nil
}

// within reports whether a clean path is folder or lies below it.
func within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, folder)
	return ok && (rest == "" || rest[0] == '/' || folder == "/")
}
