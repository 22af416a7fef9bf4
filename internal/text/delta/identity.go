package delta

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"unicode"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// Identity is the same for two problems that say the same of the same code, in any file and on any
// line. line is the text that the problem points at.
//
// It leaves out spacing, numbers of lines, and the order of words: a checker may list the members of
// a type in the order in which it met them. Records store it, so its form must not change.
func Identity(d messages.Diagnostic, line string) string {
	message := placeInMessage.ReplaceAllString(d.Message, "")
	line = strings.TrimSpace(line)
	code := strings.Join(strings.Fields(line[:min(len(line), lineBytes)]), "")
	sum := sha256.Sum256([]byte(d.Code + "\x00" + sortedWords(message) + "\x00" + code))
	return hex.EncodeToString(sum[:8])
}

func sortedWords(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	slices.Sort(words)
	return strings.Join(words, " ")
}

// lineBytes bounds what counts of a line. Many problems can share a long one.
const lineBytes = 512

var placeInMessage = lazy.Regexp(`[\w./-]+\.\w+:\d+(:\d+)?|\bline \d+`)
