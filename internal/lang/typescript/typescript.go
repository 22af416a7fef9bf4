// Package typescript is all that is known of TypeScript and JavaScript.
package typescript

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/checker"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/server"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/source"
)

// Language is its row in the table.
var Language = language.Language{
	Name:          "typescript",
	PackageStores: []string{"node_modules"},
	Checkers:      checker.Presets,
	Imports:       source.Rules,
	Quirks:        server.Quirks,
}
