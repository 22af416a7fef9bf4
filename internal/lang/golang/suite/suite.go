// Package suite knows the tests of Go, and how to run some of them.
package suite

import (
	"go/build"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/golang/source"
	"github.com/lspfleet/lspfleet/internal/tree/affected"
)

// Rules are those of the language.
var Rules = &affected.Rules{
	Imports:  source.Rules,
	Markers:  []string{"go.mod"},
	IsStatic: true,
	NewDescriber: func(w *affected.Workspace) affected.Describer {
		return func(f affected.File) affected.Traits { return describe(w, f) }
	},
}

// seesAnyFile are the signs of code that runs a program, or reads sources that it does not name.
var seesAnyFile = []string{
	`"os/exec"`, `/execabs"`, `/testscript"`, `/icmd"`, `/gexec"`, `"plugin"`, "os.StartProcess(", "syscall.Exec(",
	".WalkDir(", "filepath.Walk(", "packages.Load(", "parser.ParseDir(",
}

func describe(w *affected.Workspace, f affected.File) affected.Traits {
	t := affected.Traits{IsTest: strings.HasSuffix(f.Path, "_test.go"), Loads: source.Embedded(f.Path, f.Text)}
	servesTests := affected.IsForTests(f.Path) || slices.Contains(f.Imports, "testing")
	t.SeesAnyFile = servesTests && affected.ContainsAny(f.Text, seesAnyFile...)
	if !t.IsTest {
		return t
	}
	if !isInBuild(f) {
		t.NotRun = "it needs other build tags, or another system"
		return t
	}
	module, _ := w.Nearest(f.Path, "go.mod")
	t.Runner = affected.Runner{Dir: module, All: "go test ./...", Some: "go test"}
	t.Target = affected.Relative(module, path.Dir(f.Path))
	return t
}

// isInBuild reports whether go test, with no flags, takes a file. It refuses a package of which it takes none.
func isInBuild(f affected.File) bool {
	c := build.Default
	c.OpenFile = func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(f.Text)), nil }
	matches, err := c.MatchFile("", path.Base(f.Path))
	return matches || err != nil
}
