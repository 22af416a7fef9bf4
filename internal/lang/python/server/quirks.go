// Package server has what a check must allow for in the servers of Python.
package server

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/messages"
)

// Quirks are those of the language.
var Quirks = &quirks.Quirks{
	BroadCodes: []string{
		"invalid-syntax", "unresolved-reference", "unresolved-import", "unresolved-attribute",
		"missing-argument", "unknown-argument", "too-many-positional-arguments",
		"reportUndefinedVariable", "reportMissingImports", "reportAttributeAccessIssue", "reportCallIssue",
	},
	// pyright gives a syntax error no code.
	IsSyntax:    func(d messages.Diagnostic) bool { return d.Code == "" },
	FolderFiles: []string{"__init__"},
}
