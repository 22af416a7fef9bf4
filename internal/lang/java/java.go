// Package java is all that is known of Java.
package java

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/java/checker"
	"github.com/lspfleet/lspfleet/internal/lang/java/environment"
	"github.com/lspfleet/lspfleet/internal/lang/java/source"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:        "java",
	Servers:     presets,
	Checkers:    checker.Presets,
	NewForecast: checker.NewForecast,
	Toolchains:  environment.Toolchains,
	Imports:     source.Rules,
	Heap:        environment.Heap,
}
