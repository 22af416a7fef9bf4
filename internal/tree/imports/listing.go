package imports

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A listing is the names of a workspace's files. Unlike [tree.Files] it has
// the ignored ones, since a change can travel through generated code.
type listing struct {
	ws         *workspace.Workspace
	maxEntries int
	// files says of each file whether it is ignored.
	files   map[string]bool
	folders map[string]bool
	// byExtension has the files that are not ignored.
	byExtension map[string]map[string]bool
	// links leads from each symbolic link to its target inside the root.
	links map[string]string
}

func list(ctx context.Context, ws *workspace.Workspace, maxEntries int) (*listing, error) {
	tracked, err := tree.Files(ctx, ws.Root, maxEntries)
	if err != nil {
		return nil, err
	}
	slices.Sort(tracked)
	l := &listing{
		ws: ws, maxEntries: maxEntries, files: map[string]bool{}, folders: map[string]bool{},
		byExtension: map[string]map[string]bool{}, links: map[string]string{},
	}
	return l, l.walk(ctx, ".", func(file string) {
		_, found := slices.BinarySearch(tracked, file)
		l.add(file, !found)
	})
}

// walk notes the links below a folder, and calls found for each file.
func (l *listing) walk(ctx context.Context, dir string, found func(file string)) error {
	if ctx.Err() != nil {
		return fail.Context(ctx)
	}
	if len(l.files) > l.maxEntries {
		return fail.New(messages.CodeLimitExceeded, "%s has more than %d files; choose a smaller root, or raise max_workspace_entries", l.ws.Root, l.maxEntries)
	}
	// A folder that we cannot list is closed to the servers too.
	entries, _ := os.ReadDir(l.ws.Abs(dir))
	if dir != "." && slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return l.marksForeign(dir, e.Name()) }) {
		return nil
	}
	for _, e := range entries {
		switch file := path.Join(dir, e.Name()); {
		case isStore(e.Name()) || l.ws.Protects(l.ws.Abs(file)):
		case e.IsDir():
			if err := l.walk(ctx, file, found); err != nil {
				return err
			}
		case e.Type().IsRegular():
			found(file)
		case e.Type()&fs.ModeSymlink != 0:
			l.addLink(file)
		}
	}
	return nil
}

func isStore(name string) bool {
	return name == ".git" || name == "node_modules" || name == "site-packages"
}

// marksForeign reports whether a name makes its folder a virtualenv, a cache
// such as Cargo's target folder, or another checkout.
func (l *listing) marksForeign(dir, name string) bool {
	return name == "pyvenv.cfg" || name == "CACHEDIR.TAG" || name == ".git" && workspace.IsWorktree(l.ws.Abs(dir))
}

// admits reports whether a walk from the root would come to a path.
func (l *listing) admits(file string) bool {
	if !filepath.IsLocal(file) || l.ws.Protects(l.ws.Abs(file)) || slices.ContainsFunc(strings.Split(file, "/"), isStore) {
		return false
	}
	for dir := range ancestors(file) {
		if dir == "." || l.folders[dir] {
			break
		}
		for _, name := range []string{"pyvenv.cfg", "CACHEDIR.TAG", ".git"} {
			if _, err := os.Lstat(l.ws.Abs(dir + "/" + name)); err == nil && l.marksForeign(dir, name) {
				return false
			}
		}
	}
	return true
}

// update looks at a path again, and calls changed for each file there that
// was or is listed. A new file counts as not ignored.
func (l *listing) update(ctx context.Context, name string, changed func(file string)) error {
	if !l.admits(name) {
		return nil
	}
	was := map[string]bool{}
	if ignored, listed := l.files[name]; listed {
		was[name] = ignored
	}
	if l.folders[name] {
		for file, ignored := range l.files {
			if _, inside := below(name, file); inside {
				was[file] = ignored
			}
		}
	}
	for file := range was {
		delete(l.files, file)
		delete(l.byExtension[extension(file)], file)
		changed(file)
	}
	for link := range l.links {
		if _, inside := below(name, link); inside {
			delete(l.links, link)
		}
	}
	found := func(file string) {
		l.add(file, was[file])
		changed(file)
	}
	switch info, err := os.Lstat(l.ws.Abs(name)); {
	case err != nil:
	case info.IsDir():
		return l.walk(ctx, name, found)
	case info.Mode().IsRegular():
		found(name)
	case info.Mode()&fs.ModeSymlink != 0:
		l.addLink(name)
	}
	return nil
}

func (l *listing) add(file string, ignored bool) {
	l.files[file] = ignored
	for dir := range ancestors(file) {
		if l.folders[dir] {
			break
		}
		l.folders[dir] = true
	}
	if ext := extension(file); !ignored {
		if l.byExtension[ext] == nil {
			l.byExtension[ext] = map[string]bool{}
		}
		l.byExtension[ext][file] = true
	}
}

func (l *listing) addLink(link string) {
	if target, err := l.ws.Resolve(link); err == nil && target != link {
		l.links[link] = target
	}
}

// names returns a file's path, and the others that symbolic links give it.
func (l *listing) names(file string) []string {
	names := []string{file}
	for link, target := range l.links {
		if rest, inside := below(target, file); inside {
			names = append(names, path.Join(link, rest))
		}
	}
	slices.Sort(names[1:])
	return names
}
