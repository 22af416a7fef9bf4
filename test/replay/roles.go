package main

import (
	"path"
	"regexp"
	"strings"
)

// This file guesses from a file's name what part it plays in a build. That only steers the choice of
// turns: it has no say in how they are judged.

var (
	sourceName  = regexp.MustCompile(`\.(go|[cm]?tsx?|vue|svelte|astro|pyi?|c|cc|cpp|cxx|h|hh|hpp|rs|java|cs|dart)$`)
	testName    = regexp.MustCompile(`(^|/)(tests?|__tests__)/|[._](test|spec)\.`)
	headerName  = regexp.MustCompile(`\.(h|hh|hpp|d\.ts|pyi)$`)
	projectName = regexp.MustCompile(`(^|/)(go\.mod|go\.work|tsconfig[^/]*\.json|package\.json|pyproject\.toml|mypy\.ini|` +
		`pyrightconfig\.json|Cargo\.toml|CMakeLists\.txt|pom\.xml|pubspec\.yaml|[^/]*\.csproj)$`)
	// drawsIn matches a line of source that makes another file a part of the build.
	drawsIn  = regexp.MustCompile(`(?m)^.*(go:embed |include_str!|include_bytes!|# *include "|\bfrom ["']|\bimport[ (]["']).*$`)
	fileName = regexp.MustCompile(`[\w.-]+\.\w+`)
)

// inputsAmong picks the headers, and the data that a source file embeds or imports.
func (c *checkout) inputsAmong(files []string) (inputs []string) {
	named := map[string]bool{}
	for _, file := range files {
		if !sourceName.MatchString(file) {
			continue
		}
		lines := drawsIn.FindAllString(c.read(file), -1)
		for _, name := range fileName.FindAllString(strings.Join(lines, "\n"), -1) {
			named[name] = true
		}
	}
	for _, file := range files {
		isData := named[path.Base(file)] && !sourceName.MatchString(file)
		if isData || headerName.MatchString(file) {
			inputs = append(inputs, file)
		}
	}
	return inputs
}
