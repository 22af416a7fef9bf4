// Package lang is the table of languages. Each folder below it holds what is known of one
// language's checkers: how to find its projects, run the checker, and read its output.
package lang

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lang/c"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/golang"
	"github.com/lspfleet/lspfleet/internal/lang/java"
	"github.com/lspfleet/lspfleet/internal/lang/python"
	"github.com/lspfleet/lspfleet/internal/lang/rust"
	"github.com/lspfleet/lspfleet/internal/lang/typescript"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

var languages = []language.Language{
	golang.Language,
	typescript.Language,
	python.Language,
	c.Language,
	rust.Language,
	java.Language,
}

// Checkers lists the presets of all checkers.
func Checkers() (presets []verdict.Preset) {
	for _, l := range languages {
		presets = append(presets, l.Checkers...)
	}
	return presets
}

// IsPackageStore reports whether a folder of that name holds installed packages.
func IsPackageStore(name string) bool {
	for i := range languages {
		if slices.Contains(languages[i].PackageStores, name) {
			return true
		}
	}
	return false
}

// EnvironmentMarkers lists the names of files that make their folder an installed environment.
func EnvironmentMarkers() (names []string) {
	for _, l := range languages {
		names = append(names, l.EnvironmentMarkers...)
	}
	return names
}
