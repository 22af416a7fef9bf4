package checker

// This file foresees from mypy's settings and comments which errors it will report.

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/lang/python/source"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A mypyStance is mypy's in one project.
type mypyStance struct {
	*setup
	settings mypySettings
	// excluded matches paths from the project's folder.
	excluded []*regexp.Regexp
}

func foreseeMypy(s *setup) stance {
	settings, _ := readMypySettings(s.config, s.State.Text(s.config)) // the verdict says what is wrong with them
	m := mypyStance{setup: s, settings: settings, excluded: compileExclusions(settings.exclude)}
	ignores := func(f fault) bool { return f.isIgnored("type") }
	return stance{looksAt: m.looksAt, ignores: ignores, allows: m.allows, inference: m.inference}
}

// verbosePart matches what Python leaves out of a pattern that starts with (?x): that flag, comments
// and white space. Its group is an escape or a class, in which they are kept.
var verbosePart = lazy.Regexp(`(\\.|\[\^?\]?(?:\\.|[^\]])*\])|\(\?x\)|#.*|\s`)

// compileExclusions passes over a pattern that only Python can read, and one that would match every file.
func compileExclusions(texts []string) (patterns []*regexp.Regexp) {
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if strings.Contains(text, "(?x)") {
			text = verbosePart.ReplaceAllString(text, "$1")
		}
		if pattern, err := regexp.Compile(text); err == nil && !pattern.MatchString("") {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// inlineOptions matches the comments that configure one file.
var inlineOptions = lazy.Regexp(`(?m)^# mypy: .*`)

func (m mypyStance) looksAt(f fault) bool {
	names := m.moduleNames(f.Path)
	inline := strings.Join(inlineOptions.FindAllString(f.text, -1), "\n")
	if !m.isTarget(f.Path, names) || isTrue(m.option("ignore_errors", names...)) || strings.Contains(inline, "ignore-errors") {
		return false
	}
	// It follows the imports of every function.
	return !f.isUntyped || f.kind == unknownModule || m.checksUntyped(names, inline)
}

// checksUntyped takes the names of a module, and the comments that configure it.
func (m mypyStance) checksUntyped(names []string, inline string) bool {
	isSet := isTrue(cmp.Or(m.option("check_untyped_defs", names...), m.settings.values["strict"]))
	return isSet || strings.Contains(strings.ReplaceAll(inline, "_", "-"), "check-untyped-defs")
}

func (m mypyStance) inference(file, text string) source.Inference {
	inline := strings.Join(inlineOptions.FindAllString(text, -1), "\n")
	// The operator's arguments may turn that on too.
	if len(m.Checker.Args) > 0 || m.checksUntyped(m.moduleNames(file), inline) {
		return source.Attributes
	}
	return source.AttributesIfAnnotated
}

func (m mypyStance) allows(f fault) reported.Agreement {
	const missing = "ignore_missing_imports"
	isListed := f.module() != "" && isTrue(m.override(missing, f.module()))
	if isListed || m.isFoundIn(m.searched(), f) {
		return reported.Excused
	}
	if f.kind.isOfTypes && m.settings.has("plugins") {
		return reported.Unshared
	}
	disabled := inlineOptions.FindAllString(f.text, -1)
	disabled = slices.DeleteFunc(disabled, func(comment string) bool { return !strings.Contains(comment, "disable-error-code") })
	disabled = append(disabled, m.settings.values["disable_error_code"], m.override("disable_error_code", m.moduleNames(f.Path)...))
	if f.isAmong(strings.Join(disabled, ",")) || f.kind == unknownModule && isTrue(m.option(missing, f.module())) {
		return reported.Doubted
	}
	return reported.Agreed
}

// isTarget reports whether mypy is asked about a file. It may come to others through their imports.
func (m mypyStance) isTarget(file string, names []string) bool {
	values := m.settings.values
	inProject := below(m.dir, file)
	if slices.ContainsFunc(m.excluded, func(pattern *regexp.Regexp) bool { return pattern.MatchString(inProject) }) {
		return false
	}
	if m.inherits() || !m.settings.namesTargets() {
		return true
	}
	isNamed := func(pattern string) bool { return matchesModule(pattern+".*", names) }
	files := scope{include: m.paths(values["files"])}
	return files.covers(file) == verdict.Judged || slices.ContainsFunc(items(values["packages"]+","+values["modules"]), isNamed)
}

// searched are the folders that the settings add to its search path.
func (m mypyStance) searched() []string {
	return m.paths(strings.ReplaceAll(m.settings.values["mypy_path"], ":", ","))
}

// paths makes a list of them relative to the root.
func (m mypyStance) paths(list string) (paths []string) {
	dir := m.State.Abs(path.Dir(m.config))
	expand := strings.NewReplacer("${MYPY_CONFIG_FILE_DIR}", dir, "$MYPY_CONFIG_FILE_DIR", dir)
	for _, item := range items(list) {
		paths = append(paths, m.locate(expand.Replace(item)))
	}
	return paths
}

// moduleNames are those that a file may have: from its outermost package, and from the project's folder or its src.
func (m mypyStance) moduleNames(file string) []string {
	module := strings.TrimSuffix(strings.TrimSuffix(file, path.Ext(file)), "/__init__")
	base := path.Dir(file)
	for base != "." && m.State.Exists(base+"/__init__.py") {
		base = path.Dir(base)
	}
	dotted := func(name string) string { return strings.ReplaceAll(name, "/", ".") }
	return []string{dotted(below(base, module)), dotted(strings.TrimPrefix(below(m.dir, module), "src/"))}
}

// option is the value for a module, which goes by one of some names.
func (m mypyStance) option(key string, names ...string) string {
	return cmp.Or(m.override(key, names...), m.settings.values[key])
}

// override is the value that the most exact pattern gives a module, or "".
func (m mypyStance) override(key string, names ...string) (value string) {
	best := -1
	for _, o := range m.settings.overrides {
		for _, pattern := range items(o.modules) {
			exactness := len(strings.TrimSuffix(pattern, ".*")) * 2
			if !strings.Contains(pattern, "*") {
				exactness++
			}
			if o.values[key] != "" && exactness >= best && matchesModule(pattern, names) {
				best, value = exactness, o.values[key]
			}
		}
	}
	return value
}

// matchesModule takes a pattern in which a star stands for any number of parts.
func matchesModule(pattern string, names []string) bool {
	glob := strings.NewReplacer(".", "/", "*", "**").Replace(pattern)
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := doublestar.Match(glob, strings.ReplaceAll(name, ".", "/"))
		return matched
	})
}

func items(list string) (all []string) {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			all = append(all, item)
		}
	}
	return all
}

func isTrue(value string) bool {
	return slices.Contains([]string{"true", "yes", "on", "1"}, strings.ToLower(value))
}
