package source

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file finds the files that two projects list. The compiler checks such a file in each, and a server only in the
// first, so a report must say what the server may have missed.

// An Overlap is a pair of projects that both list a file.
type Overlap struct {
	First, Other string
	// Options are those by which the other project may refuse what the first takes.
	Options []string
}

// Overlaps reads each configuration once, so it must be dropped when one changes. The zero value is ready, and is
// safe for concurrent use.
type Overlaps struct {
	mu sync.Mutex
	// byFolder has the project of a folder's tsconfig.json, and those that it refers to.
	byFolder map[string][]referred
}

type referred struct {
	*project
	file    string
	options compilerOptions
}

// Of lists the overlaps of a file, within the nearest configuration that has it. read gives the text of a file, or "".
func (o *Overlaps) Of(file string, read func(string) string) (list []Overlap) {
	having := o.projectsThatList(file, read)
	for i := 1; i < len(having); i++ {
		first, other := having[0], having[i]
		list = append(list, Overlap{First: first.file, Other: other.file, Options: other.options.beyond(first.options)})
	}
	return list
}

func (o *Overlaps) projectsThatList(file string, read func(string) string) []referred {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byFolder == nil {
		o.byFolder = map[string][]referred{}
	}
	for dir := range imports.Ancestors(file) {
		if _, isKnown := o.byFolder[dir]; !isKnown {
			o.byFolder[dir] = referredBy(path.Join(dir, "tsconfig.json"), read)
		}
		having := slices.DeleteFunc(slices.Clone(o.byFolder[dir]), func(r referred) bool { return !r.lists(file) })
		if len(having) > 0 {
			return having
		}
	}
	return nil
}

// referredBy lists a project and all that it refers to, in the order in which a server tries them.
func referredBy(root string, read func(string) string) (list []referred) {
	files := []string{root}
	for i := 0; i < len(files); i++ {
		file := files[i]
		if read(file) == "" {
			continue
		}
		p := emptyLayout().readProject(file, read)
		list = append(list, referred{project: p, file: file, options: optionsOf(file, read, map[string]bool{})})
		for _, reference := range decodeRawConfig(read(file)).References {
			next := path.Join(p.dir, reference.Path)
			if imports.Extension(next) != ".json" {
				next = path.Join(next, "tsconfig.json")
			}
			if !slices.Contains(files, next) {
				files = append(files, next)
			}
		}
	}
	return list
}

type compilerOptions map[string]json.RawMessage

// A rawConfig is a configuration file with its options as they are written.
type rawConfig struct {
	Extends         leaves
	References      []struct{ Path string }
	CompilerOptions compilerOptions
}

func decodeRawConfig(text string) (c rawConfig) {
	projectfile.DecodeCommentedJSON(text, &c) // what is wrong with it is reported as its own error
	return c
}

// optionsOf lays a configuration's options over those that it extends.
func optionsOf(file string, read func(string) string, seen map[string]bool) compilerOptions {
	options := compilerOptions{}
	if seen[file] {
		return options
	}
	seen[file] = true
	c := decodeRawConfig(read(file))
	for _, name := range c.Extends {
		dir := "node_modules"
		if isRelative(name) {
			dir = path.Dir(file)
		}
		for _, base := range configsAt(path.Join(dir, name)) {
			maps.Copy(options, optionsOf(base, read, seen))
		}
	}
	maps.Copy(options, c.CompilerOptions)
	return options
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
