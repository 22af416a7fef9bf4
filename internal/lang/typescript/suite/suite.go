// Package suite knows the tests of TypeScript and JavaScript, and how to run some of them.
package suite

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/source"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/affected"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

const manifestName = "package.json"

// Rules are those of the language.
var Rules = &affected.Rules{
	Imports:      source.Rules,
	Markers:      []string{manifestName},
	Configures:   func(file string) bool { return path.Base(file) == manifestName || isSettings(file) },
	NewDescriber: newDescriber,
}

var (
	settingsName = lazy.Regexp(`^(?:(?:vitest|vite|jest|playwright|ava|babel|karma)\b.*\.(?:config|conf|workspace|projects)\.\w+` +
		`|(?:vitest|jest)\.(?:config|setup)\..*|\.mocharc\.\w+|bunfig\.toml)$`)
	testName = lazy.Regexp(`[._-](?:test|spec|test-d|cy)\.[cm]?[jt]sx?$|^test\.[cm]?[jt]s$`)
	testCall = lazy.Regexp(`(?m)^\s*(?:await\s+)?(?:describe|suite|it|test|Deno\.test)(?:\.\w+)*[(\x60]`)
	// computedImport matches an import of anything but one plain string.
	computedImport = lazy.Regexp(`\b(?:import|require|importActual|requireActual)\(\s*(?:[^'"\s)]|['"][^'"\n]*['"]\s*\+)`)
	mockedModule   = lazy.Regexp(`(?:Actual|[mM]ock|MockModule|mockModule)\b[^\n(]*\(\s*['"]([^'"\n]+)`)
	pathWord       = lazy.Regexp(`[\pL\w@./-]+`)

	// loadsAnySource are the signs of code, or of settings, that bring in modules with no import of each.
	loadsAnySource = []string{"import.meta.glob", "require.context(", "unplugin-auto-import", "unplugin-vue-components", "@nuxt/test-utils"}
	// seesAnyFile are those of code that runs a program, drives a browser, or reads sources that it does not name.
	seesAnyFile = []string{
		"child_process", "execa", "tinyexec", "cross-spawn", "shelljs", "Bun.spawn", "Deno.Command",
		"playwright", "puppeteer", "cy.visit(", "readdir", "globSync(", "globby", "fast-glob",
	}
	// builtins are the modules of Node.js that need no prefix.
	builtins = strings.Fields(`assert async_hooks buffer child_process cluster console constants crypto dgram diagnostics_channel dns
		domain events fs http http2 https inspector module net os path perf_hooks process punycode querystring readline repl stream
		string_decoder timers tls tty url util v8 vm worker_threads zlib`)
)

func isSettings(file string) bool { return settingsName.MatchString(path.Base(file)) }

// A manifest is the part of a package.json that bears on tests.
type manifest struct {
	Name                                                                  string
	Scripts                                                               map[string]string
	Dependencies, DevDependencies, PeerDependencies, OptionalDependencies map[string]string
	Jest, Mocha, Ava                                                      json.RawMessage
}

func (m manifest) dependsOn(name string) bool {
	return m.Dependencies[name]+m.DevDependencies[name]+m.PeerDependencies[name]+m.OptionalDependencies[name] != ""
}

type describer struct {
	*affected.Workspace
	// manifests and the names of settings are by folder, and folders by the names of their packages.
	manifests         map[string]manifest
	settings, folders map[string][]string
}

func newDescriber(w *affected.Workspace) affected.Describer {
	d := &describer{w, map[string]manifest{}, map[string][]string{}, map[string][]string{}}
	for _, file := range w.Paths {
		dir := path.Dir(file)
		switch {
		case path.Base(file) == manifestName:
			var m manifest
			projectfile.DecodeCommentedJSON(w.Text(file), &m)
			d.manifests[dir] = m
			d.folders[m.Name] = append(d.folders[m.Name], dir)
		case isSettings(file):
			d.settings[dir] = append(d.settings[dir], path.Base(file))
		}
	}
	return d.describe
}

