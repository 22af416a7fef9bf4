// Package filename reads the names of files for the languages' checkers.
package filename

import (
	"path"
	"strings"
)

// Extension is in lower case, and has no dot.
func Extension(file string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(file), ".")) }
