// Package source reads the sources of Go, to find which files can see an edit.
package source

import "github.com/lspfleet/lspfleet/internal/tree/imports"

// Rules are those of the language.
var Rules = &imports.Rules{}
