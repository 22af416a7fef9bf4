package css

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file knows what else is kept in style sheets: templates, what Tailwind, PostCSS and CSS modules
// add, and syntax that is too old or too new for the server.

var dialects = &dialect.Rules{Foreign: foreign, Scale: scale, IsData: true}

const aQuote = `"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|/\*(?s:.*?)\*/|url\([^)"']*\)`

var (
	quoted = lazy.Regexp(aQuote)
	hasTag = dialect.Outside(dialect.Tag, quoted)

	// hasSass finds a variable or a line's comment. In plain CSS each is a mistake.
	hasSass    = dialect.Outside(lazy.Regexp(`\$[\w(]|//`), quoted)
	sassPlugin = lazy.Regexp(`simple-vars|advanced-variables|precss|postcss-(?:scss|comment|mixins|each|for)\b`)
)

func foreign(f *dialect.File) string {
	switch {
	case len(f.Problems) == 0:
		return ""
	case dialect.HasFrontMatter(f.Text), f.FailsAsTemplate(hasTag):
		return dialect.Template
	case f.LanguageID == "css" && hasSass(f.Text) && hasSassPlugin(f):
		return "for PostCSS's plugins"
	}
	return ""
}

func hasSassPlugin(f *dialect.File) bool {
	for config := range f.Above("postcss.config.js", "postcss.config.cjs", "postcss.config.mjs", ".postcssrc.json", "package.json") {
		if sassPlugin.MatchString(config) {
			return true
		}
	}
	return false
}

var (
	// addedName matches the warning about a name that some tool gives a meaning. Any other may be misspelt.
	addedName = lazy.Regexp(`^Unknown property: 'composes'|^Unknown at rule @(?:` +
		`tailwind|apply|theme|source|utility|variants?|custom-variant|slot|reference|config|plugin|screen|responsive|unocss|` +
		`custom-media|custom-selector|(?:define-|add-)?mixin|mixin-content|extend|nest|each|for|if|else|value|function)$`)

	// unknownSyntax matches a line that is sound, and that the server cannot parse.
	unknownSyntax = lazy.Regexp(strings.Join([]string{
		`\b(?:theme|source|prefix|screen)\(|[\s(]--[\w-]+\(|<alpha-value>|@apply.*#\{`, // Tailwind
		`\btype\(<|\battr\([\w-]+ `,                             // newer CSS
		`(?:^|[{;])\s*\*[a-z-]+\s*:|\\9|progid:|\bexpression\(`, // for Internet Explorer
		`@\{[\w-]+\}-?\d|@keyframes\s+~`,                        // Less
	}, "|"))

	brace = lazy.Regexp(aQuote + `|(?m:^[ \t]*//.*)|[{}\n]`)
)

// scale voids the errors from such a line to the end of its rule, where the server finds its way again.
func scale(f *dialect.File) func(messages.Diagnostic) dialect.Weight {
	isLost := map[int]bool{}
	isSeen := map[int]bool{}
	ends := endsOfRules(f.Text)
	for _, d := range f.Problems {
		if d.Severity != messages.SeverityError || isSeen[d.Line] {
			continue
		}
		isSeen[d.Line] = true
		next, _ := slices.BinarySearch(ends, d.Line)
		// The server may fail only at the end of the statement. A rule that never ends is broken whatever it has.
		if next < len(ends) && (unknownSyntax.MatchString(f.Line(d.Line)) || isAfterUnknownSyntax(f, d.Line)) {
			for line := d.Line; line <= ends[next]; line++ {
				isLost[line] = true
			}
		}
	}
	lastLine := strings.Count(f.Text, "\n") + 1
	hasSkippedABrace := len(isLost) > 0 && slices.Contains(ends, lastLine)
	return func(d messages.Diagnostic) dialect.Weight {
		wantsThatBrace := hasSkippedABrace && d.Line == lastLine && d.Code == "css-rcurlyexpected"
		if isLost[d.Line] || wantsThatBrace || addedName.MatchString(d.Message) {
			return dialect.Void
		}
		return dialect.Stands
	}
}

func isAfterUnknownSyntax(f *dialect.File, line int) bool {
	return strings.TrimSpace(f.Line(line)) == "}" && unknownSyntax.MatchString(f.Line(line-1))
}

// endsOfRules lists the lines at whose end no brace is open.
func endsOfRules(text string) []int {
	var ends []int
	line, depth := 1, 0
	for _, token := range brace.FindAllString(text+"\n", -1) {
		switch {
		case token == "{":
			depth++
		case token == "}":
			depth--
		case token == "\n" && depth == 0:
			ends = append(ends, line)
		}
		line += strings.Count(token, "\n")
	}
	return ends
}
