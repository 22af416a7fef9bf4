// Package checker knows Go's checker: what go build and go vet find in a module, tests included.
//
// Neither runs any code of the workspace's. So the checker needs no leave, and may start
// from the user's own build cache.
package checker

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// Presets are the language's checkers.
var Presets = []verdict.Preset{{
	Name: "go", Servers: []string{"gopls"}, Extensions: []string{"go"}, Plan: plan,
}}

// A module is a folder with a go.mod, in one state of the workspace.
type module struct {
	dir string
	// file is nil if go.mod cannot be parsed, which the go command will explain.
	file *modfile.File
	// work is the go.work that lists it, or "".
	work string
	// uses are the folders of the other modules that it is built with.
	uses []string
}

func plan(ctx context.Context, p verdict.Planning) ([]verdict.Job, error) {
	var modules []module
	for _, file := range p.State.Named("go.mod") {
		if !isPassedOver(file) {
			modules = append(modules, readModule(p.State, path.Dir(file)))
		}
	}
	var own, dependents []verdict.Job
	for _, m := range modules {
		job := verdict.Job{Project: m.dir, Sees: m.sight(modules)}
		if !slices.ContainsFunc(p.Changed, job.Sees) {
			own = append(own, job) // it is dropped, but known to exist
			continue
		}
		if err := prepare(ctx, p, m, &job); err != nil {
			job.Gaps = []messages.Gap{{Code: messages.GapCheckerMissing, Text: err.Error(), Cure: "install Go, and put it on PATH"}}
		}
		if slices.ContainsFunc(p.Changed, func(file string) bool { return owner(modules, file) == m.dir }) {
			own = append(own, job)
		} else {
			dependents = append(dependents, job)
		}
	}
	return append(own, dependents...), nil
}

// isPassedOver reports whether the pattern ./... leaves a file out for its name.
func isPassedOver(file string) bool {
	return slices.ContainsFunc(strings.Split(file, "/"), func(name string) bool {
		return name == "testdata" || strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_")
	})
}

func readModule(state *verdict.State, dir string) module {
	m := module{dir: dir}
	use := func(from, folder string) {
		if rel, inside := state.Workspace.Rel(state.Abs(verdict.PathFrom(from, folder))); inside {
			m.uses = append(m.uses, rel)
		}
	}
	useReplaced := func(from string, replacements []*modfile.Replace) {
		for _, r := range replacements {
			if modfile.IsDirectoryPath(r.New.Path) {
				use(from, r.New.Path)
			}
		}
	}
	if file, err := modfile.Parse("go.mod", []byte(state.Text(path.Join(dir, "go.mod"))), nil); err == nil {
		m.file = file
		useReplaced(dir, file.Replace)
	}

	home := dir
	for home != "." && !state.Exists(path.Join(home, "go.work")) {
		home = path.Dir(home)
	}
	name := path.Join(home, "go.work")
	if !state.Exists(name) {
		return m
	}
	work, err := modfile.ParseWork("go.work", []byte(state.Text(name)), nil)
	if err != nil {
		m.work = name // the go command says what is wrong with it
		return m
	}
	isThis := func(u *modfile.Use) bool { return state.Abs(verdict.PathFrom(home, u.Path)) == state.Abs(dir) }
	if slices.ContainsFunc(work.Use, isThis) {
		m.work = name
		useReplaced(home, work.Replace)
		for _, u := range work.Use {
			use(home, u.Path)
		}
	}
	return m
}

// owner is the folder of the innermost module that holds a file, or "".
func owner(modules []module, file string) (dir string) {
	for _, m := range modules {
		if verdict.Within(m.dir, file) && (dir == "" || verdict.Within(dir, m.dir)) {
			dir = m.dir
		}
	}
	return dir
}

// sight takes in every file of the module and of those that it uses, since any may be
// embedded or included.
func (m module) sight(modules []module) func(string) bool {
	return func(file string) bool {
		if path.Base(file) == "go.work" || path.Base(file) == "go.work.sum" {
			return verdict.Within(path.Dir(file), m.dir) || verdict.Within(path.Dir(m.work), file)
		}
		home := owner(modules, file)
		if path.Base(file) == "go.mod" && home == path.Dir(file) && home != m.dir && verdict.Within(m.dir, home) {
			return true // a new module takes packages away from the one around it
		}
		isUsed := slices.ContainsFunc(m.uses, func(dir string) bool { return verdict.Within(dir, file) && !isNested(home, dir) })
		isWorkVendor := m.work != "" && verdict.Within(path.Join(path.Dir(m.work), "vendor"), file)
		return home == m.dir || isUsed || isWorkVendor
	}
}

func isNested(inner, outer string) bool {
	return inner != "" && inner != outer && verdict.Within(outer, inner)
}

// folderOf is the package folder of a path that the go command printed or a report has.
func folderOf(file string) string { return path.Dir(filepath.ToSlash(file)) }
