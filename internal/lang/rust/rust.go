// Package rust is all that is known of Rust.
package rust

import (
	"embed"

	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/rust/checker"
	"github.com/lspfleet/lspfleet/internal/lang/rust/environment"
	"github.com/lspfleet/lspfleet/internal/lang/rust/server"
	"github.com/lspfleet/lspfleet/internal/lang/rust/source"
	"github.com/lspfleet/lspfleet/internal/lang/rust/suite"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

//go:embed presets
var presets embed.FS

const public = `^(?:pub(?:\([^)]*\))? )?`

var declarations = &language.Declarations{
	Named: lazy.Regexp(public + `(?:(?:const|async|unsafe|extern(?: "\w+")?) )*` +
		`(?:fn|struct|enum|union|trait|type|mod|const|static(?: mut)?|macro_rules!) (\w+)`),
	Member:    lazy.Regexp(public + `(\w+)(?:: |,|\(| \{| =|$)`),
	Container: lazy.Regexp(public + `(?:unsafe )?(?:(?:struct|enum|union|trait|mod) .*[^;]$|impl(?:<.*?>)? (?:.* for )?(\w+))`),
	List:      lazy.Regexp(public + `use `),
}

// Language is its row in the table.
var Language = language.Language{
	Name:       "rust",
	Servers:    presets,
	Checkers:   checker.Presets,
	Toolchains: environment.Toolchains,
	Quirks:     server.Quirks,
	Imports:    source.Rules,
	Tests:      suite.Rules,
	FileTypes: []language.FileType{
		{ID: "rust", Extensions: []string{"rs"}},
	},
	Syntax: language.Syntax{Lifetimes: true, LabelPrefix: "impl ", Declarations: declarations},
	Folders: language.Folders{
		NoProjects: []string{"target"},
		// Cargo judges its build folder by the times of files, so it would take what it
		// built in one checkout for current in another.
		CheckoutBound: []string{"target"},
	},
	Variables:        []string{"CARGO_HOME", "RUSTUP_HOME"},
	SessionVariables: sessionVariables,
	Sample: &language.Sample{
		Title: "Rust", Path: "src/lib.rs", Symbol: "size_of",
		Text: "pub const SIZE: usize = std::mem::size_of::<u8>();\n",
		Manifests: []language.File{
			{Path: "Cargo.toml", Text: "[package]\nname = \"sample\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[workspace]\n"},
			{Path: "Cargo.lock", Text: "version = 3\n\n[[package]]\nname = \"sample\"\nversion = \"0.1.0\"\n"},
		},
	},
}
