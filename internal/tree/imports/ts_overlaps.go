package imports

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/tailscale/hujson"
)

// An Overlap is a pair of TypeScript projects that both list a file. The compiler
// checks it in each, and a server only in the first.
type Overlap struct {
	First, Other string
	// Options are those by which the other project may refuse what the first takes.
	Options []string
}

// Overlaps reads each configuration once, so it must be dropped when one changes.
// The zero value is ready, and is safe for concurrent use.
type Overlaps struct {
	mu sync.Mutex
	// byFolder has the project of a folder's tsconfig.json, and those that it refers to.
	byFolder map[string][]referred
}

type referred struct {
	*tsProject
	file    string
	options tsOptions
}

// Of lists the overlaps of a file, within the nearest configuration that has it.
// read gives the text of a file, or "".
func (o *Overlaps) Of(file string, read func(string) string) (list []Overlap) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byFolder == nil {
		o.byFolder = map[string][]referred{}
	}
	for dir := range ancestors(file) {
		if _, ok := o.byFolder[dir]; !ok {
			o.byFolder[dir] = referredBy(path.Join(dir, "tsconfig.json"), read)
		}
		having := slices.DeleteFunc(slices.Clone(o.byFolder[dir]), func(r referred) bool { return !r.lists(file) })
		if len(having) == 0 {
			continue
		}
		for _, other := range having[1:] {
			list = append(list, Overlap{having[0].file, other.file, other.options.beyond(having[0].options)})
		}
		break
	}
	return list
}

// referredBy lists a project and all that it refers to, in the order in which a
// server tries them.
func referredBy(root string, read func(string) string) (list []referred) {
	for queue, i := []string{root}, 0; i < len(queue); i++ {
		file := queue[i]
		if read(file) == "" {
			continue
		}
		p := &tsProject{dir: path.Dir(file), paths: map[string][]string{}}
		newTSLayout(nil, read).(*tsLayout).extend(p, file, read, map[string]bool{})
		list = append(list, referred{p, file, optionsOf(file, read, map[string]bool{})})
		for _, reference := range readSettings(file, read).References {
			next := path.Join(p.dir, reference.Path)
			if extension(next) != ".json" {
				next = path.Join(next, "tsconfig.json")
			}
			if !slices.Contains(queue, next) {
				queue = append(queue, next)
			}
		}
	}
	return list
}

type tsOptions map[string]json.RawMessage

type tsSettings struct {
	Extends         leaves
	References      []struct{ Path string }
	CompilerOptions tsOptions
}

func readSettings(file string, read func(string) string) (s tsSettings) {
	data, _ := hujson.Standardize([]byte(read(file) + "\n"))
	_ = json.Unmarshal(data, &s) // what is wrong with it is reported as its own error
	return s
}

// optionsOf lays a configuration's options over those that it extends.
func optionsOf(file string, read func(string) string, seen map[string]bool) tsOptions {
	options := tsOptions{}
	if seen[file] {
		return options
	}
	seen[file] = true
	settings := readSettings(file, read)
	for _, name := range settings.Extends {
		base := path.Join("node_modules", name)
		if isRelative(name) {
			base = path.Join(path.Dir(file), name)
		}
		for _, base := range []string{base, base + ".json", base + "/tsconfig.json"} {
			if extension(base) == ".json" {
				maps.Copy(options, optionsOf(base, read, seen))
			}
		}
	}
	maps.Copy(options, settings.CompilerOptions)
	return options
}

var (
	// strictChecks are on with "strict", and otherChecks only by name.
	strictChecks = strings.Fields(`noImplicitAny noImplicitThis strictBindCallApply strictBuiltinIteratorReturn strictFunctionTypes
		strictNullChecks strictPropertyInitialization useUnknownInCatchVariables`)
	otherChecks = strings.Fields(`checkJs erasableSyntaxOnly exactOptionalPropertyTypes isolatedDeclarations isolatedModules
		noFallthroughCasesInSwitch noImplicitOverride noImplicitReturns noPropertyAccessFromIndexSignature noUncheckedIndexedAccess
		noUncheckedSideEffectImports noUnusedLocals noUnusedParameters strict verbatimModuleSyntax`)
)

// beyond names the checks that only o turns on, and the options in which the two
// differ over what the language and its library have.
func (o tsOptions) beyond(first tsOptions) (names []string) {
	for _, name := range otherChecks {
		if string(o[name]) == "true" && string(first[name]) != "true" {
			names = append(names, name)
		}
	}
	for _, name := range strictChecks {
		on := func(o tsOptions) bool { return cmp.Or(string(o[name]), string(o["strict"])) == "true" }
		if on(o) && !on(first) && !slices.Contains(names, "strict") {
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

// IsTSConfig reports whether a file configures a TypeScript project.
func IsTSConfig(file string) bool { return isTSConfig(strings.ToLower(path.Base(file))) }
