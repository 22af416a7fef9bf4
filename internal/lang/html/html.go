// Package html is all that is known of HTML.
package html

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:     "html",
	Servers:  presets,
	Dialects: dialects,
	FileTypes: []language.FileType{
		{ID: "html", Extensions: []string{"htm"}},
	},
}
