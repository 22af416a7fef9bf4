// Package shell is all that is known of shell scripts.
package shell

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:     "shell",
	Servers:  presets,
	Dialects: dialects,
	FileTypes: []language.FileType{
		{ID: "shellscript", Extensions: []string{"sh", "bash"}},
	},
}
