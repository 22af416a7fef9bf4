// Package source reads the sources of C and C++, to find which files can see an edit.
package source

import "github.com/lspfleet/lspfleet/internal/tree/imports"

// Rules are those of the language.
var Rules = &imports.Rules{}
