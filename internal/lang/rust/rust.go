// Package rust knows the checkers of Rust.
package rust

import "github.com/lspfleet/lspfleet/internal/verdict"

// Language has the presets.
var Language = verdict.Language{}
