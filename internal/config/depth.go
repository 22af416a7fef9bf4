package config

import (
	"fmt"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file refuses TOML that is nested too deeply, before it is decoded.

// maxDepth bounds the nesting of a file. The TOML decoder takes time and memory
// quadratic in it, and a project's layer is untrusted.
const maxDepth = 32

// opaque matches strings and comments, whose punctuation is not structure.
var opaque = lazy.Regexp(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)

func checkDepth(data []byte) error {
	depth, open := 0, []int{0}
	for _, c := range opaque.ReplaceAll(data, nil) {
		switch c {
		case '.':
			depth++
		case '{', '[':
			depth++
			open = append(open, depth)
		case '}', ']':
			open = open[:max(1, len(open)-1)]
			fallthrough
		case ',', '\n':
			depth = open[len(open)-1]
		}
		if depth > maxDepth {
			return fmt.Errorf("keys or lists are nested more than %d deep; flatten them", maxDepth)
		}
	}
	return nil
}
