// Package server has what a check must allow for in the servers of Python.
package server

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
)

// Quirks are those of the language.
var Quirks = &quirks.Quirks{FolderFiles: []string{"__init__"}}
