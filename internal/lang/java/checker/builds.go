package checker

// This file divides a workspace into builds, by its files alone.

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A build is a Maven reactor, a Gradle build, or all the sources that lie in neither.
type build struct {
	state *verdict.State
	// tool is nil for the last kind, whose file is ".".
	tool *tool
	// file is where the build starts, and files are that and those of its modules.
	file  string
	files []string
	// parents are the poms that its own inherit from.
	parents []string
	// outputs are the folders that it writes to, in order.
	outputs []string
	// contents are its files of any kind, less those of builds inside it.
	contents []string
}

const pomName = "pom.xml"

var (
	gradleScripts  = []string{"build.gradle", "build.gradle.kts"}
	gradleSettings = []string{"settings.gradle", "settings.gradle.kts"}

	// sampleFolder matches where sources and build files are a test's data, or a build's copies.
	sampleFolder = lazy.Regexp(`(?:^|/)(?:testdata|_*fixtures_*|src/[^/]+/resources|src/it|target/(?:test-)?classes)/`)
	document     = lazy.Regexp(`(?i)\.(?:md|adoc|rst|png|jpe?g|gif|svg)$`)
	xmlComment   = lazy.Regexp(`(?s)<!--.*?-->`)
	modulePath   = lazy.Regexp(`<(?:module|subproject)>\s*([^<]*?)\s*</`)
	parentPath   = lazy.Regexp(`<relativePath>\s*([^<]*?)\s*</`)
)

func isSource(file string) bool { return strings.HasSuffix(file, ".java") }

func isGradleFile(file string) bool {
	return slices.Contains(gradleScripts, path.Base(file)) || slices.Contains(gradleSettings, path.Base(file))
}

// isInputOfJavac reports whether a file counts where no build tool runs.
func isInputOfJavac(file string) bool {
	names := []string{pomName, "gradle.properties", "libs.versions.toml", "lombok.config"}
	return isSource(file) || path.Ext(file) == ".jar" || isGradleFile(file) || slices.Contains(names, path.Base(file))
}

// findBuilds gives a folder that has the files of both tools to Maven, which also runs in a sandbox, unless Gradle is preferred.
func findBuilds(state *verdict.State, prefersGradle bool) []*build {
	var poms, scripts []string
	for _, file := range state.Files() {
		if path.Base(file) == pomName && !sampleFolder.MatchString(file) {
			poms = append(poms, file)
		} else if isGradleFile(file) && !sampleFolder.MatchString(file) {
			scripts = append(scripts, file)
		}
	}
	first, second := mavenBuilds(state, poms), gradleBuilds(state, scripts)
	if prefersGradle {
		first, second = second, first
	}

	var builds []*build
	owners := map[string]*build{}
	for _, b := range slices.Concat(first, second) {
		if owner := owners[path.Dir(b.file)]; owner != nil && owner.tool != b.tool {
			continue
		}
		builds = append(builds, b)
		for _, file := range b.files {
			owners[path.Dir(file)] = b
		}
	}
	loose := &build{state: state, file: "."}
	if owners["."] == nil {
		owners["."] = loose
	}
	for _, file := range state.Files() {
		dir := path.Dir(file)
		for owners[dir] == nil {
			dir = path.Dir(dir)
		}
		if owner := owners[dir]; !owner.writes(file) {
			owner.contents = append(owner.contents, file)
		}
	}
	loose.contents = slices.DeleteFunc(loose.contents, sampleFolder.MatchString)
	if slices.ContainsFunc(loose.contents, isSource) {
		builds = append(builds, loose)
	}
	return builds
}

// mavenBuilds makes a reactor of each pom that is no other's module.
func mavenBuilds(state *verdict.State, poms []string) (builds []*build) {
	modules, parents, isModule := map[string][]string{}, map[string][]string{}, map[string]bool{}
	for _, pom := range poms {
		text := xmlComment.ReplaceAllString(state.Text(pom), "")
		modules[pom] = pomsNamed(pom, modulePath, text)
		parents[pom] = append(pomsNamed(pom, parentPath, text), path.Join(path.Dir(pom), "..", pomName))
		for _, module := range modules[pom] {
			// A module that names the pom above it must not leave the reactor with no start.
			isModule[module] = isModule[module] || !verdict.Within(path.Dir(module), pom)
		}
	}
	for _, pom := range poms {
		if isModule[pom] {
			continue
		}
		b := &build{state: state, tool: maven, file: pom, files: []string{pom}}
		for i := 0; i < len(b.files); i++ {
			file := b.files[i]
			b.parents = append(b.parents, parents[file]...)
			b.outputs = append(b.outputs, path.Join(path.Dir(file), "target"))
			for _, module := range modules[file] {
				if state.Lists(module) && !slices.Contains(b.files, module) {
					b.files = append(b.files, module)
				}
			}
		}
		slices.Sort(b.outputs)
		builds = append(builds, b)
	}
	return builds
}

// pomsNamed resolves the paths that a pattern finds in a pom's text. Each may be a file or its folder.
func pomsNamed(pom string, pattern *lazy.Pattern, text string) (poms []string) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		named := path.Join(path.Dir(pom), strings.ReplaceAll(match[1], `\`, "/"))
		if path.Ext(named) != ".xml" {
			named = path.Join(named, pomName)
		}
		poms = append(poms, named)
	}
	return poms
}

// gradleBuilds gives each script to the nearest settings at or above it, as Gradle does.
func gradleBuilds(state *verdict.State, scripts []string) (builds []*build) {
	byStart := map[string]*build{}
	for _, script := range scripts {
		start := nearestSettings(state, script)
		b := byStart[start]
		if b == nil {
			b = &build{state: state, tool: gradle, file: start, outputs: []string{path.Join(path.Dir(start), ".gradle")}}
			byStart[start] = b
			builds = append(builds, b)
		}
		b.files = append(b.files, script)
	}
	for _, b := range builds {
		// A module needs no script of its own.
		for _, file := range state.Files() {
			module, _, hasSources := strings.Cut("/"+file, "/src/")
			switch {
			case !verdict.Within(path.Dir(b.file), file):
			case hasSources && isSource(file):
				b.outputs = append(b.outputs, path.Join(".", module, "build"))
			case isGradleFile(file):
				b.outputs = append(b.outputs, path.Join(path.Dir(file), "build"))
			}
		}
		slices.Sort(b.outputs)
		b.outputs = slices.Compact(b.outputs)
	}
	return builds
}

// nearestSettings is the script itself if there are none.
func nearestSettings(state *verdict.State, script string) string {
	for dir := path.Dir(script); ; dir = path.Dir(dir) {
		for _, name := range gradleSettings {
			if file := path.Join(dir, name); state.Lists(file) {
				return file
			}
		}
		if dir == "." {
			return script
		}
	}
}

func (b *build) writes(file string) bool {
	for end := len(file); end > 0; end = strings.LastIndex(file[:end], "/") {
		if _, isOutput := slices.BinarySearch(b.outputs, file[:end]); isOutput {
			return true
		}
	}
	return false
}

// sees takes in all that lies in a module, since a plugin may generate sources from any file.
func (b *build) sees(file string) bool {
	if b.tool == nil {
		_, isOwn := slices.BinarySearch(b.contents, file)
		return isInputOfJavac(file) && (isOwn || !b.state.Lists(file))
	}
	holds := func(buildFile string) bool { return verdict.Within(path.Dir(buildFile), file) }
	return slices.Contains(b.parents, file) || slices.ContainsFunc(b.files, holds) && !b.writes(file) && !document.MatchString(file)
}
