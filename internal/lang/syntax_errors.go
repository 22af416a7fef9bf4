package lang

import (
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file tells syntax errors from the others, which the protocol does not.

var (
	labelledSyntax = lazy.Regexp(`(?i)syntax|\bpars(?:e|er|ing)\b`)
	wordedSyntax   = lazy.Regexp(`(?i)syntax error|pars(?:e|ing) error|\b(?:unexpected (?:token|end|symbol|')|unterminated|unclosed)` +
		`|expected\.?$|^(?:expected|missing|missed)\b.*[;)}\]]`)
)

// SyntaxErrors returns the test for a server's errors. isLinter says that it checks beside another.
func SyntaxErrors(server config.Server, isLinter bool) func(messages.Diagnostic) bool {
	own := Quirks(server).IsSyntax
	return func(d messages.Diagnostic) bool {
		switch {
		case labelledSyntax.MatchString(d.Source + " " + d.Code):
			return true
		case own != nil && !isLinter:
			return own(d)
		case server.Imports == config.ImportsNone && !isLinter:
			// A file that stands alone is most often data, and no later edit of another file can fix it.
			return true
		}
		return wordedSyntax.MatchString(d.Message)
	}
}
