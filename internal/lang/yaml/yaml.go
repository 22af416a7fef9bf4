// Package yaml is all that is known of YAML.
package yaml

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:     "yaml",
	Servers:  presets,
	Dialects: dialects,
	FileTypes: []language.FileType{
		{ID: "yaml", Extensions: []string{"yaml", "yml"}},
	},
}
