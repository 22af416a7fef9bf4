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

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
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
// name of the qualified path that the diagnostic marks. An effect with a group
// follows only from an import that has that word in its name.
func NewRules(s config.Server) (Rules, error) {
	signs, err := compile("unresolved_imports", s.UnresolvedImports)
	if err != nil {
		return Rules{}, err
	}
	effects, err := compile("unresolved_effects", s.UnresolvedEffects)
	if err != nil {
		return Rules{}, err
	}
	return Rules{signs: signs, effects: effects, warning: s.UnresolvedWarning, cure: s.UnresolvedCure}, nil
}

func compile(key string, list []string) ([]*regexp.Regexp, error) {
	var patterns []*regexp.Regexp
	for _, text := range list {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, fmt.Errorf("%s has %q (%w); correct it", key, text, err)
		}
		if text == "" || pattern.NumSubexp() > 1 {
			const format = "%s has %q; give a regular expression with at most one group, around the import's name"
			return nil, fmt.Errorf(format, key, text)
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

var word = lazy.Regexp(`\w+`)

// follows reports whether d is a usual effect of some unresolved imports.
func (r Rules) follows(d messages.Diagnostic, imports []string) bool {
	return slices.ContainsFunc(r.effects, func(effect *regexp.Regexp) bool {
		groups := effect.FindStringSubmatch(d.Code + ": " + d.Message)
		if len(groups) < 2 {
			return groups != nil
		}
		words := word.FindAllString(strings.Join(imports, " "), -1)
		return slices.Contains(words, groups[1])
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
	// Paths finds an import in Text where a diagnostic does not name it. It may be nil.
	Paths *quirks.Paths
	// Cure says how to fix the environment if that is to blame for an import,
	// and otherwise returns "".
	Cure func(name string) string
}

// Sift takes out the diagnostics that the environment is to blame for. It returns
// the others, the imports in question, sorted, and their distinct cures.
func (r Rules) Sift(f File) (kept []messages.Diagnostic, imports, cures []string) {
	if !strings.Contains(f.Warning, r.warning) {
		return f.Diagnostics, nil, nil
	}
	s := sieve{file: f, isLacking: map[string]bool{"": false}}
	for _, name := range f.Lacking {
		s.ask(plain.Line(name, maxNameChars))
	}
	if r.warning != "" {
		// Such a server says nothing of most uses of what it has not loaded.
		for _, name := range s.roots().All() {
			s.ask(name)
		}
	}
	for _, d := range f.Diagnostics {
		name, matched := r.match(d)
		if matched && name == "" {
			name = s.roots().At(d.Range)
		}
		s.ask(name)
		if !s.isLacking[name] {
			kept = append(kept, d)
		}
	}
	if s.imports != nil || r.warning != "" {
		kept = r.withoutEffects(&s, kept)
	}
	slices.Sort(s.imports)
	slices.Sort(s.cures)
	return kept, s.imports, slices.Compact(s.cures)
}

// withoutEffects takes out the uses of what an unresolved import would have declared,
// which look the same as mistakes.
func (r Rules) withoutEffects(s *sieve, list []messages.Diagnostic) []messages.Diagnostic {
	kept := list[:0]
	for _, d := range list {
		if !r.follows(d, s.imports) {
			kept = append(kept, d)
		} else if s.imports == nil {
			// It reaches the missing dependency through the project's own code.
			s.add(plain.Line(s.roots().At(d.Range), maxNameChars), r.cure)
		}
	}
	return kept
}

// A sieve gathers the imports of one file that the environment lacks.
type sieve struct {
	file File
	// isLacking has an entry for each name that the environment was asked about.
	isLacking      map[string]bool
	imports, cures []string
	// parsed is nil until the text is needed.
	parsed quirks.Roots
}

// ask asks the environment about an import, once.
func (s *sieve) ask(name string) {
	if _, asked := s.isLacking[name]; asked {
		return
	}
	cure := s.file.Cure(name)
	s.isLacking[name] = cure != ""
	if cure != "" {
		s.add(name, cure)
	}
}

func (s *sieve) add(name, cure string) {
	s.imports = append(s.imports, name)
	s.cures = append(s.cures, cure)
}

func (s *sieve) roots() quirks.Roots {
	if s.file.Paths == nil {
		return noRoots{}
	}
	if s.parsed == nil {
		s.parsed = s.file.Paths.Roots(s.file.Text)
	}
	return s.parsed
}

type noRoots struct{}

func (noRoots) All() []string            { return nil }
func (noRoots) At(messages.Range) string { return "" }
