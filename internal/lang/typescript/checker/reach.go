package checker

// This file works out which paths can change a project's answer, without running its checker.
// It starts from the project's patterns, and follows each import to every place where it might
// lead: it does not choose among them, as the compiler does.

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A reach is a set of stems. Like an import, the stem "lib/a" stands for a file of that name
// with any extension, and for all in a folder of that name. The stem "." stands for everything.
type reach struct {
	stems map[string]bool
	// above are the folders above the stems, whose package.json and node_modules count.
	above map[string]bool
	// packages are the folders of the workspace's packages that it uses.
	packages []string
}

// covers reports whether a stem stands for a path.
func (r *reach) covers(file string) bool {
	for i := range len(file) {
		if (file[i] == '/' || file[i] == '.') && r.stems[file[:i]] {
			return true
		}
	}
	return r.stems["."] || r.stems[file]
}

func (r *reach) sees(file string) bool {
	if !isInput(file) {
		return false
	}
	name := path.Base(file)
	if owner, _, installed := strings.Cut("/"+file+"/", "/node_modules/"); installed && r.above[path.Clean("."+owner)] {
		return true
	}
	isPackageFile := name == "package.json" || slices.Contains(lockFiles, name)
	return r.covers(file) || r.above[file] || isPackageFile && r.above[path.Dir(file)]
}

// A tracer follows imports until a reach is whole.
type tracer struct {
	*layout
	reach
	// builds are a project and those that it references. Any one's settings may resolve an import.
	builds []*project
	// installRoot is the folder of the project's lock file.
	installRoot string
	// names are the imports that have been followed.
	names map[string]bool
	// pending are the stems whose imports have not.
	pending []string
}

func (l *layout) reachOf(p *project) *reach {
	t := &tracer{layout: l, builds: l.withReferences(p), installRoot: l.nearest(p.dir, lockFiles...), names: map[string]bool{}}
	t.reach = reach{stems: map[string]bool{}, above: map[string]bool{}}
	if p.isSolution() {
		for _, file := range slices.Concat(p.chain, p.references) {
			t.stems[file] = true
		}
		return new(t.reach)
	}
	for _, build := range t.builds {
		for _, pattern := range build.patterns() {
			t.add(stemOfPattern(pattern))
		}
	}
	for _, build := range t.builds {
		t.addSettings(build)
	}
	for len(t.pending) > 0 && !t.stems["."] {
		found := l.importsAt(t.pending[0])
		t.pending = t.pending[1:]
		for _, place := range found.places {
			t.addImport(place)
		}
		for _, name := range found.names {
			t.addName(name)
		}
	}
	return new(t.reach) // a pointer into the tracer would keep all that was read, for as long as the job
}

// stemOfPattern is the longest stem that stands for all that a pattern matches.
func stemOfPattern(pattern string) string {
	wildcard := strings.IndexAny(pattern, "*?")
	if wildcard < 0 {
		return pattern
	}
	end := strings.LastIndexAny(pattern[:wildcard], "/.")
	return path.Clean(pattern[:max(end, 0)])
}

func (t *tracer) add(stem string) {
	if path.Base(stem) == ".." {
		stem = "." // a folder above the root
	}
	if !filepath.IsLocal(stem) || t.covers(stem) {
		return
	}
	t.stems[stem] = true
	t.pending = append(t.pending, stem)
	for dir := range upward(path.Dir(stem)) {
		t.above[dir] = true
	}
}

// addImport adds where an import leads. "a.js" may mean a.ts, and "a.css" a.d.css.ts.
func (t *tracer) addImport(place string) {
	if t.covers(place) {
		return
	}
	if name := path.Base(place); strings.LastIndex(name, ".") > 0 && name != ".." {
		place = strings.TrimSuffix(place, path.Ext(place))
	}
	t.add(place)
}

