package imports

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file keeps the names of a workspace's files. It has the ignored ones too, since a change can travel through
// generated code.

type listing struct {
	ws *workspace.Workspace
	// files says of each file whether it is ignored.
	files   map[string]bool
	folders map[string]bool
	// byExtension has the files that are not ignored.
	byExtension map[string]map[string]bool
	// links leads from each symbolic link to its target inside the root.
	links map[string]string
}

func list(ctx context.Context, ws *workspace.Workspace, source tree.Source) (*listing, error) {
	entries, err := tree.Listed(ctx, source)
	if err != nil {
		return nil, err
	}
	l := &listing{
		ws:          ws,
		files:       map[string]bool{},
		folders:     map[string]bool{".": true},
		byExtension: map[string]map[string]bool{},
		links:       map[string]string{},
	}
	for _, e := range entries {
		switch {
		case ws.Protects(ws.Abs(e.Path)):
		case e.IsLink:
			l.addLink(e.Path)
		default:
			l.addFile(e.Path, e.IsIgnored)
		}
	}
	return l, nil
}

// update looks at one changed path. It reports false if that is not enough, as for a folder, a link, or a file in a
// folder that is new or was left out. A new file counts as not ignored.
func (l *listing) update(name string) (isEnough bool) {
	abs := l.ws.Abs(name)
	if !filepath.IsLocal(name) || l.ws.Protects(abs) {
		return true
	}
	if l.folders[name] || l.links[name] != "" {
		return false
	}
	info, err := os.Lstat(abs)
	if err != nil {
		delete(l.files, name)
		delete(l.byExtension[Extension(name)], name)
		return true
	}
	if !info.Mode().IsRegular() || !l.folders[path.Dir(name)] {
		return false
	}
	l.addFile(name, l.files[name])
	return true
}

func (l *listing) addFile(file string, isIgnored bool) {
	l.files[file] = isIgnored
	l.addFoldersAbove(file)
	if isIgnored {
		return
	}
	extension := Extension(file)
	if l.byExtension[extension] == nil {
		l.byExtension[extension] = map[string]bool{}
	}
	l.byExtension[extension][file] = true
}

func (l *listing) addLink(link string) {
	if target, err := l.ws.Resolve(link); err == nil && target != link {
		l.links[link] = target
		l.addFoldersAbove(link)
	}
}

func (l *listing) addFoldersAbove(name string) {
	for dir := range Ancestors(name) {
		if l.folders[dir] {
			return
		}
		l.folders[dir] = true
	}
}

// since lists the files that have come or gone since an earlier listing, and those in some changed folders.
func (l *listing) since(earlier *listing, changed map[string]bool) (files []string) {
	for file := range earlier.files {
		if _, stays := l.files[file]; !stays {
			files = append(files, file)
		}
	}
	for file, isIgnored := range l.files {
		wasIgnored, existed := earlier.files[file]
		if !existed || wasIgnored != isIgnored || isInAny(changed, file) {
			files = append(files, file)
		}
	}
	return files
}

func isInAny(folders map[string]bool, file string) bool {
	for dir := range Ancestors(file) {
		if folders[dir] {
			return true
		}
	}
	return false
}

// names returns a file's path, and the others that symbolic links give it.
func (l *listing) names(file string) []string {
	names := []string{file}
	for link, target := range l.links {
		if rest, isBelow := Below(target, file); isBelow {
			names = append(names, path.Join(link, rest))
		}
	}
	slices.Sort(names[1:])
	return names
}
