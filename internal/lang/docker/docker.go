// Package docker is all that is known of Dockerfiles.
package docker

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:     "docker",
	Servers:  presets,
	Dialects: dialects,
}
