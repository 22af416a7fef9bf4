package checker

// This file finds Deno's projects, and what their files import. A project is a deno.json, with the
// members of its workspace.

import (
	"encoding/json"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

type denoConfig struct {
	Name, ImportMap                    string
	Imports                            map[string]string
	Exclude                            []string
	Vendor                             bool
	Exports, Workspace, NodeModulesDir json.RawMessage

	dir, file string
	// mapFile has the imports. members are patterns, from the root.
	mapFile string
	members []string
}

func (l *layout) readDenoConfig(file string) *denoConfig {
	c := &denoConfig{dir: path.Dir(file), file: file, mapFile: file}
	projectfile.DecodeCommentedJSON(l.Text(file), c)
	if c.ImportMap != "" && c.Imports == nil {
		var outer denoConfig
		c.mapFile = l.join(c.dir, c.ImportMap)
		projectfile.DecodeCommentedJSON(l.Text(c.mapFile), &outer)
		c.Imports = outer.Imports
	}
	var node struct{ Workspaces []string }
	projectfile.DecodeCommentedJSON(l.Text(path.Join(c.dir, "package.json")), &node)
	for _, pattern := range append(c.memberPatterns(), node.Workspaces...) {
		c.members = append(c.members, path.Join(c.dir, pattern))
	}
	return c
}

// memberPatterns reads a list, or a table that holds one.
func (c *denoConfig) memberPatterns() []string {
	var table struct{ Members []string }
	_ = json.Unmarshal(c.Workspace, &table)
	_ = json.Unmarshal(c.Workspace, &table.Members)
	return table.Members
}

func matchesPath(pattern, file string) bool {
	return pattern == file || doublestar.MatchUnvalidated(pattern, file)
}

func (c *denoConfig) hasMember(dir string) bool {
	return dir != c.dir && slices.ContainsFunc(c.members, func(pattern string) bool { return matchesPath(pattern, dir) })
}

type denoProject struct {
	*layout
	dir, file string
	// workspace has the outermost configuration, and then those of its members.
	workspace []*denoConfig
	// foreign are the folders inside it that are other projects.
	foreign []string
	// targets has what each file imports from the workspace. Its keys are all that the project takes in.
	targets map[string][]string
}

func (p *denoProject) top() *denoConfig { return p.workspace[0] }

func (l *layout) findDenoProjects() (found []*denoProject) {
	var all []*denoConfig
	for _, name := range environment.DenoConfigs {
		for _, file := range l.Named(name) {
			if !slices.ContainsFunc(all, func(c *denoConfig) bool { return c.dir == path.Dir(file) }) {
				all = append(all, l.readDenoConfig(file))
			}
		}
	}
	for _, c := range all {
		top := c
		if i := slices.IndexFunc(all, func(outer *denoConfig) bool { return outer.hasMember(c.dir) }); i >= 0 {
			top = all[i]
		}
		isCoveredByTop := top != c && isDeno(l.State, top.file)
		if isCoveredByTop || inFolder(c.file, fixtureFolders...) || !isDeno(l.State, c.file) {
			continue
		}
		p := &denoProject{layout: l, dir: c.dir, file: c.file, workspace: []*denoConfig{top}}
		p.findInner(all)
		p.readTargets()
		found = append(found, p)
	}
	return found
}

func (p *denoProject) findInner(all []*denoConfig) {
	isInner := func(dir string) bool { return dir != p.dir && verdict.Within(p.dir, dir) }
	for _, c := range all {
		if p.top().hasMember(c.dir) {
			p.workspace = append(p.workspace, c)
		} else if isInner(c.dir) {
			p.foreign = append(p.foreign, c.dir)
		}
	}
	for _, file := range slices.Concat(p.Named("tsconfig.json"), p.Named("jsconfig.json")) {
		if isInner(path.Dir(file)) && !isDeno(p.State, file) {
			p.foreign = append(p.foreign, path.Dir(file))
		}
	}
}

// workspaceOutside is the folder above the root whose Deno workspace has the project, or "".
func (p *denoProject) workspaceOutside() string {
	for dir := p.Workspace.Root; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		isListed := func(pattern string) bool { return matchesPath(path.Clean(pattern), relative(dir, p.Abs(p.dir))) }
		for _, name := range environment.DenoConfigs {
			if c := projects.ReadJSON[denoConfig](dir, name); slices.ContainsFunc(c.memberPatterns(), isListed) {
				return dir
			}
		}
	}
	return ""
}

