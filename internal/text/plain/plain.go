// Package plain makes untrusted text safe to show to a model or a terminal.
package plain

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Text drops control characters other than newline and tab.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && isControl(r) {
			return -1
		}
		return r
	}, s)
}

// Line is [Text] on one line, cut to limit characters.
func Line(s string, limit int) string {
	s, _ = Cut(s, limit)
	return strings.ReplaceAll(Text(s), "\n", " ")
}

// Cut shortens s to at most limit characters, the last of them an ellipsis,
// and reports whether it had to.
func Cut(s string, limit int) (string, bool) {
	if len(s) <= limit {
		return s, false
	}
	// So many characters have been passed, and the last of them starts at this offset.
	count, last := 0, 0
	for i := range s {
		if count == limit {
			return s[:last] + "…", true
		}
		count++
		last = i
	}
	return s, false
}

// Path quotes a file name that could not be printed as it is.
func Path(s string) string {
	if strings.ContainsFunc(s, isControl) || !utf8.ValidString(s) {
		return strconv.QuoteToASCII(s)
	}
	return s
}

// isControl includes Unicode's separators of lines and paragraphs: what follows one could pass for a line of ours.
func isControl(r rune) bool {
	return unicode.IsControl(r) || r > unicode.MaxLatin1 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}
