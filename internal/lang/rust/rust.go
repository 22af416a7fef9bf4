// Package rust is all that is known of Rust.
package rust

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/rust/checker"
	"github.com/lspfleet/lspfleet/internal/lang/rust/server"
	"github.com/lspfleet/lspfleet/internal/lang/rust/source"
)

// Language is its row in the table.
var Language = language.Language{
	Name:     "rust",
	Checkers: checker.Presets,
	Imports:  source.Rules,
	Quirks:   server.Quirks,
}
