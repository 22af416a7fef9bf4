// Package python is all that is known of Python.
package python

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/python/checker"
	"github.com/lspfleet/lspfleet/internal/lang/python/environment"
	"github.com/lspfleet/lspfleet/internal/lang/python/server"
	"github.com/lspfleet/lspfleet/internal/lang/python/source"
	"github.com/lspfleet/lspfleet/internal/lang/python/suite"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

//go:embed presets
var presets embed.FS

var declarations = &language.Declarations{
	Named:     lazy.Regexp(`^(?:(?:async def|def|class|type) ([\pL_][\pL\d_]*)|([\pL_][\pL\d_]*) *(?:=|: *[^\s#]))`),
	Container: lazy.Regexp(`^(?:class|if|elif|else|try|except)\b`),
	List:      lazy.Regexp(`^(?:from \S+ )?import `),
}

// Language is its row in the table.
var Language = language.Language{
	Name:        "python",
	Servers:     presets,
	Dialects:    dialects,
	Choice:      server.Choice,
	Checkers:    checker.Presets,
	Toolchains:  environment.Toolchains,
	Quirks:      server.Quirks,
	Imports:     source.Rules,
	Tests:       suite.Rules,
	NewForecast: checker.NewForecast,

	NoticesBodyEdits: checker.NoticesBodyEdits,
	FileTypes: []language.FileType{
		{ID: "python", Extensions: []string{"py", "pyi"}},
	},
	Syntax: language.Syntax{
		Indented: true, FunctionKeyword: "def", ClassKeyword: "class", Redeclares: true,
		StubSuffixes: []string{".pyi"}, StructuralBase: "Protocol", Declarations: declarations,
	},
	Folders: language.Folders{
		PackageStores:      []string{"site-packages"},
		EnvironmentMarkers: []string{"pyvenv.cfg", "conda-meta"},
		Copies:             []string{".venv"},
		NoProjects:         []string{"__pycache__"},
		SparingEnv:         []string{"PYTHONDONTWRITEBYTECODE=1"},
	},
	SessionVariables: []language.Variable{
		{Name: "VIRTUAL_ENV"}, {Name: "CONDA_PREFIX"}, {Name: "PYTHONPATH"}, {Name: "MYPYPATH"},
		{Name: "PYTHONUSERBASE"}, {Name: "PYTHONNOUSERSITE"},
	},
	Sample: &language.Sample{
		Title: "Python", Path: "sample.py", Symbol: "dumps",
		Text: "import json\n\ntext = json.dumps(1)\n",
	},
}
