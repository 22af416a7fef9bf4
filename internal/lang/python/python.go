// Package python is all that is known of Python.
package python

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/python/checker"
	"github.com/lspfleet/lspfleet/internal/lang/python/server"
	"github.com/lspfleet/lspfleet/internal/lang/python/source"
)

// Language is its row in the table.
var Language = language.Language{
	Name:               "python",
	PackageStores:      []string{"site-packages"},
	EnvironmentMarkers: []string{"pyvenv.cfg"},
	Checkers:           checker.Presets,
	Imports:            source.Rules,
	Quirks:             server.Quirks,
}
