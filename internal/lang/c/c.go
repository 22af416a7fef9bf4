// Package c knows the checkers of C and C++.
package c

import "github.com/lspfleet/lspfleet/internal/verdict"

// Language has the presets.
var Language = verdict.Language{}
