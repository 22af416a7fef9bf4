package environment

import (
	"cmp"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// This file reads go.mod and go.work, to say whether an import fails for want of a download.

// Go is the modules of a workspace.
type Go struct {
	*projects.View
	// Cache is the module cache, which need not exist.
	Cache string
	// Library is the folder of the standard library's source.
	Library string
	Tags    []string
}

// A goModule is a go.mod, with what its go.work adds.
type goModule struct {
	path, dir, work, version string
	required                 []requirement
	// hiddenWork is the folder of a go.work that the server cannot see, and hiddenModules are the others in it.
	hiddenWork    string
	hiddenModules []string
}

type requirement struct {
	path string
	// dir is where its source is expected.
	dir           string
	local, direct bool
}

func (g Go) module(dir string) goModule {
	m := goModule{dir: dir, work: g.Nearest(dir, "go.work")}
	outer, others := OuterWork(g.Root, dir)
	if outer != "" && g.Hidden(outer) == "" {
		m.work = outer
	} else {
		m.hiddenWork, m.hiddenModules = outer, others
	}
	file, err := modfile.Parse("go.mod", []byte(projects.Read(dir, "go.mod")), nil)
	if err != nil {
		return m
	}
	if file.Module != nil {
		m.path = file.Module.Mod.Path
	}
	if file.Go != nil {
		m.version = file.Go.Version
	}
	replaced := replacements{}
	replaced.add(dir, file.Replace)
	highest := m.joinWork(replaced)
	for _, r := range file.Require {
		if slices.ContainsFunc(m.required, func(used requirement) bool { return used.path == r.Mod.Path }) {
			continue
		}
		if semver.Compare(highest[r.Mod.Path], r.Mod.Version) > 0 {
			r.Mod.Version = highest[r.Mod.Path]
		}
		source := cmp.Or(replaced[r.Mod], replaced[module.Version{Path: r.Mod.Path}], r.Mod)
		entry := requirement{path: r.Mod.Path, dir: source.Path, local: source.Version == "", direct: !r.Indirect}
		if !entry.local {
			path, _ := module.EscapePath(source.Path)
			version, _ := module.EscapeVersion(source.Version)
			entry.dir = filepath.Join(g.Cache, path+"@"+version)
		}
		m.required = append(m.required, entry)
	}
	return m
}

// replacements map a module to its source. A key without a version is for every version, and
// a value without one is a folder.
type replacements map[module.Version]module.Version

// add takes the replace lines of a file in dir. A later one wins.
func (replaced replacements) add(dir string, lines []*modfile.Replace) {
	for _, r := range lines {
		source := r.New
		if source.Version == "" {
			source.Path = projects.From(dir, source.Path)
		}
		replaced[r.Old] = source
	}
}

// joinWork adds the other modules of a go.work, and what they replace. It returns the highest
// version that one of them asks for of each module, since all of them get that.
func (m *goModule) joinWork(replaced replacements) map[string]string {
	if m.work == "" {
		return nil
	}
	work, err := modfile.ParseWork("go.work", []byte(projects.Read(m.work, "go.work")), nil)
	if err != nil {
		return nil
	}
	highest := map[string]string{}
	for _, use := range work.Use {
		used := projects.From(m.work, use.Path)
		other, err := modfile.Parse("go.mod", []byte(projects.Read(used, "go.mod")), nil)
		if err != nil || other.Module == nil || used == m.dir {
			continue
		}
		m.required = append(m.required, requirement{path: other.Module.Mod.Path, dir: used, local: true, direct: true})
		replaced.add(used, other.Replace)
		for _, r := range other.Require {
			if semver.Compare(r.Mod.Version, highest[r.Mod.Path]) > 0 {
				highest[r.Mod.Path] = r.Mod.Version
			}
		}
	}
	replaced.add(m.work, work.Replace)
	return highest
}

func (m goModule) vendored() bool { return projects.Has(cmp.Or(m.work, m.dir), "vendor/modules.txt") }

// lack returns the cure if a requirement's source is out of reach.
func (g Go) lack(m goModule, r requirement) string {
	switch {
	case m.vendored():
	case r.local && g.Hidden(r.dir) != "":
		return projects.ReadPathsCure(g.Hidden(r.dir))
	case projects.Has(r.dir, "."):
	case r.local:
		return g.Show(r.dir) + ", which a replace line names, does not exist: check it out"
	default:
		return "modules are not downloaded: run `go mod download` in " + g.Show(m.dir)
	}
	return ""
}

// owner returns the module that a package would be in. The standard library has no path.
func (g Go) owner(m goModule, name string) requirement {
	owner := requirement{dir: g.Library, local: true}
	for _, r := range append(m.required, requirement{path: m.path, dir: m.dir, local: true}) {
		if strings.HasPrefix(name+"/", r.path+"/") && len(r.path) > len(owner.path) {
			owner = r
		}
	}
	return owner
}

// Lacking implements [projects.ImportReader]. Go's type checker reports a missing package in
// only the first file of a package that imports it.
func (g Go) Lacking(file, text string) (imports []string) {
	dir := g.Nearest(filepath.Dir(file), "go.mod")
	source, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly) // it gives what it could read
	if dir == "" || len(source.Imports) == 0 {
		return nil
	}
	m := g.module(dir)
	for _, spec := range source.Imports {
		name := strings.Trim(spec.Path.Value, "\"`")
		owner := g.owner(m, name)
		if m.outerCure(name, owner) != "" || owner.path != "" && g.lack(m, owner) != "" {
			imports = append(imports, name)
		}
	}
	return imports
}

