// Package suite knows the tests of Rust, and how to run some of them.
package suite

import (
	"path"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/rust/source"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/affected"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

const manifestName = "Cargo.toml"

// Rules are those of the language.
var Rules = &affected.Rules{
	Imports:  source.Rules,
	Markers:  []string{manifestName},
	IsStatic: true,
	NewDescriber: func(w *affected.Workspace) affected.Describer {
		return func(f affected.File) affected.Traits { return describe(w, f) }
	},
}

var (
	// testMark matches an attribute such as test, tokio::test, rstest or cfg(test), and an example in a doc comment.
	testMark = lazy.Regexp("#!?\\[[^\\]\\n]*test|#!?\\[doc\\s*=\\s*include|(?m:^\\s*(?://[/!]|\\*)?\\s*```)")
	// testTarget matches the files that Cargo makes integration tests of.
	testTarget = lazy.Regexp(`^tests/[^/]+(?:/main)?\.rs$`)
)

// seesAnyFile are the signs of code that runs a program, or reads sources that it does not name.
var seesAnyFile = []string{"Command::new", "cargo_bin", "CARGO_BIN_EXE", "trybuild", "trycmd", "escargot", "read_dir(", "WalkDir"}

func describe(w *affected.Workspace, f affected.File) affected.Traits {
	dir, hasPackage := w.Nearest(f.Path, manifestName)
	inPackage, _ := imports.Below(dir, f.Path)
	t := affected.Traits{IsTest: testTarget.MatchString(inPackage) || testMark.MatchString(f.Text)}
	t.SeesAnyFile = (t.IsTest || affected.IsForTests(f.Path)) && affected.ContainsAny(f.Text, seesAnyFile...)
	if !hasPackage {
		t.NotRun = "it is in no Cargo package"
		return t
	}
	command := "cargo test"
	if strings.Contains(w.Text(path.Join(dir, manifestName)), "default-members") {
		// They need not include the package of this folder.
		command += " --workspace"
	}
	top, _, _ := strings.Cut(inPackage, "/")
	switch top {
	case "examples", "benches":
		command += " --" + top
	case "tests":
		// The files of that folder may be each other's modules, so they are named together.
		t.Target = "*"
	}
	t.Runner = affected.Runner{Dir: dir, All: command, Some: command + " --test"}
	return t
}
