package lang

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// This file gathers the servers, checkers and toolchains of all languages.

// A ServerFile is the preset of one server, not yet parsed.
type ServerFile struct {
	Name string

	rank, path string
	language   *language.Language
}

// ServerFiles lists the presets of all servers, by rank.
func ServerFiles() (list []ServerFile) {
	for i, l := range languages {
		entries, _ := l.Servers.ReadDir("presets") // a language may have none
		for _, e := range entries {
			stem, isPreset := strings.CutSuffix(e.Name(), ".toml")
			if !isPreset {
				continue
			}
			rank, name, _ := strings.Cut(stem, "-")
			list = append(list, ServerFile{Name: name, rank: rank, path: "presets/" + e.Name(), language: &languages[i]})
		}
	}
	slices.SortStableFunc(list, func(a, b ServerFile) int { return strings.Compare(a.rank, b.rank) })
	return list
}

// OfPreset finds the language whose folder has a server's preset. For any other name it has nothing.
func OfPreset(name string) language.Language {
	for _, file := range ServerFiles() {
		if file.Name == name {
			return *file.language
		}
	}
	return language.Language{}
}

// TOML is the text of the preset.
func (f ServerFile) TOML() []byte {
	data, _ := f.language.Servers.ReadFile(f.path) // it is embedded, and has been listed
	return data
}

// FirstRelease is the JSON of what a preset put into the labels of warm templates in the
// first release, or nil. It lies beside the preset, and must not follow changes to that.
func FirstRelease(preset string) []byte {
	for _, l := range languages {
		if data, err := l.Servers.ReadFile("presets/" + preset + ".first-release.json"); err == nil {
			return data
		}
	}
	return nil
}

// Checkers lists the presets of all checkers.
func Checkers() []verdict.Preset {
	return gather(func(l *language.Language) []verdict.Preset { return l.Checkers })
}

// NewForecast is [language.Language.NewForecast] of the language that a server's imports key names. It may return nil.
func NewForecast(name, server string, checkers []verdict.Planning) verdict.Forecast {
	for i := range languages {
		if l := &languages[i]; l.Name == name && l.NewForecast != nil {
			return l.NewForecast(server, checkers)
		}
	}
	return nil
}

// Toolchains lists the rules that a server's toolchain key can name: the default, and then
// the others by name.
func Toolchains() []toolchain.Rule {
	own := gather(func(l *language.Language) []toolchain.Rule { return l.Toolchains })
	rules := slices.Concat(toolchain.General, own)
	slices.SortFunc(rules[1:], func(a, b toolchain.Rule) int { return strings.Compare(a.Name, b.Name) })
	return rules
}

// NewFinder makes a finder that knows all of those.
func NewFinder() *toolchain.Finder {
	return &toolchain.Finder{Languages: &toolchain.Languages{Rules: Toolchains(), Foreign: Foreign()}}
}

// ImportsChoices lists the languages that a server's imports key can name.
func ImportsChoices() (names []string) {
	for _, l := range languages {
		if l.Imports != nil {
			names = append(names, l.Name)
		}
	}
	return names
}

// DiagnosticsChoices lists the values that the languages add to a server's diagnostics key.
func DiagnosticsChoices() (names []string) {
	for _, l := range languages {
		if l.Quirks != nil && l.Quirks.Pull != nil {
			names = append(names, l.Quirks.Pull.Name)
		}
	}
	return names
}

// Samples lists the projects on which doctor tries servers.
func Samples() (samples []*language.Sample) {
	for _, l := range languages {
		if l.Sample != nil {
			samples = append(samples, l.Sample)
		}
	}
	return samples
}

// gather joins one list of each language.
func gather[T any](list func(*language.Language) []T) (all []T) {
	for i := range languages {
		all = append(all, list(&languages[i])...)
	}
	return all
}
