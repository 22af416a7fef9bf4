package json

import (
	"encoding/json"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file knows what else is kept in .json files: comments, final commas, a stream of values, and templates.

var dialects = &dialect.Rules{Foreign: foreign, Scale: scale, IsData: true}

// The server's codes.
const trailingComma, comment = "519", "521"

const aString, aComment = `"(?:[^"\\\n]|\\.)*"`, `//.*|/\*(?s:.*?)\*/`

var (
	quoted = lazy.Regexp(aString + `|` + aComment)

	hasTag           = dialect.Outside(dialect.Tag, quoted)
	hasPlaceholder   = dialect.Outside(dialect.Placeholder, quoted)
	hasComment       = dialect.Outside(lazy.Regexp(`//|/\*`), lazy.Regexp(aString))
	hasTrailingComma = dialect.Outside(lazy.Regexp(`,(?:\s|`+aComment+`)*[}\]]`), quoted)

	compilerOptions = lazy.Regexp(`"\w*[cC]ompilerOptions"\s*:`)
	extends         = lazy.Regexp(`"extends"\s*:\s*(?:\[[^\]]*\]|` + aString + `)`)
)

// isStrict reports whether the file's reader is known to take nothing but JSON.
func isStrict(f *dialect.File) bool {
	return f.Is("{package,package-lock,composer,nest-cli,vercel,cdk,tauri.conf,openapi,swagger,*.schema}.json", "{locales,i18n}/**")
}

func foreign(f *dialect.File) string {
	switch {
	case len(f.Problems) == 0, isStrict(f) && !f.IsAmongTemplates():
		return ""
	case f.IsTemplate(isTemplate), f.IsTemplate(dialect.HasFrontMatter), hasPlaceholder(f.Text) && f.IsAmongTemplates():
		return dialect.Template
	case f.Shows(isStream):
		return "a stream of values, such as JSON Lines"
	}
	return ""
}

func isTemplate(text string) bool { return hasTag(text) && !json.Valid([]byte(text)) }

// isStream reports whether a text has several values, and nothing else.
func isStream(text string) bool {
	decoder := json.NewDecoder(strings.NewReader(text))
	for count := 0; ; count++ {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			// Several on one line are more likely a mistake.
			return errors.Is(err, io.EOF) && count > 1 && strings.Contains(strings.TrimSpace(text), "\n")
		}
	}
}

func scale(f *dialect.File) func(messages.Diagnostic) dialect.Weight {
	weights := map[string]dialect.Weight{}
	switch {
	case isStrict(f):
	case f.Is(".eslintrc*.json"):
		weights[comment] = dialect.Void
	case f.LanguageID == "jsonc", configuresTypeScript(f):
		weights[comment] = dialect.Void
		weights[trailingComma] = dialect.Void
	case f.IsNew() && hasComment(f.Text):
		// Nothing says what will read it, and many programs allow both.
		weights[comment] = dialect.Advice
		weights[trailingComma] = dialect.Advice
	default:
		if hasComment(f.Before) {
			weights[comment] = dialect.Void
		}
		if hasTrailingComma(f.Before) {
			weights[trailingComma] = dialect.Void
		}
	}
	return func(d messages.Diagnostic) dialect.Weight { return weights[d.Code] }
}

// configuresTypeScript recognises a file, of any name, for a tsconfig.json to extend.
func configuresTypeScript(f *dialect.File) bool {
	if compilerOptions.MatchString(f.Text) {
		return true
	}
	name := "/" + strings.TrimSuffix(path.Base(f.Path), ".json")
	for config := range f.Above("tsconfig.json", "jsconfig.json") {
		bases := extends.FindString(config)
		if strings.Contains(bases, name+`"`) || strings.Contains(bases, name+`.json"`) {
			return true
		}
	}
	return false
}
