// Package json is all that is known of JSON.
package json

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:     "json",
	Servers:  presets,
	Dialects: dialects,
	FileTypes: []language.FileType{
		{ID: "json", Extensions: []string{"json"}},
	},
}
