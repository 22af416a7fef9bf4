// Package dart is all that is known of Dart.
package dart

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:    "dart",
	Servers: presets,
}
