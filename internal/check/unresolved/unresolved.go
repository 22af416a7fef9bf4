// Package unresolved tells an import that a broken environment cannot resolve
// from one that is wrong.
//
// A server says the same of both. But the first is no fault of the code, and
// hides every fault in the uses of that import, so it must be reported as "not
// checked", while the second is an error like any other. Nothing here reads a
// file: the caller says what the environment lacks.
package unresolved

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// Rules say how one server shows that it cannot resolve an import. The zero
// value knows of no such diagnostic.
type Rules struct {
	// signs say that an import is unresolved, and effects follow from that.
	signs, effects []*regexp.Regexp
	// warning is for a server that loads all of a project's dependencies or
	// none. It is a part of what it says of itself when it has loaded none.
	warning string
	// cure is for when the environment knows no better.
	cure string
}

// NewRules compiles a server's keys. Each pattern matches "CODE: message". The one
// group of a sign is the import. In a sign with no group, the import is the first
// name of the path, as in a::b, that the diagnostic marks. An effect with a group
// follows only from an import that has that word in its name.
func NewRules(s config.Server) (r Rules, err error) {
	r = Rules{warning: s.UnresolvedWarning, cure: s.UnresolvedCure}
	if r.signs, err = compile("unresolved_imports", s.UnresolvedImports); err == nil {
		r.effects, err = compile("unresolved_effects", s.UnresolvedEffects)
	}
	return r, err
}

func compile(key string, list []string) (patterns []*regexp.Regexp, _ error) {
	for _, text := range list {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("%s has %q (%w); correct it", key, text, err)
		} else if text == "" || pattern.NumSubexp() > 1 {
			return nil, fmt.Errorf("%s has %q; give a regular expression with at most one group, around the import's name", key, text)
		}
		patterns = append(patterns, pattern)
	}
	return patterns, nil
}

// maxNameChars bounds a name, which a server or a file has chosen.
const maxNameChars = 200

// ImportOf returns the import that d says cannot be resolved, or "".
func (r Rules) ImportOf(d messages.Diagnostic) string {
	name, _ := r.match(d)
	return name
}

// match reports whether d is about an import, and its name if d gives that.
func (r Rules) match(d messages.Diagnostic) (name string, matched bool) {
	for _, sign := range r.signs {
		groups := sign.FindStringSubmatch(d.Code + ": " + d.Message)
		if len(groups) > 1 {
			return plain.Line(groups[1], maxNameChars), true
		}
		matched = matched || groups != nil
	}
	return "", matched
}

// follows reports whether d is a usual effect of some unresolved imports.
func (r Rules) follows(d messages.Diagnostic, imports []string) bool {
	return slices.ContainsFunc(r.effects, func(effect *regexp.Regexp) bool {
		groups := effect.FindStringSubmatch(d.Code + ": " + d.Message)
		return len(groups) == 1 || len(groups) == 2 && slices.Contains(word.FindAllString(strings.Join(imports, " "), -1), groups[1])
	})
}

// A File is what is known of one checked file.
type File struct {
	Text        string
	Diagnostics []messages.Diagnostic
	// Warning is what the server says of its own state.
	Warning string
	// Lacking are imports that are known to be out of reach, whatever the server says.
	Lacking []string
	// Cure says how to mend the environment if that is to blame for an import,
	// and otherwise returns "".
	Cure func(name string) string
}

// Sift takes out the diagnostics that the environment is to blame for. It returns
// the others, the imports in question, sorted, and their distinct cures.
func (r Rules) Sift(f File) (kept []messages.Diagnostic, imports, cures []string) {
	if !strings.Contains(f.Warning, r.warning) {
		return f.Diagnostics, nil, nil
	}
	verdicts := map[string]string{"": ""}
	blamed := func(name string) bool {
		cure, asked := verdicts[name]
		if !asked {
			cure = f.Cure(name)
			if verdicts[name] = cure; cure != "" {
				imports, cures = append(imports, name), append(cures, cure)
			}
		}
		return cure != ""
	}
	for _, name := range f.Lacking {
		blamed(plain.Line(name, maxNameChars))
	}
	source := sync.OnceValue(func() paths { return pathsIn(f.Text) })
	if r.warning != "" {
		// Such a server says nothing of most uses of what it has not loaded.
		for _, name := range source().roots() {
			blamed(name)
		}
	}
	for _, d := range f.Diagnostics {
		name, matched := r.match(d)
		if matched && name == "" {
			name = source().rootAt(d.Range)
		}
		if !blamed(name) {
			kept = append(kept, d)
		}
	}
	// What an unresolved import would have declared cannot be told from a mistake.
	if imports != nil || r.warning != "" {
		kept = slices.DeleteFunc(kept, func(d messages.Diagnostic) bool {
			follows := r.follows(d, imports)
			if follows && imports == nil {
				// It reaches the missing dependency through the project's own code.
				imports, cures = []string{plain.Line(source().rootAt(d.Range), maxNameChars)}, []string{r.cure}
			}
			return follows
		})
	}
	slices.Sort(imports)
	slices.Sort(cures)
	return kept, imports, slices.Compact(cures)
}
