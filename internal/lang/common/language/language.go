// Package language has the one type behind which a language's folder stands.
package language

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

// A Language is all that is known of one language. Only its name is required.
type Language struct {
	// Name is the value of a server's imports key.
	Name string
	// Checkers are the presets of its checkers.
	Checkers []verdict.Preset
	// PackageStores are the names of folders that hold installed packages.
	PackageStores []string
	// EnvironmentMarkers are the names of files that make their folder an installed environment.
	EnvironmentMarkers []string
	// Imports says which files can see an edit.
	Imports *imports.Rules
	// Quirks are what a check must allow for in its servers.
	Quirks *quirks.Quirks
}
