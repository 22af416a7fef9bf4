//go:build linux

package cargo_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/cargo"
	"github.com/lspfleet/lspfleet/internal/catalog"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/toolchain"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A rig runs the real Cargo in the real sandbox.
type rig struct {
	*testing.T
	cargo.Request
	root    string
	checker cargo.Checker
}

func newRig(t *testing.T, archive string, change ...func(*config.Server)) *rig {
	t.Parallel()
	server := config.Server{Preset: "rust-analyzer", Command: kit.Program(t, "rust-analyzer"), RunWorkspaceCode: true}
	for _, change := range change {
		change(&server)
	}
	c, err := catalog.Build(config.Config{Servers: []config.Server{server}})
	kit.Check(t, err)
	r := &rig{T: t, root: kit.Workspace(t, archive)}
	r.Limits, r.Backend, r.Scratch = c.Limits, sandbox.Namespaces{}, kit.Workspace(t, "-- home/keep --\n")+"/home"
	r.Workspace, err = workspace.Open(r.root, workspace.Policy{MaxFileBytes: c.Limits.MaxDocumentBytes, Protected: []string{"private"}})
	kit.Check(t, err)
	r.Install, err = new(toolchain.Finder).Find(t.Context(), c.Servers[0].Server, toolchain.Place{Root: r.root, Scratch: t.TempDir()})
	kit.Check(t, err)
	return r
}

func (r *rig) write(name, text string) { kit.Write(r, r.root, name, text) }

func (r *rig) check(paths ...string) cargo.Result { return r.earlier(nil, paths...) }

func (r *rig) earlier(overlays map[string]*string, paths ...string) cargo.Result {
	r.Helper()
	request := r.Request
	request.Paths, request.Overlays = paths, overlays
	result, err := r.checker.Check(r.Context(), request)
	kit.Check(r, err)
	return result
}

// want checks the problems, each as "path:line:column code", and then the folders
// of the crates that were not checked, each as "unchecked dir".
func (r *rig) want(result cargo.Result, want ...string) {
	r.Helper()
	var got []string
	for _, path := range slices.Sorted(maps.Keys(result.Problems)) {
		for _, d := range result.Problems[path] {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%s:%d:%d %s", d.Path, d.Line, d.Column, d.Code)))
		}
	}
	for _, crate := range result.Crates {
		if crate.Unchecked != "" {
			got = append(got, "unchecked "+crate.Dir)
		}
	}
	if !slices.Equal(got, want) {
		r.Fatalf("got %q, want %q in\n%+v", got, want, result)
	}
}

func manifest(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
}

// two is a Cargo workspace in which b depends on a.
var two = `-- Cargo.toml --
[workspace]
members = ["crates/*"]
resolver = "2"
-- crates/a/Cargo.toml --
` + manifest("a") + `-- crates/a/src/lib.rs --
pub fn f() {}
-- crates/b/Cargo.toml --
` + manifest("b") + `[dependencies]
a = { path = "../a" }
-- crates/b/src/lib.rs --
pub fn g() { a::f() }
`

const (
	libA = "crates/a/src/lib.rs"
	libB = "crates/b/src/lib.rs"
)
