package source

import (
	"path"
	"strings"
)

// This file says what a source embeds, for those who ask what a program does and not whether it builds.

// Embedded lists the files and folders of which a source embeds all or a part.
func Embedded(file, text string) (names []string) {
	if !strings.Contains(text, "//go:embed") {
		return nil
	}
	for _, pattern := range headerOf(parse(file, text)).embeds {
		if wildcard := strings.IndexAny(pattern, `*?[\`); wildcard >= 0 {
			pattern = path.Dir(pattern[:wildcard+1])
		}
		names = append(names, path.Join(path.Dir(file), pattern))
	}
	return names
}
