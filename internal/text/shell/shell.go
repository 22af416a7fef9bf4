// Package shell writes commands for a POSIX shell, which a person may paste.
package shell

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// In has a command run in a folder, whose path is absolute or starts with a dot. The shell stays where it is.
func In(dir, command string) string {
	if dir == "." {
		return command
	}
	return "(cd " + Quote(dir) + " && " + command + ")"
}

var plainWord = lazy.Regexp(`^[\w./-]+$`)

// IsPlain reports whether a word means only itself to a shell and in a glob.
func IsPlain(word string) bool { return plainWord.MatchString(word) }

// Quote makes one word of any text, with nothing in it that a terminal obeys.
func Quote(word string) string {
	switch {
	case IsPlain(word):
		return word
	case !strings.ContainsFunc(word, needsEscape):
		return "'" + word + "'"
	}
	// POSIX has no escapes in quotes, but printf has. What is left is harmless in any other shell too.
	var format strings.Builder
	for _, c := range []byte(word) {
		if c != '-' && IsPlain(string(rune(c))) {
			format.WriteByte(c)
		} else {
			fmt.Fprintf(&format, `\%03o`, c)
		}
	}
	return `"$(printf '` + format.String() + `')"`
}

// needsEscape is true of what cannot be shown, and of what some shell obeys inside single quotes: a backslash in
// fish, curved quotes in PowerShell, and its operators in cmd.
func needsEscape(r rune) bool {
	return !unicode.IsPrint(r) || r == unicode.ReplacementChar || strings.ContainsRune(`'\‘’‚‛"&|<>^%`, r)
}
