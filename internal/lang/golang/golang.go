// Package golang is all that is known of Go.
package golang

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/golang/checker"
	"github.com/lspfleet/lspfleet/internal/lang/golang/environment"
	"github.com/lspfleet/lspfleet/internal/lang/golang/server"
	"github.com/lspfleet/lspfleet/internal/lang/golang/source"
	"github.com/lspfleet/lspfleet/internal/lang/golang/suite"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

//go:embed presets
var presets embed.FS

var declarations = &language.Declarations{
	Named:     lazy.Regexp(`^(?:func (?:\((?:\w+ )?\*?(\w+)[^)]*\) ?)?|type |var |const )([\pL_][\pL\d_]*)`),
	Member:    lazy.Regexp(`^\*?(?:\w+\.)?([\pL_][\pL\d_]*)`),
	Container: lazy.Regexp(`^(?:type|var|const) \($|^(?:type )?[^(]*\b(?:struct|interface) \{$`),
}

// Language is its row in the table.
var Language = language.Language{
	Name:       "go",
	Servers:    presets,
	Checkers:   checker.Presets,
	Toolchains: environment.Toolchains,
	Quirks:     server.Quirks,
	Imports:    source.Rules,
	Tests:      suite.Rules,
	FileTypes:  []language.FileType{{ID: "go", Extensions: []string{"go"}}},
	Syntax:     language.Syntax{Declarations: declarations},
	Folders: language.Folders{
		NoProjects:    []string{"vendor", "testdata"},
		CopyMarker:    "vendor/modules.txt",
		TidyRecord:    "trim.txt",
		CheckoutBound: []string{environment.ModuleIndex},
	},
	Variables:        []string{"GOPATH", "GOMODCACHE"},
	SessionVariables: sessionVariables,
	Heap:             &language.Heap{Variable: "GOMEMLIMIT", Format: "%dMiB", Percent: 80},
	Sample: &language.Sample{
		Title: "Go", Path: "sample.go", Symbol: "RuneLen",
		Text:      "package sample\n\nimport \"unicode/utf8\"\n\nvar Size = utf8.RuneLen('a')\n",
		Manifests: []language.File{{Path: "go.mod", Text: "module sample\n\ngo 1.18\n"}},
	},
}
