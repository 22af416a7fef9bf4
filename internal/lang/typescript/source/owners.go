package source

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds the projects that list a file, in the order in which a server tries them: the nearest configuration,
// those that it refers to, and then the same for each folder above. The first owns the file. The compiler checks it in
// the others too, so a report must say what the server may have missed.

// Configs reads each configuration of a workspace once, so it must be dropped when one changes. The zero value is
// ready, and is safe for concurrent use.
type Configs struct {
	mu sync.Mutex
	// byFolder has the project of a folder's configuration, and those that it refers to.
	byFolder map[string][]*project
}

// Owner names the configuration that owns a file. It is "" if the nearest one and its references do not list the
// file, since it then depends on what they import.
func (c *Configs) Owner(w *workspace.Workspace, file string) string {
	for dir := range imports.Ancestors(file) {
		projects := c.in(w, dir)
		if having := thatList(projects, file); len(having) > 0 {
			return having[0].file
		}
		if len(projects) > 0 {
			break
		}
	}
	return ""
}

// An Overlap is a pair of projects that both list a file.
type Overlap struct {
	First, Other string
	// Options are those by which the other project may refuse what the first takes.
	Options []string
}

// Overlaps lists those of a file, within the nearest configuration that has it.
func (c *Configs) Overlaps(w *workspace.Workspace, file string) (list []Overlap) {
	for dir := range imports.Ancestors(file) {
		having := thatList(c.in(w, dir), file)
		if len(having) == 0 {
			continue
		}
		first := having[0]
		for _, other := range having[1:] {
			list = append(list, Overlap{First: first.file, Other: other.file, Options: other.options.beyond(first.options)})
		}
		break
	}
	return list
}

func thatList(projects []*project, file string) []*project {
	return slices.DeleteFunc(slices.Clone(projects), func(p *project) bool { return !p.lists(file) })
}

func (c *Configs) in(w *workspace.Workspace, dir string) []*project {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byFolder == nil {
		c.byFolder = map[string][]*project{}
	}
	if _, isKnown := c.byFolder[dir]; !isKnown {
		c.byFolder[dir] = projectsIn(w, dir)
	}
	return c.byFolder[dir]
}

// projectsIn lists the project of a folder's configuration, and all that it refers to.
func projectsIn(w *workspace.Workspace, dir string) (list []*project) {
	read := func(file string) string {
		text, _ := imports.TextOf(w.Read(file)).Content()
		return text
	}
	files := []string{path.Join(dir, tsconfigName)}
	if read(files[0]) == "" {
		files[0] = path.Join(dir, jsconfigName)
	}
	for i := 0; i < len(files); i++ {
		if read(files[i]) == "" {
			continue
		}
		p := emptyLayout(w.Root).readProject(files[i], read)
		list = append(list, p)
		for _, reference := range p.references {
			if !slices.Contains(files, reference) {
				files = append(files, reference)
			}
		}
	}
	return list
}

// compilerOptions are those of a project, as they are written.
type compilerOptions map[string]json.RawMessage

// allowJS is decided once all that a configuration extends is merged. A null takes an inherited value back.
func (o compilerOptions) allowJS() bool {
	return o.isOn("allowJs") || string(o["allowJs"]) != "false" && o.isOn("checkJs")
}

var (
	// strictChecks are on with "strict", and otherChecks only by name.
	strictChecks = []string{
		"noImplicitAny", "noImplicitThis", "strictBindCallApply", "strictBuiltinIteratorReturn", "strictFunctionTypes",
		"strictNullChecks", "strictPropertyInitialization", "useUnknownInCatchVariables",
	}
	otherChecks = []string{
		"checkJs", "erasableSyntaxOnly", "exactOptionalPropertyTypes", "isolatedDeclarations", "isolatedModules",
		"noFallthroughCasesInSwitch", "noImplicitOverride", "noImplicitReturns", "noPropertyAccessFromIndexSignature",
		"noUncheckedIndexedAccess", "noUncheckedSideEffectImports", "noUnusedLocals", "noUnusedParameters", "strict",
		"verbatimModuleSyntax",
	}
)

func (o compilerOptions) isOn(check string) bool { return string(o[check]) == "true" }

func (o compilerOptions) isOnOrStrict(check string) bool {
	return cmp.Or(string(o[check]), string(o["strict"])) == "true"
}

// beyond names the checks that only o turns on, and the options in which the two differ over what the language and
// its library have.
func (o compilerOptions) beyond(first compilerOptions) (names []string) {
	for _, name := range otherChecks {
		if o.isOn(name) && !first.isOn(name) {
			names = append(names, name)
		}
	}
	for _, name := range strictChecks {
		if o.isOnOrStrict(name) && !first.isOnOrStrict(name) && !slices.Contains(names, "strict") {
			names = append(names, name)
		}
	}
	for _, name := range []string{"lib", "moduleResolution", "target"} {
		if !strings.EqualFold(string(o[name]), string(first[name])) {
			names = append(names, name)
		}
	}
	return names
}
