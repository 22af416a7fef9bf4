// Package lua is all that is known of Lua.
package lua

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

//go:embed presets
var presets embed.FS

// Language is its row in the table.
var Language = language.Language{
	Name:    "lua",
	Servers: presets,
	LoadsOf: requiresOf,
}
