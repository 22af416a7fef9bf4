package docker

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file knows what else is kept in Dockerfiles: templates, the languages of other frontends,
// and what BuildKit takes and the server does not.

var dialects = &dialect.Rules{Foreign: foreign, Scale: scale, IsData: true}

var (
	frontend    = lazy.Regexp(`(?i)\A(?:#.*\n)*?#\s*syntax\s*=\s*(\S+)`)
	placeholder = lazy.Regexp(`\$\{templateOption:|%%\w+%%|@[A-Z_]+@`)
)

func foreign(f *dialect.File) string {
	if len(f.Problems) == 0 {
		return ""
	}
	if syntax := frontend.FindStringSubmatch(f.Text); syntax != nil && !strings.Contains(syntax[1], "docker/dockerfile") {
		return "for another frontend of BuildKit"
	}
	if f.FailsAsTemplate(dialect.Tag.MatchString) || f.HasErrorAt(placeholder) {
		return dialect.Template
	}
	return ""
}

// The server's codes.
const destinationLacksSlash, unknownModifier = "23", "44"

var (
	endsInDot = lazy.Regexp(`[\s/"]\.\.?["\]\s]*$`)
	// forShell matches instructions whose variables the shell expands.
	forShell = lazy.Regexp(`(?i)^\s*(?:ONBUILD\s+(?:RUN|CMD|ENTRYPOINT)|HEALTHCHECK|CMD)\b`)
	// spacedHeredoc matches the start of a here-document that the server does not take for one.
	spacedHeredoc = lazy.Regexp(`<<-?\s+["']?([A-Za-z_]\w*)`)
)

func scale(f *dialect.File) func(messages.Diagnostic) dialect.Weight {
	inHeredoc := heredocLines(f.Text)
	return func(d messages.Diagnostic) dialect.Weight {
		line := f.Line(d.Line)
		switch {
		case inHeredoc[d.Line], d.Message == "Unknown flag: unpack", d.Code == unknownModifier && forShell.MatchString(line):
			return dialect.Void
		case d.Code == destinationLacksSlash && endsInDot.MatchString(line):
			return dialect.Void
		case d.Code == destinationLacksSlash:
			return dialect.Advice // BuildKit takes it, and it works if the folder exists
		}
		return dialect.Stands
	}
}

// heredocLines finds the lines of those here-documents that are closed.
func heredocLines(text string) map[int]bool {
	found := map[int]bool{}
	start, word := 0, ""
	for i, line := range strings.Split(text, "\n") {
		if word != "" && strings.TrimSpace(line) == word {
			for n := start + 1; n <= i+1; n++ {
				found[n] = true
			}
			word = ""
		}
		if opening := spacedHeredoc.FindStringSubmatch(line); word == "" && opening != nil {
			start, word = i+1, opening[1]
		}
	}
	return found
}
