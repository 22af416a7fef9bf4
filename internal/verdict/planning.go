package verdict

// This file has the steps that the presets of several languages share.

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// WithinAny reports whether a path is [Within] one of some folders.
func WithinAny(dirs []string, file string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(dir, file) })
}

// Closure has some files, and all that edges lead to from them, however indirectly.
func Closure(edges map[string][]string, files []string) map[string]bool {
	reached := map[string]bool{}
	queue := slices.Clone(files)
	for i := 0; i < len(queue); i++ {
		if !reached[queue[i]] {
			reached[queue[i]] = true
			queue = append(queue, edges[queue[i]]...)
		}
	}
	return reached
}

// ReadPathsCure is the cure for a dependency in a folder that the sandbox hides from a checker.
func ReadPathsCure(dir string) string {
	return plain.Path(dir) + " lies outside the workspace: the operator can add it to the checker's read_paths"
}
