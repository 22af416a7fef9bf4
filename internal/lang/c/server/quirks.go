// Package server has what a check must allow for in the servers of C and C++.
package server

import "github.com/lspfleet/lspfleet/internal/lang/common/quirks"

// Quirks are those of the language.
var Quirks = &quirks.Quirks{}
