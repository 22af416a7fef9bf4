// Package typescript is all that is known of TypeScript and JavaScript, and of the frameworks whose
// components hold them.
package typescript

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/checker"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/environment"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/server"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/source"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/suite"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

//go:embed presets
var presets embed.FS

var component = &language.Component{ImportClause: lazy.Regexp(`\bimport\s[^;'"()=]*?\bfrom\s*['"]`)}

const exported = `^(?:(?:export|default|declare|abstract|async) )*`

var declarations = &language.Declarations{
	Named: lazy.Regexp(exported + `(?:function\*?|class|interface|type|(?:const )?enum|namespace|const|let|var) +([\pL_$][\pL\d_$]*)`),
	Member: lazy.Regexp(`^(?:(?:public|private|protected|static|readonly|override|abstract|declare|async|get|set) )*` +
		`[*#'"]?([\pL_$][\pL\d_$]*)`),
	Container: lazy.Regexp(exported + `(?:class|interface|(?:const )?enum|namespace|module|global)\b|` +
		exported + `(?:type .*[=&|<] ?|(?:const|let|var) [^(]*= )\{$|^[\w$]+\??: \{$`),
	List: lazy.Regexp(`^(?:import|export) (?:type )?(?:\w+, )?\{`),
}

// Language is its row in the table.
var Language = language.Language{
	Name:       "typescript",
	Servers:    presets,
	Choice:     environment.Choice,
	Checkers:   checker.Presets,
	Toolchains: environment.Toolchains,
	Quirks:     server.Quirks,
	Imports:    source.Rules,
	Tests:      suite.Rules,
	FileTypes: []language.FileType{
		{ID: "typescript", Extensions: []string{"ts", "mts", "cts"}},
		{ID: "typescriptreact", Extensions: []string{"tsx"}, DialectOf: "typescript"},
		{ID: "javascript", Extensions: []string{"js", "mjs", "cjs"}},
		{ID: "javascriptreact", Extensions: []string{"jsx"}, DialectOf: "javascript"},
		{ID: "vue", Extensions: []string{"vue"}, Component: component},
		{ID: "svelte", Extensions: []string{"svelte"}, Component: component},
		{ID: "astro", Extensions: []string{"astro"}, Component: component},
	},
	Syntax: language.Syntax{Redeclares: true, StubSuffixes: []string{".d.ts", ".d.mts", ".d.cts"}, Declarations: declarations},
	Folders: language.Folders{
		PackageStores: []string{"node_modules"},
		Caches:        []string{".vite"},
		StorePart:     environment.StorePart,
	},
	Variables: []string{"DENO_DIR", "JSR_URL"},
	Heap:      &language.Heap{Variable: "NODE_OPTIONS", Format: "--max-old-space-size=%d", IsOption: true, Percent: 85},
	Sample: &language.Sample{
		Title: "TypeScript", Path: "sample.ts", Symbol: "parseInt",
		Text:      "export const size = parseInt(\"1\");\n",
		Manifests: []language.File{{Path: "tsconfig.json", Text: "{}\n"}},
	},
}
