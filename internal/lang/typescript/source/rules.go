// Package source reads the sources of TypeScript and JavaScript, to find which files can see an edit.
package source

import (
	"path"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/lang/common/projectfile"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// Rules are those of the language.
var Rules = &imports.Rules{
	Sources:    []string{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".vue", ".svelte", ".astro"},
	Importable: scriptExtensions,
	Inputs:     []string{".json"},
	Projects:   []string{"tsconfig*.json", "jsconfig*.json", manifestName},
	Contained:  contained,
	Problems:   problems,
	Settings:   settings,
	Parse:      parse,
	Layout:     newLayout,
	Waits:      waits,
	Omits:      omits,
	Enters:     enters,
	Review:     review,
}

const (
	manifestName = "package.json"
	tsconfigName = "tsconfig.json"
	jsconfigName = "jsconfig.json"
)

var scriptExtensions = lexer.Set{".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs"}

func isJavaScript(file string) bool {
	return lexer.Set{".js", ".jsx", ".mjs", ".cjs"}.Has(imports.Extension(file))
}

// isComponent reports whether a file is markup with scripts in it.
func isComponent(file string) bool {
	return lexer.Set{".vue", ".svelte", ".astro"}.Has(imports.Extension(file))
}

func isDeclarationFile(file string) bool {
	name := strings.ToLower(path.Base(file))
	return strings.Contains(name, ".d.") && strings.HasSuffix(name, "ts")
}

// waits is false of declaration files, which may be global though generated.
func waits(file string, isIgnored bool) bool { return isIgnored && !isDeclarationFile(file) }

func problems(name, text string) ([]imports.Problem, bool) {
	switch {
	case name == manifestName:
		return projectfile.JSONProblems(text), true
	case lexer.HasAnyPrefix(name, "tsconfig", "jsconfig") && strings.HasSuffix(name, ".json"):
		return projectfile.CommentedJSONProblems(text), true
	}
	return nil, false
}

// inertKeys are the settings of a package.json that no type checker reads.
var inertKeys = []string{
	"scripts", "version", "description", "keywords", "author", "contributors", "license", "homepage", "bugs", "repository",
	"funding", "files", "private", "publishConfig", "engines", "packageManager", "prettier", "eslintConfig", "jest", "lint-staged",
}

func settings(name, text string) (imports.Digest, bool) {
	if name == manifestName {
		return projectfile.JSONSettings(text, inertKeys)
	}
	return projectfile.JSONSettings(text, nil)
}
