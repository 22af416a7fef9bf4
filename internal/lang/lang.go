// Package lang is the table of languages, and the questions that the engine asks of it.
//
// Each folder below it holds all that is known of one language, behind one [language.Language].
// Only common is none: it has what several of them share. No code elsewhere knows a language,
// a server or a checker by name.
package lang

import (
	"github.com/lspfleet/lspfleet/internal/lang/c"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/csharp"
	"github.com/lspfleet/lspfleet/internal/lang/css"
	"github.com/lspfleet/lspfleet/internal/lang/dart"
	"github.com/lspfleet/lspfleet/internal/lang/docker"
	"github.com/lspfleet/lspfleet/internal/lang/golang"
	"github.com/lspfleet/lspfleet/internal/lang/html"
	"github.com/lspfleet/lspfleet/internal/lang/java"
	"github.com/lspfleet/lspfleet/internal/lang/json"
	"github.com/lspfleet/lspfleet/internal/lang/lua"
	"github.com/lspfleet/lspfleet/internal/lang/php"
	"github.com/lspfleet/lspfleet/internal/lang/python"
	"github.com/lspfleet/lspfleet/internal/lang/rust"
	"github.com/lspfleet/lspfleet/internal/lang/shell"
	"github.com/lspfleet/lspfleet/internal/lang/toml"
	"github.com/lspfleet/lspfleet/internal/lang/typescript"
	"github.com/lspfleet/lspfleet/internal/lang/yaml"
)

// languages is the table. Checkers run in its order.
var languages = []language.Language{
	golang.Language,
	typescript.Language,
	python.Language,
	c.Language,
	rust.Language,
	java.Language,
	csharp.Language,
	php.Language,
	lua.Language,
	dart.Language,
	shell.Language,
	json.Language,
	yaml.Language,
	toml.Language,
	css.Language,
	html.Language,
	docker.Language,
}
