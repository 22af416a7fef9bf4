package servers_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestGoWritesLeaveTheAnalyzersToTheChecker(t *testing.T) {
	t.Parallel()
	const sound, suspect = "package p\n", "package p\n\nfunc F(x int) {\n\tx = x\n}\n"
	const forWindows = "package p\n\nvar Old int = \"old\"\n"
	files := "-- go.mod --\n" + goMod + "-- a.go --\n" + sound + "-- b_windows.go --\n" + forWindows
	config := named("gopls").config(t)
	config.Checker = ""
	p := named("gopls").open(t, backends[0], kit.Workspace(t, files), config)

	report := p.writeText("a.go", sound+"\nvar V int = \"text\"\n")
	p.wantNew(report, p.at("a.go", "var V"))
	kit.Equal(t, "the way that it was asked", report.Files[0].Freshness, messages.FreshnessPushVersioned)

	// Neither of these is in the package of the first, whose pushes would call them clean.
	report = p.change(func() {
		kit.Write(t, p.root, "a.go", sound+"\nvar V int = \"text\"\n\n// More.\n")
		kit.Write(t, p.root, "b_windows.go", forWindows+"\nvar New = missing\n")
		kit.Write(t, p.root, "c.go", "//go:build never\n\n"+sound)
	}, "a.go", "b_windows.go", "c.go")
	p.wantProblems(report.Diagnostics, p.at("b_windows.go", "var New"))
	kit.Contains(t, report.String(), "does not check c.go")

	report = p.writeText("a.go", suspect)
	kit.Equal(t, "an analyzer ran", strings.Contains(report.String(), "self-assignment"), false)
	report, err := p.session.Review(t.Context())
	kit.Check(t, err)
	kit.Contains(t, report.String(), "self-assignment")

	config.InitializationOptions = []byte(`{"analyses": {"assign": true}}`)
	p = named("gopls").open(t, backends[0], kit.Workspace(t, files), config)
	p.wantNew(p.writeText("a.go", suspect), p.at("a.go", "x = x"))
}

func TestGoplsMakesNoIndexOfTheModuleCache(t *testing.T) {
	kit.Program(t, "gopls")
	t.Setenv("GOMODCACHE", t.TempDir()) // so an index would be there at once
	p := checkout(t, "gopls", "-- go.mod --\n"+goMod)
	p.wantNew(p.writeText("a.go", brokenGo), p.at("a.go", "missing_x"))
	var found []string
	_ = filepath.WalkDir(p.scratch, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.Contains(path, "goimports") {
			found = append(found, filepath.Base(path))
		}
		return nil
	})
	kit.Equal(t, "what there is of the index", strings.Join(found, " "), "goimports")
}
