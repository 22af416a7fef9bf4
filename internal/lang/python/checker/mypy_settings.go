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
	{"setup.cfg", lazy.Regexp(lineStart + `\[mypy\]`)},
}

type mypySettings struct {
	// values has the global options. A list has a line or a comma between its items.
	values map[string]string
	// exclude has the patterns of that option. Only a list in TOML has several: line breaks part none.
	exclude []string
	// overrides have the options for some modules.
	overrides []mypyOverride
	// silencesImports says that some imported files are read, but not reported on.
	silencesImports bool
	// harmless is the file's text with no option that runs the project's code.
	harmless string
}

type mypyOverride struct {
	// modules is a list of patterns.
	modules string
	values  map[string]string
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
		settings.exclude = []string{settings.values["exclude"]}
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
	var key string
	// values is nil in a section that is not mypy's.
	var values map[string]string
	for line := range strings.Lines(strings.ReplaceAll(text, "\r", "\n")) {
		line = strings.TrimSpace(line)
		match := iniOption.FindStringSubmatch(line)
		switch {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			section, _, _ := strings.Cut(line[1:], "]")
			values = m.startSection(section)
		case values == nil:
		case match != nil:
			key = strings.ToLower(match[1])
			values[key] = strings.TrimSpace(match[2])
		default:
			values[key] = strings.TrimSpace(values[key] + "\n" + line)
		}
	}
}

func (m *mypySettings) startSection(name string) map[string]string {
	if name == "mypy" || name == "DEFAULT" {
		return m.values
	}
	modules, isOverride := strings.CutPrefix(name, "mypy-")
	if !isOverride {
		return nil
	}
	values := map[string]string{}
	m.overrides = append(m.overrides, mypyOverride{modules, values})
	return values
}

// flatten words a table's values as an INI file would.
func flatten(table map[string]tomlValue) map[string]string {
	values := map[string]string{}
	for key, value := range table {
		values[key] = strings.Join(textsOf(value), "\n")
	}
	return values
}

// textsOf words the items of a list, or a single value.
func textsOf(value tomlValue) (texts []string) {
	list, isList := value.([]tomlValue)
	if !isList && value != nil {
		list = []tomlValue{value}
	}
	for _, item := range list {
		texts = append(texts, fmt.Sprint(item))
	}
	return texts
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
	m.values = flatten(manifest.Tool.Mypy)
	m.exclude = textsOf(manifest.Tool.Mypy["exclude"])
	var sections struct {
		Tool struct {
			Mypy struct{ Overrides []map[string]tomlValue }
		}
	}
	_, _ = toml.Decode(text, &sections) // It is for mypy to say what is wrong with them.
	for _, table := range sections.Tool.Mypy.Overrides {
		values := flatten(table)
		m.overrides = append(m.overrides, mypyOverride{values["module"], values})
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
