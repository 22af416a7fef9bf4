package environment

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file reads what it can of a Gradle build without running it.

// gradleBuild reads a build script as text. It finds the dependencies that are
// spelled out there or in a version catalogue, and none that code computes.
func gradleBuild(v *projects.View, dir string) (b javaBuild) {
	script := projects.Read(dir, gradleFiles[0]) + projects.Read(dir, gradleFiles[1])
	for _, match := range gradleRelease.FindAllStringSubmatch(script, -1) {
		if n := javaRelease(strings.ReplaceAll(match[2], "_", ".")); n > b.release {
			b.release = n
			b.strict = match[1] == "release"
		}
	}
	var catalogue map[string][]artifact
	if home := v.Nearest(dir, "gradle/libs.versions.toml"); home != "" {
		catalogue = versionCatalogue(filepath.Join(home, "gradle", "libs.versions.toml"))
	}
	for _, line := range gradleDependency.FindAllString(script, -1) {
		if strings.Contains(line, "latform(") {
			continue // it only chooses versions
		}
		spelled := slices.Concat(gradleCoordinates.FindAllStringSubmatch(line, -1), gradleNamedParts.FindAllStringSubmatch(line, -1))
		for _, m := range spelled {
			b.needs = append(b.needs, artifact{Group: m[1], Name: m[2], Version: m[3]})
		}
		for _, m := range gradleAlias.FindAllStringSubmatch(line, -1) {
			b.needs = append(b.needs, catalogue[m[1]]...)
		}
	}
	return b
}

var (
	gradleRelease = lazy.Regexp(`(JavaLanguageVersion\.of|(?:source|target)Compatibility|release)` +
		`(?:\.set)?[ =("']+(?:JavaVersion\.VERSION_)?([\d._]+)`)
	gradleDependency = lazy.Regexp(`(?m)(?:^|\{)[ \t]*"?\w*(?:[iI]mplementation|[aA]pi|[cC]ompile(?:Only(?:Api)?)?)"?` +
		`[ (](?:.*,[ \t\r]*\n)*.*`)
	gradleCoordinates = lazy.Regexp(`["']([\w.-]+):([\w.-]+)(?::([^"':@]*))?[^"']*["']`)
	gradleNamedParts  = lazy.Regexp(`group\s*[:=]\s*["']([\w.-]+)["'],\s*name\s*[:=]\s*["']([\w.-]+)["']` +
		`(?:,\s*version\s*[:=]\s*["']([^"']*))?`)
	gradleAlias = lazy.Regexp(`\blibs\.([\w.]+)`)
)

// versionCatalogue gives the libraries of libs.versions.toml by the names that a
// script has for them.
func versionCatalogue(path string) map[string][]artifact {
	file := projects.ReadTOML[struct {
		Versions  map[string]catalogueEntry
		Libraries map[string]catalogueEntry
		Bundles   map[string][]string
	}](path)
	accessor := strings.NewReplacer("-", ".", "_", ".").Replace
	found := map[string][]artifact{}
	for alias, e := range file.Libraries {
		parts := append(strings.Split(cmp.Or(e[""], e["module"], e["group"]+":"+e["name"]), ":"), "", "")
		version := cmp.Or(parts[2], e["version"], file.Versions[e["version.ref"]][""])
		found[accessor(alias)] = []artifact{{Group: parts[0], Name: parts[1], Version: version}}
	}
	for _, name := range slices.Sorted(maps.Keys(file.Bundles)) {
		for _, alias := range file.Bundles[name] {
			found["bundles."+accessor(name)] = append(found["bundles."+accessor(name)], found[accessor(alias)]...)
		}
	}
	return found
}

// A catalogueEntry is a string, under the key "", or a table with dotted keys.
type catalogueEntry map[string]string

// UnmarshalTOML accepts both forms.
func (e *catalogueEntry) UnmarshalTOML(value any) error {
	*e = catalogueEntry{}
	e.add("", value)
	return nil
}

func (e catalogueEntry) add(key string, value any) {
	switch value := value.(type) {
	case string:
		e[key] = value
	case map[string]any:
		for name, inner := range value {
			e.add(strings.TrimPrefix(key+"."+name, "."), inner)
		}
	}
}
