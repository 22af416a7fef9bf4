package shell

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file knows what else is kept in .sh files: templates, and scripts for other shells. It also
// knows which of ShellCheck's errors are about scripts that work.

var dialects = &dialect.Rules{Foreign: foreign, Scale: scale}

// ShellCheck's codes for a first line that names a program which it knows to be no shell of its own, and for any other.
const otherInterpreter, unknownInterpreter = "SC1071", "SC1008"

var (
	hasTag = dialect.Outside(dialect.Tag, lazy.Regexp(`"(?:[^"\\]|\\.)*"|'[^']*'|(?m:(?:^|\s)#.*)`))
	// otherShell matches what only zsh or Bats has.
	otherShell = lazy.Regexp(`(?m)^#(?:compdef|autoload)\b|\$\{\(\S+\)|^\s*(?:zstyle|zmodload|setopt|autoload|emulate|@test)\s`)
)

func foreign(f *dialect.File) string {
	shebang, _, _ := strings.Cut(f.Text, "\n")
	hasShebang := func(text string) bool { return strings.HasPrefix(text, shebang) }
	isSourced := len(f.Problems) > 0 && !strings.HasPrefix(shebang, "#!")
	switch {
	case f.HasError(otherInterpreter), f.HasError(unknownInterpreter) && f.Shows(hasShebang), isSourced && f.Shows(otherShell.MatchString):
		return "for a shell that ShellCheck does not know"
	case f.FailsAsTemplate(hasTag):
		return dialect.Template
	}
	return ""
}

// hazards are errors to ShellCheck, though the shell runs the line, and for most input as it was meant.
var hazards = []string{
	"SC2068", "SC2145", "SC2199", "SC2045", "SC2066", "SC1087", // words and arrays that may split or join
	"SC2072", "SC2151", "SC2152", "SC2242", "SC2173", // numbers and signals that are out of range
	"SC1102", "SC1105", "SC1143", // syntax that may mislead
	"SC1128", "SC2096", "SC2148", "SC2239", // a first line that not every system takes
}

// zshExpansion is the code for ${(...)}, which bash minds only if it gets there.
const zshExpansion = "SC2296"

func scale(f *dialect.File) func(messages.Diagnostic) dialect.Weight {
	isForZshToo := strings.Contains(f.Text, "ZSH_")
	return func(d messages.Diagnostic) dialect.Weight {
		if slices.Contains(hazards, d.Code) || d.Code == zshExpansion && isForZshToo {
			return dialect.Advice
		}
		return dialect.Stands
	}
}
