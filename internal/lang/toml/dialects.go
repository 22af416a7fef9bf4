package toml

import (
	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// This file knows what else is kept in .toml files: templates, TOML 1.1, and keys that a server's schemas lack.

var dialects = &dialect.Rules{Foreign: foreign, Scale: scale, IsData: true}

var (
	quoted = lazy.Regexp(`"""(?s:.*?)"""|'''(?s:.*?)'''|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|#.*`)

	hasTag         = dialect.Outside(dialect.Tag, quoted)
	hasPlaceholder = dialect.Outside(dialect.Placeholder, quoted)

	// ownSchema matches tombi's errors from the schemas that it has built in. Those lag behind the
	// programs, which also pass over a key that they do not know.
	ownSchema = lazy.Regexp(`" is (?:not allowed|required)|^The value must be one of|" is not a valid `)
)

// taplo is the source of the problems of a server that knows only TOML 1.0.
const taplo = "Even Better TOML"

func foreign(f *dialect.File) string {
	if len(f.Problems) > 0 && (f.IsTemplate(hasTag) || hasPlaceholder(f.Text) && f.IsAmongTemplates()) {
		return dialect.Template
	}
	return ""
}

func scale(f *dialect.File) func(messages.Diagnostic) dialect.Weight {
	// Python's own parser knows only TOML 1.0 too.
	mayBeNewer := f.IsNew() && !f.Is("pyproject.toml") && projectfile.TOMLProblems(f.Text) == nil
	return func(d messages.Diagnostic) dialect.Weight {
		if ownSchema.MatchString(d.Message) || d.Source == taplo && mayBeNewer {
			return dialect.Advice
		}
		return dialect.Stands
	}
}
