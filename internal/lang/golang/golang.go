// Package golang knows the checkers of Go.
package golang

import "github.com/lspfleet/lspfleet/internal/verdict"

// Language has the presets.
var Language = verdict.Language{}