// Cure implements [projects.Environment].
func (g Go) Cure(file, name string) string {
	dir := g.Nearest(filepath.Dir(file), "go.mod")
	if dir == "" {
		return ""
	}
	m := g.module(dir)
	owner := g.owner(m, name)
	if cure := m.outerCure(name, owner); cure != "" {
		return cure
	}
	if cure := g.lack(m, owner); cure != "" && owner.path != "" {
		return cure
	}
	// If the package is there, it is the record of it that is not.
	rest := "./" + name[len(owner.path):]
	switch {
	case owner.dir == "" || !filepath.IsLocal(rest) || projects.Glob(filepath.Join(owner.dir, rest), "*.go") == nil:
		return ""
	case owner.local:
	case m.vendored() && !projects.Has(cmp.Or(m.work, dir), "vendor/"+name):
		return "the vendor folder is out of date: run `go mod vendor` in " + g.Show(dir)
	case !strings.Contains(projects.Read(dir, "go.sum"), owner.path+" "):
		return "go.sum lacks a required module: run `go mod tidy` in " + g.Show(dir)
	}
	// The go command loads no package at all, not even fmt, if it needs the go.mod of
	// a module that it lacks. A sound build may lack an indirect one, though.
	for _, r := range m.required {
		if cure := g.lack(m, r); cure != "" && (r.direct || owner.path == "") {
			return cure
		}
	}
	return ""
}

// Caveats implements [projects.Environment].
func (Go) Caveats(string) []string { return nil }

// Inputs implements [projects.Environment].
func (g Go) Inputs() []string {
	if !projects.Has(g.Cache, ".") {
		return []string{g.Cache}
	}
	var direct, indirect []string
	for _, dir := range g.With("go.mod") {
		var missing []string
		for _, r := range g.module(dir).required {
			if projects.Has(r.dir, ".") {
				continue
			}
			if r.direct {
				missing = append(missing, r.dir)
			} else {
				indirect = append(indirect, r.dir)
			}
		}
		direct = append(direct, missing[:min(len(missing), projects.MaxAwaited)]...)
	}
	return append(direct, indirect[:min(len(indirect), projects.MaxAwaited)]...)
}

// Projects implements [projects.Environment].
func (g Go) Projects() (list []projects.Project) {
	for _, dir := range g.With("go.mod") {
		m := g.module(dir)
		p := projects.Project{Dir: dir, Summary: strings.TrimSpace("Go "+m.version) + ", modules from " + g.Show(g.Cache)}
		if m.vendored() {
			p.Summary = strings.TrimSpace("Go "+m.version) + ", vendored modules"
		}
		if g.Tags != nil {
			p.Summary += ", tags " + plain.Text(strings.Join(g.Tags, ","))
		}
		// A build fetches only the indirect ones that its system needs.
		var names []string
		cures := map[string]string{}
		for _, r := range m.required {
			if r.direct || r.local {
				names = append(names, r.path)
				cures[r.path] = g.lack(m, r)
			}
		}
		p.Missing = projects.Gaps(names, func(name string) string { return cures[name] })
		list = append(list, p)
	}
	return list
}
