//go:build linux && (amd64 || arm64)

package sandbox

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
)

// This file plans the file system that a program sees in the [Namespaces] backend. It starts empty.
// Each wanted path gets a mount, and each mount gets the folders and links that lead to it.

// maskedInProc describe the host's kernel, and user 0 can read them without any capability.
var maskedInProc = []string{
	"/proc/cmdline", "/proc/bootconfig", "/proc/keys", "/proc/kallsyms", "/proc/timer_list", "/proc/sched_debug",
	"/proc/kpageflags", "/proc/kpagecount", "/proc/kpagecgroup", "/proc/slabinfo", "/proc/vmallocinfo",
}

var fixedWaypoints = []waypoint{
	{"/dev/fd", "/proc/self/fd"},
	{"/dev/stdin", "/proc/self/fd/0"},
	{"/dev/stdout", "/proc/self/fd/1"},
	{"/dev/stderr", "/proc/self/fd/2"},
	{path: "/tmp"},
}

// A layout turns a view into the nodes and mounts of a new root.
type layout struct {
	nodes  []confine.Node
	mounts []confine.Mount
	// created has the path of each node, and mounted the index of each mount.
	created map[string]bool
	mounted map[string]int
}

// A wish is a mount that is wanted at a place. The mount has no path yet.
type wish struct {
	place
	mount confine.Mount
}

// wishesOf lists the mounts that a view needs, in the order in which they are to be made.
func wishesOf(v *view, scratch confine.Mount) []wish {
	wishes := []wish{{v.scratch, scratch}}
	want := func(p place, kind confine.MountKind) { wishes = append(wishes, wish{p, confine.Mount{Kind: kind}}) }
	want(place{path: "/proc", isFolder: true}, confine.MountProc)
	for _, o := range v.overlays {
		wishes = append(wishes, wish(o))
	}
	for _, p := range v.readable {
		// An overlay shows what is in it. Only the way there is still needed.
		if i := slices.IndexFunc(v.overlays, func(o overlay) bool { return within(p.path, o.path) }); i >= 0 {
			p.path = v.overlays[i].path
		}
		want(p, confine.MountReadOnly)
	}
	for _, path := range devices {
		want(place{path: path}, confine.MountDevice)
	}
	for _, path := range maskedInProc {
		want(place{path: path}, confine.MountMask)
	}
	for _, s := range v.secrets {
		want(place{path: s.Path}, confine.MountMask)
	}
	// Folders sort before their contents. At one path, the first wish above wins.
	slices.SortStableFunc(wishes, func(a, b wish) int { return cmp.Compare(a.path, b.path) })
	return wishes
}

func newLayout(v *view, scratch confine.Mount) *layout {
	wishes := wishesOf(v, scratch)
	l := &layout{created: map[string]bool{"/": true}, mounted: map[string]int{}}
	l.create(confine.Node{Kind: confine.NodeFile, Path: confine.EmptyFile})
	l.create(confine.Node{Kind: confine.NodeFolder, Path: confine.EmptyFolder})
	for _, w := range wishes {
		l.mount(w.place, w.mount)
	}
	for _, w := range wishes {
		l.lay(w.route)
	}
	l.lay(fixedWaypoints)
	return l
}

// enclosing returns the innermost mount at or above path, or nil.
func (l *layout) enclosing(path string) *confine.Mount {
	for ; path != ""; path = path[:strings.LastIndexByte(path, '/')] {
		if i, ok := l.mounted[path]; ok {
			return &l.mounts[i]
		}
	}
	return nil
}

// mount plans a mount, unless an earlier one has taken the place or makes it needless.
func (l *layout) mount(p place, m confine.Mount) {
	kind := m.Kind
	outer := l.enclosing(p.path)
	if outer != nil {
		isTaken := outer.Path == p.path
		isNeedless := outer.Kind == kind && kind != confine.MountOverlay
		if isTaken || isNeedless {
			return
		}
	}
	m.Path = p.path
	switch {
	case kind == confine.MountMask && outer == nil:
		return // It is not in the new root to begin with.
	case kind == confine.MountMask:
		m.Cover = confine.EmptyFolder
	case p.isFolder:
		l.provide(confine.Node{Kind: confine.NodeFolder, Path: p.path})
	default:
		l.provide(confine.Node{Kind: confine.NodeFile, Path: p.path})
	}
	l.mounted[p.path] = len(l.mounts)
	l.mounts = append(l.mounts, m)
}

// lay provides the links and folders of a route.
func (l *layout) lay(route []waypoint) {
	for _, w := range route {
		n := confine.Node{Kind: confine.NodeLink, Path: w.path, Target: w.target}
		if w.target == "" {
			n.Kind = confine.NodeFolder
		}
		l.provide(n)
	}
}

// provide makes sure that n will be found at its path.
func (l *layout) provide(n confine.Node) {
	outer := l.enclosing(n.Path)
	switch {
	case outer == nil:
		l.create(n)
	case outer.Kind == confine.MountMask && outer.Path != n.Path:
		// This mask needs a cover of its own, empty but for the way through.
		if outer.Cover == confine.EmptyFolder {
			outer.Cover += strconv.Itoa(l.mounted[outer.Path])
		}
		n.Path = outer.Cover + strings.TrimPrefix(n.Path, outer.Path)
		l.create(n)
	}
}

// create plans a node, after the folders above it.
func (l *layout) create(n confine.Node) {
	if l.created[n.Path] {
		return
	}
	l.create(confine.Node{Kind: confine.NodeFolder, Path: filepath.Dir(n.Path)})
	l.created[n.Path] = true
	l.nodes = append(l.nodes, n)
}
