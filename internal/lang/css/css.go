// Package css is all that is known of CSS, SCSS and Less.
package css

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:     "css",
	Servers:  presets,
	Dialects: dialects,
}
