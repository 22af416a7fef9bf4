// Package server has what a check must allow for in the servers of Rust.
package server

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
)

// Quirks are those of the language.
var Quirks = &quirks.Quirks{
	FolderFiles: []string{"mod"},
	Paths:       &quirks.Paths{Names: namesInPaths, Roots: rootsIn},
}
