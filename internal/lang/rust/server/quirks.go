// Package server has what a check must allow for in the servers of Rust.
package server

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/messages"
)

// Quirks are those of the language.
var Quirks = &quirks.Quirks{
	// A name, an import, a field or a method is missing; the arguments or the types do not match.
	BroadCodes: []string{
		"unresolved", "E0425", "E0432", "E0559", "E0599", "E0063", "E0107", "E0308",
	},
	IsSyntax:    func(messages.Diagnostic) bool { return false }, // rust-analyzer labels each
	FolderFiles: []string{"mod"},
	Paths:       &quirks.Paths{Names: namesInPaths, Roots: rootsIn},
}
