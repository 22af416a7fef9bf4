package lsp

import (
	"encoding/json"
	"html"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// This file turns a server's formatted texts, such as a hover, into plain ones.

// DecodeHover decodes null, or contents that are MarkupContent, a MarkedString
// or a list of MarkedStrings, as plain text.
func DecodeHover(raw json.RawMessage) (string, error) {
	var hover *struct {
		Contents json.RawMessage `json:"contents"`
	}
	if err := json.Unmarshal(raw, &hover); err != nil || hover == nil {
		return "", err
	}
	if hover.Contents == nil {
		return "", missing("contents")
	}
	parts, err := oneOrMany[Markup](hover.Contents)
	var texts []string
	for _, part := range parts {
		if text := strings.TrimSpace(string(part)); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n\n"), err
}

// Markup is a text that a server may have formatted, as plain text.
type Markup string

// UnmarshalJSON accepts a string, MarkupContent, or code in a language.
func (m *Markup) UnmarshalJSON(raw []byte) error {
	if first(raw) != '{' {
		return json.Unmarshal(raw, (*string)(m))
	}
	var content struct {
		Kind  string  `json:"kind"`
		Value *string `json:"value"`
	}
	if err := json.Unmarshal(raw, &content); err != nil {
		return err
	}
	if content.Value == nil {
		return missing("the value of a text")
	}
	text := *content.Value
	if content.Kind == "markdown" {
		text = withoutMarkdown(text)
	}
	*m = Markup(text)
	return nil
}

var (
	fencedCode = lazy.Regexp("(?ms)^```[^\n]*\n(.*?)^```[ \t]*$\n?")
	// inlineMarkup is a span of code, an escaped character, an entity, a tag in
	// italics, or a link to a file, whose path may be one to withhold.
	inlineMarkup = lazy.Regexp("`[^`\n]*`" + `|\\[[:punct:]]|&#?\w+;|\*@\w+\*|\[[^\[\]\n]*\]\(file:[^)\n]*\)`)
	// lineMarkup is a rule, or the blanks that force a line break.
	lineMarkup = lazy.Regexp(`(?m)^-{3}$| +$`)
	blankLines = lazy.Regexp(`\n{3,}`)
)

// withoutMarkdown drops what only a renderer needs: fences, rules and escapes.
// Code stays as it is. Servers are not asked for plain text instead, since some
// have none, and some then run the signature into its documentation.
func withoutMarkdown(text string) string {
	var out strings.Builder
	from := 0
	for _, code := range fencedCode.FindAllStringSubmatchIndex(text, -1) {
		out.WriteString(plainProse(text[from:code[0]]))
		out.WriteString(text[code[2]:code[3]])
		from = code[1]
	}
	out.WriteString(plainProse(text[from:]))
	return blankLines.ReplaceAllString(out.String(), "\n\n")
}

func plainProse(text string) string {
	text = inlineMarkup.ReplaceAllStringFunc(text, plainInline)
	return lineMarkup.ReplaceAllString(text, "")
}

// plainInline takes one match of inlineMarkup.
func plainInline(markup string) string {
	switch markup[0] {
	case '&':
		return strings.ReplaceAll(html.UnescapeString(markup), "\u00a0", " ")
	case '*':
		return strings.Trim(markup, "*")
	case '[':
		label := markup[1:strings.IndexByte(markup, ']')]
		return withoutMarkdown(label)
	}
	return strings.TrimPrefix(markup, `\`)
}
