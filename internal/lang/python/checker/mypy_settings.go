package checker

// This file reads mypy's settings, and chooses its files where they name none.

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

var mypyConfigs = []configFile{
	{name: "mypy.ini"},
	{name: ".mypy.ini"},
	toolTable("mypy"),
	{"setup.cfg", lazy.Regexp(`(?m)^\[mypy\]`)},
}

type mypySettings struct {
	// values has the global options that are not empty.
	values map[string]string
	// silencesImports says that some imported files are read, but not reported on.
	silencesImports bool
	// harmless is the file's text with no option that runs the project's code.
	harmless string
}

func (m mypySettings) has(key string) bool { return m.values[key] != "" }

func (m mypySettings) namesTargets() bool {
	return m.has("files") || m.has("packages") || m.has("modules")
}

var (
	// codeOptions load or start the project's code. Workers are started as modules, in its folder.
	codeOptions = []string{"plugins", "python_executable", "num_workers"}
	// codeOption finds them in any section of an INI file.
	codeOption    = lazy.Regexp(`(?i)(` + strings.Join(codeOptions, "|") + `)([^\w\n]*[=:])`)
	iniOption     = lazy.Regexp(`^(\w+)\s*[=:](.*)`)
	silentImports = lazy.Regexp(`follow_imports\W+silent`)
)

func readMypySettings(file, text string) (mypySettings, error) {
	settings := mypySettings{values: map[string]string{}, silencesImports: silentImports.MatchString(text)}
	if path.Ext(file) != ".toml" {
		settings.readINI(text)
		return settings, nil
	}
	if err := settings.readTOML(text); err != nil {
		return settings, fmt.Errorf("%s cannot be read: %w", file, err)
	}
	return settings, nil
}

func (m *mypySettings) readINI(text string) {
	// mypy passes over an option whose name starts with x_.
	m.harmless = codeOption.ReplaceAllString(text, "x_$1$2")
	var section, key string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		match := iniOption.FindStringSubmatch(line)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			section, _, _ = strings.Cut(line[1:], "]")
		case section != "mypy" && section != "DEFAULT":
		case match != nil:
			key = strings.ToLower(match[1])
			m.values[key] = strings.TrimSpace(match[2])
		default:
			m.values[key] += line
		}
	}
}

func (m *mypySettings) readTOML(text string) error {
	var manifest struct {
		Tool struct {
			Mypy map[string]tomlValue `toml:"mypy"`
		} `toml:"tool"`
	}
	if _, err := toml.Decode(text, &manifest); err != nil {
		return err
	}
	for key, value := range manifest.Tool.Mypy {
		m.values[key] = strings.Trim(fmt.Sprint(value), "[]")
	}
	for _, key := range codeOptions {
		delete(manifest.Tool.Mypy, key)
	}
	harmless, err := toml.Marshal(manifest)
	m.harmless = string(harmless)
	return err
}

// mypyExclusions is a pattern for what `mypy .` would trip on: folders that are ignored or
// built, other projects, and a second module of one name, such as another conftest.py.
func (s *setup) mypyExclusions(settings mypySettings) string {
	var files []string
	tops := map[string]bool{}
	for _, file := range s.candidates() {
		file = below(s.dir, file)
		top, _, _ := strings.Cut(file, "/")
		if top != "build" && top != "dist" {
			files = append(files, file)
			tops[top] = true
		}
	}
	var excluded []string
	for _, dir := range s.foreign() {
		excluded = append(excluded, below(s.dir, dir))
	}
	if !strings.EqualFold(settings.values["explicit_package_bases"], "true") {
		excluded = append(excluded, duplicateModules(files)...)
	}
	pattern := "^(?!" + anyOf(slices.Sorted(maps.Keys(tops))) + ")"
	if excluded != nil {
		pattern += "|^" + anyOf(excluded)
	}
	return pattern
}

// anyOf is a pattern for some paths and all below them.
func anyOf(paths []string) string {
	quoted := make([]string, len(paths))
	for i, file := range paths {
		quoted[i] = regexp.QuoteMeta(file)
	}
	return "(" + strings.Join(quoted, "|") + ")(/|$)"
}

// duplicateModules lists the top modules and packages whose name one nearer the top has taken.
func duplicateModules(files []string) (duplicates []string) {
	packages := map[string]bool{}
	for _, file := range files {
		if strings.HasPrefix(path.Base(file), "__init__.") {
			packages[path.Dir(file)] = true
		}
	}
	tops := map[string]bool{}
	for _, file := range files {
		top := file
		for _, dir := range upward(path.Dir(file)) {
			if packages[dir] {
				top = dir
			}
		}
		tops[top] = true
	}
	byDepth := func(a, b string) int { return cmp.Or(strings.Count(a, "/")-strings.Count(b, "/"), cmp.Compare(a, b)) }
	homes := map[string]string{}
	for _, top := range slices.SortedFunc(maps.Keys(tops), byDepth) {
		name := strings.TrimSuffix(path.Base(top), path.Ext(top))
		homes[name] = cmp.Or(homes[name], path.Dir(top))
		if homes[name] != path.Dir(top) {
			duplicates = append(duplicates, top)
		}
	}
	return duplicates
}
