// Package python knows the checkers of Python.
package python

import "github.com/lspfleet/lspfleet/internal/verdict"

// Language has the presets.
var Language = verdict.Language{}
