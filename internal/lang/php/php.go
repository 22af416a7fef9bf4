// Package php is all that is known of PHP.
package php

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:       "php",
	Servers:    presets,
	Toolchains: []toolchain.Rule{{Name: "composer", Equip: equip}},
}