func (d *describer) describe(f affected.File) affected.Traits {
	dir, name := path.Dir(f.Path), path.Base(f.Path)
	if name == manifestName {
		return affected.Traits{Serves: dir, Imports: setupModules(d.manifests[dir].testSettings())}
	}
	t := affected.Traits{Imports: namedModules(f.Text), LoadsAnySource: affected.ContainsAny(f.Text, loadsAnySource...)}
	if affected.ContainsAny(f.Text, "import(", "require(", "Actual(") && computedImport.MatchString(f.Text) {
		t.LoadsAnySource = true
	}
	d.addUnresolved(&t, f)
	switch {
	case isSettings(f.Path):
		t.Serves = dir
		t.Imports = append(t.Imports, setupModules(f.Text)...)
		return t
	case strings.Contains("/"+f.Path, "/__mocks__/"), strings.HasPrefix(name, "setupTests."):
		t.Serves, _ = d.Nearest(f.Path, manifestName)
	default:
		d.addTest(&t, f)
	}
	t.SeesAnyFile = (t.IsTest || affected.IsForTests(f.Path)) && affected.ContainsAny(f.Text, seesAnyFile...)
	return t
}

func (d *describer) addTest(t *affected.Traits, f affected.File) {
	isForTests := affected.IsForTests(f.Path)
	t.IsTest = testName.MatchString(path.Base(f.Path)) || strings.Contains(f.Text, "import.meta.vitest") ||
		isForTests && testCall.MatchString(f.Text)
	if !t.IsTest && !isForTests {
		return
	}
	dir, tool := d.toolOf(f)
	t.IsTest = t.IsTest || slices.Contains(tool.folders, path.Base(path.Dir(f.Path))) && !strings.Contains(f.Path, ".d.")
	if t.IsTest {
		d.addRunner(t, f, dir, tool)
	}
}

// testSettings is the text in which a package may name its setup files.
func (m manifest) testSettings() string {
	text := string(slices.Concat(m.Jest, m.Mocha, m.Ava))
	for name, script := range m.Scripts {
		if strings.Contains(name, "test") {
			text += " " + script
		}
	}
	return text
}

// setupModules takes each word of a runner's settings for a path from their folder, if it looks like one.
func setupModules(text string) (modules []string) {
	for _, word := range pathWord.FindAllString(text, -1) {
		if strings.ContainsAny(word, "./") && strings.Trim(word, "./") != "" {
			// What follows <rootDir> starts with a slash.
			modules = append(modules, "./"+word, word)
		}
	}
	return modules
}

// namedModules lists the modules that strings may name, as for a mock or a worker.
func namedModules(text string) (modules []string) {
	for piece := range affected.Strings(text) {
		if lexer.HasAnyPrefix(piece, "./", "../") && strings.Trim(piece, "./") != "" {
			name, _, _ := strings.Cut(piece, "?")
			modules = append(modules, name)
		}
	}
	if affected.ContainsAny(text, "vi.", "jest.", "mock.") {
		for _, match := range mockedModule.FindAllStringSubmatch(text, -1) {
			modules = append(modules, match[1])
		}
	}
	return modules
}

// addUnresolved allows for the imports that only a bundler's or a runner's aliases explain.
func (d *describer) addUnresolved(t *affected.Traits, f affected.File) {
	for _, written := range f.Imports {
		name, _, _ := strings.Cut(written, "?")
		if d.Resolves(f.Path, name) {
			continue
		}
		beside := path.Join(path.Dir(f.Path), name)
		owner := packageOf(name)
		switch {
		case strings.HasPrefix(name, ".") && d.Has(beside):
			t.Loads = append(t.Loads, beside)
		case owner != "" && d.folders[owner] != nil:
			t.Loads = append(t.Loads, d.folders[owner]...)
		case !d.isLibrary(f.Path, owner):
			t.LoadsAnySource = true
		}
	}
}

func packageOf(name string) string {
	first, rest, _ := strings.Cut(name, "/")
	if !strings.HasPrefix(first, "@") {
		return first
	}
	second, _, _ := strings.Cut(rest, "/")
	return first + "/" + second
}

func (d *describer) isLibrary(file, name string) bool {
	if lexer.HasAnyPrefix(name, "node:", "bun:", "npm:", "jsr:", "https:") || slices.Contains(builtins, name) {
		return true
	}
	for dir := range imports.Ancestors(file) {
		if m := d.manifests[dir]; m.dependsOn(name) || m.dependsOn("@types/"+name) {
			return true
		}
	}
	return false
}
