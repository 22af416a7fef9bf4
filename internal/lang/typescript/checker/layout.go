package checker

// This file finds the projects and packages of one state.

import (
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A layout reads each file of a state at most once. Its paths are relative to the root, and
// start with ".." if they lie outside it.
type layout struct {
	*verdict.State
	projects  map[string]*project
	configs   map[string]*configFile
	manifests map[string]*manifest
	imported  map[string]imports
	// folders are those of the workspace's packages, by name.
	folders map[string][]string
}

func newLayout(state *verdict.State) *layout {
	return &layout{
		State:     state,
		projects:  map[string]*project{},
		configs:   map[string]*configFile{},
		manifests: map[string]*manifest{},
		imported:  map[string]imports{},
	}
}

// fixtureFolders hold projects that are a test's data, and may be wrong on purpose.
var fixtureFolders = []string{"fixtures", "fixture", "__fixtures__", "__testfixtures__", "test-fixtures", "testdata", "node_modules"}

func inFolder(file string, names ...string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(part string) bool { return slices.Contains(names, part) })
}

// findProjects lists the projects that are to be judged.
func (l *layout) findProjects() (found []*project) {
	for _, file := range slices.Concat(l.Named("tsconfig.json"), l.Named("jsconfig.json")) {
		if inFolder(file, fixtureFolders...) {
			continue
		}
		if p := l.project(file); path.Base(file) == "tsconfig.json" || p.isSolution() || l.checksSomething(p) {
			found = append(found, p)
		}
	}
	found = l.withReferences(found...)
	var judged []*project
	for _, p := range found {
		if isBase(p, found) {
			l.cede(p, found)
		}
		if !p.isSolution() || p.references != nil || p.cedes == nil {
			judged = append(judged, p)
		}
	}
	return judged
}

// withReferences adds to some projects all those that they reference, however indirectly.
func (l *layout) withReferences(projects ...*project) []*project {
	for i := 0; i < len(projects); i++ {
		for _, file := range projects[i].references {
			if filepath.IsLocal(file) && l.Exists(file) && !slices.Contains(projects, l.project(file)) {
				projects = append(projects, l.project(file))
			}
		}
	}
	return projects
}

// checksSomething reports whether a jsconfig.json is more than a hint to editors.
func (l *layout) checksSomething(p *project) bool {
	return p.checksJS || slices.ContainsFunc(l.filesAt(p.dir), func(file string) bool {
		return isSource(file) && p.lists(file) && (isTypeScript(file) || l.readImports(file).optsIn)
	})
}

func isTypeScript(file string) bool {
	return slices.Contains(scriptExtensions[:4], filename.Extension(file))
}

// isBase reports whether a project names no files, and projects in other folders extend it.
// To tsc it has every file below it, with settings that were not meant for all of them.
func isBase(p *project, all []*project) bool {
	if p.files != nil || p.include != nil {
		return false
	}
	references := func(other *project) bool { return slices.Contains(other.references, p.file) }
	extends := func(other *project) bool { return other.dir != p.dir && slices.Contains(other.chain, p.file) }
	return slices.ContainsFunc(all, extends) && !slices.ContainsFunc(all, references)
}

// cede leaves a base with only the files that lie in no project below it.
func (l *layout) cede(base *project, all []*project) {
	base.cedes = []string{}
	for _, other := range all {
		if other.dir != base.dir && verdict.Within(base.dir, other.dir) {
			base.cedes = append(base.cedes, other.dir)
		}
	}
	hasOwn := slices.ContainsFunc(l.filesAt(base.dir), func(file string) bool {
		checked := isTypeScript(file) || isComponent(file) || isSource(file) && (base.allowsJS || base.checksJS)
		return checked && base.lists(file)
	})
	if !hasOwn {
		base.files = []string{}
	}
}

// filesAt lists the files that a stem stands for: see [reach].
func (l *layout) filesAt(stem string) []string {
	files := l.Files()
	if stem == "." {
		return files
	}
	start, isFile := slices.BinarySearch(files, stem)
	if isFile {
		return files[start : start+1]
	}
	// In the order of bytes, '.' and '/' are neighbours, and '0' is next.
	start, _ = slices.BinarySearch(files, stem+".")
	end, _ := slices.BinarySearch(files, stem+"0")
	return files[start:end]
}

// text reads a project file. Installed packages are the same in every state, and pnpm's are
// hard links, which a workspace refuses to read.
func (l *layout) text(file string) string {
	if !inFolder(file, "node_modules") {
		return l.Text(file)
	}
	data, _ := workspace.ReadSmall(l.Abs(file))
	return string(data)
}

// join resolves a path that a file in dir holds.
func (l *layout) join(dir, name string) string {
	if filepath.IsAbs(name) {
		return relative(l.Workspace.Root, name)
	}
	return path.Join(dir, strings.ReplaceAll(name, `\`, "/"))
}

func relative(root, abs string) string {
	if rel, err := filepath.Rel(root, abs); err == nil {
		return filepath.ToSlash(rel)
	}
	return abs
}

// linkTarget is where a symbolic link leads, or "" for any other file.
func (l *layout) linkTarget(file string) string {
	target, err := os.Readlink(l.Abs(file))
	if err != nil {
		return ""
	}
	return l.join(path.Dir(file), target)
}

// installed finds the folder of a package as Node would from dir, or returns "".
func (l *layout) installed(dir, name string) string {
	for at := l.Abs(dir); at != filepath.Dir(at); at = filepath.Dir(at) {
		place := filepath.Join(at, "node_modules", name)
		if _, err := os.Stat(place); err != nil {
			continue
		}
		if target, err := filepath.EvalSymlinks(place); err == nil {
			return relative(l.Workspace.Root, target)
		}
	}
	return ""
}

// upward yields a path and the folders above it, as far as the root.
func upward(place string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(place) && place != path.Dir(place) {
			place = path.Dir(place)
		}
	}
}
