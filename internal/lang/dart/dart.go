// Package dart is all that is known of Dart.
package dart

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/dart/checker"
	"github.com/lspfleet/lspfleet/internal/lang/dart/environment"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:       "dart",
	Servers:    presets,
	Checkers:   checker.Presets,
	Toolchains: environment.Toolchains,
	Variables:  []string{"PUB_CACHE"},
}
