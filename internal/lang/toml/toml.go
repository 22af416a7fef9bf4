// Package toml is all that is known of TOML.
package toml

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:     "toml",
	Servers:  presets,
	Dialects: dialects,
}