// denoRoots tells the files that deno check starts from, be they ignored or not.
type denoRoots struct {
	dir       string
	foreign   []string
	workspace []*denoConfig
}

func (p *denoProject) roots() denoRoots { return denoRoots{p.dir, p.foreign, p.workspace} }

func (r denoRoots) holds(file string) bool {
	return verdict.Within(r.dir, file) && !verdict.WithinAny(r.foreign, file)
}

func (r denoRoots) has(file string) bool {
	if !r.holds(file) || !slices.Contains(scriptExtensions, filename.Extension(file)) || inFolder(file, "node_modules") {
		return false
	}
	places := slices.Collect(upward(file))
	isExcluded := false
	for _, c := range r.workspace {
		for _, entry := range c.Exclude {
			pattern, isException := strings.CutPrefix(entry, "!")
			if slices.ContainsFunc(places, func(place string) bool { return matchesPath(path.Join(c.dir, pattern), place) }) {
				isExcluded = !isException
			}
		}
	}
	return !isExcluded
}

func (p *denoProject) listedRoots() []string {
	roots := p.roots()
	return slices.DeleteFunc(slices.Clone(p.filesAt(p.dir)), func(file string) bool { return !roots.has(file) })
}

func (p *denoProject) readTargets() {
	p.targets = map[string][]string{}
	queue := p.listedRoots()
	for i := 0; i < len(queue); i++ {
		file := queue[i]
		if _, isRead := p.targets[file]; isRead {
			continue
		}
		found := p.readImports(file)
		places := slices.Clone(found.places)
		for _, name := range found.names {
			places = append(places, p.placesOf(file, name)...)
		}
		p.targets[file] = slices.DeleteFunc(places, func(place string) bool { return !filepath.IsLocal(place) })
		queue = append(queue, p.targets[file]...)
	}
}

// memberImport has the name of a package, and the path within it.
var memberImport = lazy.Regexp(`^(?:jsr:/?)?(@[^/]+/[^/@]+)(?:@[^/]*)?(.*)`)

// placesOf follows a name through the import maps, and to the exports of the workspace's members.
func (p *denoProject) placesOf(file, name string) (places []string) {
	names := []string{name}
	for _, c := range p.workspace {
		if c != p.top() && !verdict.Within(c.dir, file) {
			continue
		}
		for key, value := range c.Imports {
			rest, hasKey := strings.CutPrefix(name, key)
			switch {
			case !hasKey || rest != "" && !strings.HasSuffix(key, "/") && rest[0] != '/':
			case isRelative(value):
				places = append(places, path.Join(path.Dir(c.mapFile), value+rest))
			default:
				names = append(names, value+rest)
			}
		}
	}
	for _, name := range names {
		match := memberImport.FindStringSubmatch(name)
		for _, c := range p.workspace {
			if match != nil && c.Name == match[1] {
				places = append(places, path.Join(c.dir, c.export("."+match[2])))
			}
		}
	}
	return places
}

// export reads a table, or the one path that stands for its main entry.
func (c *denoConfig) export(entry string) (file string) {
	var table map[string]string
	if json.Unmarshal(c.Exports, &table) == nil {
		return table[entry]
	}
	_ = json.Unmarshal(c.Exports, &file)
	return file
}

// isDenoInput reports whether Deno's answer can depend on a file of that name.
func isDenoInput(file string) bool {
	return isInput(file) || path.Base(file) == "deno.lock" || slices.Contains([]string{"jsonc", "wasm", "npmrc"}, filename.Extension(file))
}

// pathOut matches a path in a configuration that leaves its folder, as in links, types or an import map.
var pathOut = lazy.Regexp(`"(\.\./[^"*]*)`)

// sight gives the test for the files that can change the project's answer.
func (p *denoProject) sight() func(string) bool {
	var places []string
	for _, c := range p.workspace {
		for _, file := range []string{c.file, c.mapFile} {
			places = append(places, file)
			for _, match := range pathOut.FindAllStringSubmatch(p.Text(file), -1) {
				places = append(places, path.Join(path.Dir(file), match[1]))
			}
		}
	}
	roots, isImported := p.roots(), p.SetOf(maps.Keys(p.targets))
	return func(file string) bool {
		return isDenoInput(file) && (roots.holds(file) || isImported(file) || verdict.WithinAny(places, file))
	}
}
