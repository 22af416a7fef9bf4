// Package c is all that is known of C and C++.
package c

import (
	"github.com/lspfleet/lspfleet/internal/lang/c/checker"
	"github.com/lspfleet/lspfleet/internal/lang/c/server"
	"github.com/lspfleet/lspfleet/internal/lang/c/source"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
)

// Language is its row in the table.
var Language = language.Language{
	Name:     "c",
	Checkers: checker.Presets,
	Imports:  source.Rules,
	Quirks:   server.Quirks,
}
