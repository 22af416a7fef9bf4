// Package typescript knows the checkers of TypeScript.
package typescript

import "github.com/lspfleet/lspfleet/internal/verdict"

// Language has the presets.
var Language = verdict.Language{}