// addSettings adds what a project reads with no import in any source.
func (t *tracer) addSettings(p *project) {
	for _, place := range slices.Concat(p.chain, p.references, p.rootDirs, p.typeRoots) {
		t.add(place)
	}
	if p.unknownBase || t.listsIgnored(p) {
		t.add(p.dir)
	}
	if p.unknownBase {
		t.add(".")
	}
	for _, name := range append([]string{p.jsxPackage}, p.types...) {
		if isRelative(name) {
			t.addImport(path.Join(p.dir, name))
		} else if name != "" {
			t.addName(name)
		}
	}
	// A framework's checker reads its configuration too.
	t.add(path.Join(p.dir, "svelte.config"))
	t.add(path.Join(p.dir, "astro.config"))
	home := t.packageOf(p.dir)
	t.addRequirements(home)
	for name := range t.manifest(home).DevDependencies {
		t.addName(name)
	}
}

// listsIgnored reports whether a project takes in ignored files, such as those that a framework
// generates. Their imports are not read, and are taken to stay within the project's folder.
func (t *tracer) listsIgnored(p *project) bool {
	return slices.ContainsFunc(p.patterns(), func(pattern string) bool {
		stem := stemOfPattern(pattern)
		return len(t.filesAt(stem)) == 0 && t.Exists(stem)
	})
}

// addName follows an import that is not relative.
func (t *tracer) addName(name string) {
	if t.names[name] || t.stems["."] {
		return
	}
	t.names[name] = true
	for _, build := range t.builds {
		for _, place := range t.aliases(build, name) {
			t.addImport(place)
		}
	}
	pkg, _ := splitPackage(name)
	types := "@types/" + strings.Replace(strings.TrimPrefix(pkg, "@"), "/", "__", 1)
	folders := t.packageFolders()
	for _, dir := range slices.Concat(folders[pkg], folders[types]) {
		if t.mayLink(pkg, dir) {
			t.add(dir)
			t.addRequirements(dir)
		}
	}
}

// mayLink reports whether a name may lead to one of the workspace's packages. A project with a
// lock file of its own gets a package of that name from the registry, unless it has linked this one.
func (t *tracer) mayLink(pkg, dir string) bool {
	if verdict.Within(t.installRoot, dir) {
		return !t.asksRegistryFor(pkg) || t.installed(t.builds[0].dir, pkg) == dir
	}
	return t.Exists(path.Join(t.installRoot, "node_modules")) && t.installed(t.builds[0].dir, pkg) == dir
}

// asksRegistryFor reports whether the project is installed apart from the packages around it, as
// an example may be, and asks for one by a plain version.
func (t *tracer) asksRegistryFor(pkg string) bool {
	home := t.packageOf(t.builds[0].dir)
	m := t.manifest(home)
	version := cmp.Or(m.Dependencies[pkg], m.DevDependencies[pkg])
	if version == "" || strings.ContainsAny(version, ":/") || isRelative(version) {
		return false
	}
	read := func(name string) string { return t.text(path.Join(t.installRoot, name)) }
	return !environment.IsMember(read, relative(t.Abs(t.installRoot), t.Abs(home)))
}

// quoted matches a string of JSON.
var quoted = lazy.Regexp(`"([^"]+)"`)

// addRequirements follows what a package's manifest says that it imports. That covers its built
// files, which are ignored, and its imports that start with "#".
func (t *tracer) addRequirements(dir string) {
	if slices.Contains(t.packages, dir) || !filepath.IsLocal(dir) {
		return
	}
	t.packages = append(t.packages, dir)
	m := t.manifest(dir)
	for _, section := range []map[string]string{m.Dependencies, m.PeerDependencies, m.OptionalDependencies} {
		for name := range section {
			t.addName(name)
		}
	}
	for _, match := range quoted.FindAllSubmatch(m.Imports, -1) {
		if target := string(match[1]); isRelative(target) {
			t.addImport(stemOfPattern(path.Join(dir, target)))
		}
	}
}
