// Package golang is all that is known of Go.
package golang

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/golang/checker"
	"github.com/lspfleet/lspfleet/internal/lang/golang/server"
	"github.com/lspfleet/lspfleet/internal/lang/golang/source"
)

// Language is its row in the table.
var Language = language.Language{
	Name:     "go",
	Checkers: checker.Presets,
	Imports:  source.Rules,
	Quirks:   server.Quirks,
}
