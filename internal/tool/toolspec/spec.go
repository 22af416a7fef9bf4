// Package toolspec is the model's side of the lsp tool: the description, schema and prompt that a
// model reads, and how its arguments are decoded.
package toolspec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/messages"
)

// The tool's name and description.
const (
	Name        = "lsp"
	Description = "Ask a language server about the workspace: a file's symbols and diagnostics, " +
		"or a symbol's definition, references and type. Read-only."
)

// Schema is the JSON Schema of the arguments. It is in every request to a model,
// so it is kept short.
func Schema(c *catalog.Catalog) json.RawMessage {
	actions, _ := json.Marshal(c.Actions) // strings always encode
	extra := ""
	if slices.Contains(c.Actions, messages.Search) {
		extra += " search finds declarations by part of a name."
	}
	if slices.Contains(c.Actions, messages.Read) {
		extra += " read gives one declaration's source."
	}
	if slices.Contains(c.Actions, messages.Tests) {
		extra += " tests lists those that see your edits, or path."
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{`+
		`"action":{"type":"string","enum":%s,"description":"symbols outlines a file, with signatures and lines.%s"},`+
		`"symbol":{"type":"string","description":"A name, such as Type.Method. `+
		`Alone, it is found in the workspace. With line, a name on that line."},`+
		`"path":{"type":"string","description":"File, relative to the workspace root; or a folder to look in. `+
		`Needed for symbols, diagnostics and line."},`+
		`"line":{"type":"integer","description":"Line of the symbol, from 1."},`+
		`"column":{"type":"integer","description":"In place of symbol: its column, from 1, in UTF-16 units."},`+
		`"offset":{"type":"integer","description":"Entries to skip, for the next page."}`+
		`},"required":["action"],"additionalProperties":false}`, actions, extra)
}

// maxListBytes bounds the prompt's list of languages, however many servers there are.
const maxListBytes = 300

// languagesOf lists the languages in the order of their servers, and the patterns of each one's files.
func languagesOf(c *catalog.Catalog) (languages []string, files map[string][]string) {
	files = map[string][]string{}
	add := func(language, pattern string) {
		if files[language] == nil {
			languages = append(languages, language)
		}
		if !slices.Contains(files[language], pattern) {
			files[language] = append(files[language], pattern)
		}
	}
	for _, s := range c.Servers {
		for _, extension := range s.Extensions {
			add(s.Language("file."+extension), "."+extension)
		}
		for _, glob := range s.Files {
			add(s.Language(strings.ReplaceAll(glob, "*", "")), glob)
		}
	}
	return languages, files
}

// served lists the languages, with their files if there is room for those.
func served(c *catalog.Catalog) string {
	languages, files := languagesOf(c)
	var long []string
	for _, language := range languages {
		long = append(long, language+" ("+strings.Join(files[language], " ")+")")
	}
	if list := strings.Join(long, ", "); len(list) <= maxListBytes {
		return list
	}
	for i := range languages {
		if len(strings.Join(languages[:i+1], ", ")) > maxListBytes {
			rest := fmt.Sprintf("and %d more", len(languages)-i)
			return strings.Join(append(languages[:i], rest), ", ")
		}
	}
	return strings.Join(languages, ", ")
}

// Prompt tells a model when to use the tool.
func Prompt(c *catalog.Catalog) string {
	return "The lsp tool answers from language servers for: " + served(c) + ". " +
		"Before you edit, use it to look up the definition, references and type of what you will change; " +
		"a name is enough, so there is no need to search for it first. " +
		"After you edit, check the diagnostics, then build and test: those have the last word, " +
		"and a check that is pending or unavailable is not a clean one. " +
		"In your final answer, name the concrete symbols and locations that you relied on, and any limits of the results. " +
		"If a server is unavailable, fall back to search; do not retry, and do not install anything."
}
