package html

import (
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file knows what else is kept in .html files: templates, and scripts that the server cannot read.
// It joins a page's scripts into one, and parses that as JavaScript of 2022.

var dialects = &dialect.Rules{Foreign: foreign, Scale: scale, IsData: true}

var (
	// statement matches the tags that only a template has. Vue and Angular put {{ }} in plain pages too.
	statement = lazy.Regexp(`\{%.*%\}|<%.*%>|<\?(?:php\b|=)`)
	// placeholder matches those of bundlers, Thymeleaf and JSP.
	placeholder = lazy.Regexp(`%[A-Z_]{3,}%|\[[\[(]\$\{|\b(?:style|on[a-z]+)="[^"]*[$#]\{`)

	otherLanguage = lazy.Regexp(`(?i)<(?:script|style)\b[^>]*\b(?:lang=["']?|type=["']text/)(?:tsx?|typescript|s[ac]ss|less)\b`)
	// unknownSyntax matches a line that is sound, and that the server cannot parse.
	unknownSyntax = lazy.Regexp(strings.Join([]string{
		`["']\s*with\s*\{|\busing\s+\w+\s*=`,            // newer JavaScript
		`\b(?:style|on[a-z]+)=(?:"[^"]*|'[^']*)&#?\w+;`, // an entity, which a browser decodes first
		`[^>;\s]\s*</script>\s*<script`,                 // the seam between two scripts
	}, "|"))

	module = lazy.Regexp(`<script\b[^>]*\btype=["']module["']`)
)

func foreign(f *dialect.File) string {
	hasTag := dialect.Tag.MatchString
	switch {
	case dialect.HasFrontMatter(f.Text), f.IsTemplate(statement.MatchString), hasTag(f.Text) && f.IsAmongTemplates():
		return dialect.Template
	case f.FailsAsTemplate(hasTag), f.HasErrorAt(placeholder):
		return dialect.Template
	case f.HasErrorAt(unknownSyntax), len(f.Problems) > 0 && otherLanguage.MatchString(f.Text):
		return "a page with scripts or styles beyond the server's parser"
	}
	return ""
}

func scale(f *dialect.File) func(messages.Diagnostic) dialect.Weight {
	hasTailwind := strings.Contains(f.Text, "text/tailwindcss")
	// Each module has its own names.
	hasSeveralScopes := module.MatchString(f.Text) && strings.Count(f.Text, "<script") > 1
	return func(d messages.Diagnostic) dialect.Weight {
		switch {
		case hasTailwind && d.Code == "unknownAtRules":
			return dialect.Void
		case hasSeveralScopes && strings.HasPrefix(d.Message, "Cannot redeclare"):
			return dialect.Advice
		}
		return dialect.Stands
	}
}
