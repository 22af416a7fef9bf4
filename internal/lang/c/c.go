// Package c is all that is known of C and C++.
package c

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/c/checker"
	"github.com/lspfleet/lspfleet/internal/lang/c/environment"
	"github.com/lspfleet/lspfleet/internal/lang/c/server"
	"github.com/lspfleet/lspfleet/internal/lang/c/source"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

//go:embed presets
var presets embed.FS

var declarations = &language.Declarations{
	// The alternatives are a macro, a type, a pointer to a function, a function, and a variable or a field.
	Named: lazy.Regexp(`^(?:# *define (\w+)|(?:typedef )?(?:struct|union|enum(?: class)?|class) (\w+) *(?:[{:].*)?$` +
		`|\w[^(=]*\(\*(\w+)\)|(?:\w[^(=]*?[ *&])??(?:(\w+)::)?(~?\w+) *\(|\w[^(=]*?[ *&](\w+) *[\[=;])`),
	Member:    lazy.Regexp(`^(\w+) *(?:[,=]|$)`),
	Container: lazy.Regexp(`^(?:(?:typedef )?(?:struct|union|enum|class|namespace)\b[^(;=]*$|(?:public|protected|private):|extern "C")`),
}

// Language is its row in the table.
var Language = language.Language{
	Name:       "c",
	Servers:    presets,
	Checkers:   checker.Presets,
	Toolchains: environment.Toolchains,
	Quirks:     server.Quirks,
	Imports:    source.Rules,
	FileTypes: []language.FileType{
		{ID: "c", Extensions: []string{"c", "h"}},
		{ID: "cpp", Extensions: []string{"cpp", "cc", "cxx", "c++", "hh", "hpp", "hxx"}},
		{ID: "objective-c", Extensions: []string{"m"}},
		{ID: "objective-cpp", Extensions: []string{"mm"}},
	},
	Syntax:           language.Syntax{Declarations: declarations},
	SessionVariables: []language.Variable{{Name: "CPATH"}, {Name: "C_INCLUDE_PATH"}, {Name: "CPLUS_INCLUDE_PATH"}},
	Folders:          language.Folders{BuildMarkers: []string{"compile_commands.json"}},
	Sample: &language.Sample{
		Title: "C", Path: "sample.c", Symbol: "puts",
		Text: "#include <stdio.h>\n\nint main(void) { return puts(\"\"); }\n",
	},
}
