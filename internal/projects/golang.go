package projects

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/lspfleet/lspfleet/internal/plain"
)

// Go is the modules of a workspace.
type Go struct {
	*View
	// Cache is the module cache, which need not exist.
	Cache string
	Tags  []string
}

// A goModule is a go.mod, with what its go.work adds.
type goModule struct {
	dir, work, version string
	required           []requirement
}

type requirement struct {
	path string
	// dir is where its source is expected.
	dir           string
	local, direct bool
}

func (g Go) module(dir string) goModule {
	m := goModule{dir: dir, work: g.nearest(dir, "go.work")}
	file, err := modfile.Parse("go.mod", []byte(read(dir, "go.mod")), nil)
	if err != nil {
		return m
	}
	if file.Go != nil {
		m.version = file.Go.Version
	}
	// A later entry wins. One without a version is for every version.
	replaced := map[module.Version]module.Version{}
	replace := func(base string, list []*modfile.Replace) {
		for _, r := range list {
			if replaced[r.Old] = r.New; r.New.Version == "" {
				replaced[r.Old] = module.Version{Path: from(base, r.New.Path)}
			}
		}
	}
	replace(dir, file.Replace)
	if m.work != "" {
		if work, err := modfile.ParseWork("go.work", []byte(read(m.work, "go.work")), nil); err == nil {
			replace(m.work, work.Replace)
			for _, use := range work.Use {
				used := from(m.work, use.Path)
				if path := modfile.ModulePath([]byte(read(used, "go.mod"))); path != "" && used != dir {
					m.required = append(m.required, requirement{path: path, dir: used, local: true, direct: true})
				}
			}
		}
	}
	for _, r := range file.Require {
		if slices.ContainsFunc(m.required, func(used requirement) bool { return used.path == r.Mod.Path }) {
			continue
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

func (m goModule) vendored() bool { return has(cmp.Or(m.work, m.dir), "vendor/modules.txt") }

// lack returns the cure if a requirement's source is out of reach.
func (g Go) lack(m goModule, r requirement) string {
	switch {
	case m.vendored():
	case r.local && g.Hidden(r.dir) != "":
		return readPathsCure(g.Hidden(r.dir))
	case has(r.dir, "."):
	case r.local:
		return g.name(r.dir) + ", which a replace line names, does not exist: check it out"
	default:
		return "modules are not downloaded: run `go mod download` in " + g.name(m.dir)
	}
	return ""
}

// Cure implements [Environment].
func (g Go) Cure(file, name string) string {
	dir := g.nearest(filepath.Dir(file), "go.mod")
	if dir == "" {
		return ""
	}
	m := g.module(dir)
	var owner requirement
	for _, r := range m.required {
		if strings.HasPrefix(name+"/", r.path+"/") && len(r.path) > len(owner.path) {
			owner = r
		}
	}
	if owner.path == "" {
		return ""
	}
	if cure := g.lack(m, owner); cure != "" {
		return cure
	}
	// The package is there, so it is the record of it that is not.
	switch rest := "." + name[len(owner.path):]; {
	case owner.local || !filepath.IsLocal(rest) || glob(filepath.Join(owner.dir, rest), "*.go") == nil:
	case m.vendored() && !has(cmp.Or(m.work, dir), "vendor/"+name):
		return "the vendor folder is out of date: run `go mod vendor` in " + g.name(dir)
	case !strings.Contains(read(dir, "go.sum"), owner.path+" "):
		return "go.sum lacks a required module: run `go mod tidy` in " + g.name(dir)
	}
	return ""
}

// Caveats implements [Environment].
func (Go) Caveats(string) []string { return nil }

// Inputs implements [Environment].
func (g Go) Inputs() []string {
	if !has(g.Cache, ".") {
		return []string{g.Cache}
	}
	var direct, indirect []string
	for _, dir := range g.with("go.mod") {
		var missing []string
		for _, r := range g.module(dir).required {
			if has(r.dir, ".") {
				continue
			} else if r.direct {
				missing = append(missing, r.dir)
			} else {
				indirect = append(indirect, r.dir)
			}
		}
		direct = append(direct, missing[:min(len(missing), maxAwaited)]...)
	}
	return append(direct, indirect[:min(len(indirect), maxAwaited)]...)
}

// Projects implements [Environment].
func (g Go) Projects() (list []Project) {
	for _, dir := range g.with("go.mod") {
		m := g.module(dir)
		p := Project{Dir: dir, Summary: strings.TrimSpace("Go "+m.version) + ", modules from " + g.name(g.Cache)}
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
				names, cures[r.path] = append(names, r.path), g.lack(m, r)
			}
		}
		p.Missing = gaps(names, func(name string) string { return cures[name] })
		list = append(list, p)
	}
	return list
}
