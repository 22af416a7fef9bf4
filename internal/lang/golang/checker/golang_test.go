//go:build linux

package checker_test

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// shop imports nothing of the standard library, which an empty cache would have to build.
const shop = `-- go.mod --
module shop

go 1.22
-- a/a.go --
package a

func F() {}
-- b/b.go --
package b

import "shop/a"

func G() { a.F() }
-- c/c.go --
package c

var old int = ""
`

// A module has a session in which the real go command is the only judge.
type module struct {
	*testing.T
	root, cache string
	session     *lspfleet.Session
}

func newModule(t *testing.T, backend string) *module {
	kit.Slow(t)
	t.Parallel()
	return openModule(t, backend, kit.Workspace(t, shop), lspfleet.CheckerConfig{Env: map[string]string{}})
}

func openModule(t *testing.T, backend, root string, checker lspfleet.CheckerConfig) *module {
	m := &module{T: t, root: root, cache: cmp.Or(checker.Env["GOCACHE"], t.TempDir())}
	checker.Preset = "go"
	checker.Env["GOCACHE"] = m.cache
	config := lspfleet.Config{
		Checkers: []lspfleet.CheckerConfig{checker},
		Limits:   lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240},
		Fleet:    lspfleet.FleetConfig{ScratchDir: t.TempDir(), UserCaches: new(true)},
		Sandbox:  lspfleet.SandboxConfig{Backend: backend},
	}
	m.session = kit.Session(t, kit.Engine(t, config), m.root)
	return m
}

func (m *module) write(file, text string) messages.Report {
	m.Helper()
	kit.Check(m, m.session.BeforeWrite(m.Context(), file))
	kit.Write(m, m.root, file, text)
	_, err := m.session.AfterWrite(m.Context(), file)
	kit.Check(m, err)
	report, err := m.session.Review(m.Context())
	kit.Check(m, err)
	return report
}

// contents describes each file below a folder.
func contents(t *testing.T, dir string) string {
	var lines []string
	kit.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		lines = append(lines, fmt.Sprintf("%s %x", path, sha256.Sum256(data)))
		return err
	}))
	return strings.Join(lines, "\n")
}

func TestOnlyNewErrorsCountAndNothingIsWritten(t *testing.T) {
	for _, backend := range []string{"namespaces", "landlock", "unconfined"} {
		t.Run(backend, func(t *testing.T) {
			m := newModule(t, backend)
			terminal := exec.Command("go", "vet", "./a", "./b")
			terminal.Dir, terminal.Env = m.root, append(os.Environ(), "GOCACHE="+m.cache)
			kit.Check(t, terminal.Run())
			cache := contents(t, m.cache)

			const changed = "package a\n\nfunc F(int) {}\n"
			report := m.write("a/a.go", changed)
			kit.Equal(t, "errors", len(report.Diagnostics), 1)
			kit.Contains(t, report.String(), "b/b.go:5:", "not enough arguments")
			kit.Equal(t, "complete", report.Complete(), true)

			kit.Equal(t, "whether the user's cache is as it was", contents(t, m.cache) == cache, true)
			expected := kit.Workspace(t, shop)
			kit.Write(t, expected, "a/a.go", changed)
			kit.Equal(t, "the workspace", contents(t, m.root), strings.ReplaceAll(contents(t, expected), expected, m.root))
		})
	}
}

func TestErrorsOfTheBuild(t *testing.T) {
	kit.Slow(t)
	// With an empty cache, a package main would have Go's runtime compiled.
	cache, err := exec.Command("go", "env", "GOCACHE").Output()
	kit.Check(t, err)
	for name, c := range map[string]struct{ file, text, want string }{
		"no main function":   {"cmd/main.go", "package main\n", "cmd/main.go:1:1: error: runtime.main_main"},
		"an import cycle":    {"a/a.go", "package a\n\nimport _ \"shop/b\"\n\nfunc F() {}\n", "import cycle"},
		"an invented import": {"a/more.go", "package a\n\nimport _ \"example.com/none\"\n", "a/more.go:3:8: error: no required module"},
		"a broken go.mod":    {"go.mod", "module shop\n\nrequier x\n", "go.mod:3:1: error: unknown directive"},
		"CRLF and a mark":    {"a/more.go", "\ufeffpackage a\r\n\r\nvar é = gone\r\n", "a/more.go:3:9: error: undefined: gone"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			warm := lspfleet.CheckerConfig{Env: map[string]string{"GOCACHE": strings.TrimSpace(string(cache))}}
			kit.Contains(t, openModule(t, "namespaces", kit.Workspace(t, shop), warm).write(c.file, c.text).String(), c.want)
		})
	}
}

func TestAnImportedPackageWithOnlyTests(t *testing.T) {
	m := newModule(t, "namespaces")
	kit.Write(t, m.root, "d/d_test.go", "package d\n")
	report := m.write("a/more.go", "package a\n\nimport _ \"shop/d\"\n")
	kit.Contains(t, report.String(), "shop/d: no non-test Go files")
	kit.Equal(t, "errors", len(report.Diagnostics), 1)
	kit.Equal(t, "complete", report.Complete(), true)
}

func TestAModuleThatIsNotDownloadedIsAGap(t *testing.T) {
	m := newModule(t, "namespaces")
	const hash = " h1:47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=\n"
	kit.Write(t, m.root, "go.mod", "module shop\n\ngo 1.22\n\nrequire example.com/dep v1.0.0\n")
	kit.Write(t, m.root, "go.sum", "example.com/dep v1.0.0"+hash+"example.com/dep v1.0.0/go.mod"+hash)
	report := m.write("a/more.go", "package a\n\nimport _ \"example.com/dep\"\n")
	kit.Equal(t, "errors", len(report.Diagnostics), 0)
	kit.Equal(t, "complete", report.Complete(), false)
	kit.Contains(t, report.String(), "not downloaded", "go mod download")
}

func TestExperimentAndIgnoredFolder(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	root := kit.Workspace(t, "-- go.mod --\nmodule shop\n\ngo 1.25\n\nignore ./old\n-- a/a.go --\npackage a\n")
	m := openModule(t, "namespaces", root, lspfleet.CheckerConfig{Env: map[string]string{"GOEXPERIMENT": "arenas"}})
	report := m.write("a/on.go", "//go:build goexperiment.arenas\n\npackage a\n\nvar X = gone\n")
	kit.Contains(t, report.String(), "a/on.go:5:9: error: undefined: gone")
	kit.Equal(t, "complete", report.Complete(), true)

	report = m.write("old/a.go", "package old\n\nvar X = gone\n")
	kit.Equal(t, "errors", len(report.Diagnostics), 1)
	kit.Contains(t, fmt.Sprint(report.Gaps), "not_judged", "old/a.go")
}

func TestVendorFolderThatIsLeftInconsistent(t *testing.T) {
	m := newModule(t, "namespaces")
	const manifest = "module shop\n\ngo 1.22\n\nrequire example.com/dep v1.0.0\n"
	kit.Write(t, m.root, "go.mod", manifest)
	kit.Write(t, m.root, "vendor/modules.txt", "# example.com/dep v1.0.0\n## explicit\n")
	report := m.write("go.mod", strings.Replace(manifest, "v1.0.0", "v1.1.0", 1))
	kit.Equal(t, "errors", len(report.Diagnostics), 1)
	kit.Contains(t, report.String(), "go.mod:1:1: error: inconsistent vendoring", "go mod vendor")
}

func TestGoWorkAboveTheRoot(t *testing.T) {
	kit.Slow(t)
	const archive = "-- go.work --\ngo 1.22\n\nuse ./app\nuse ./lib\n-- lib/go.mod --\nmodule example.com/lib\n" +
		"-- lib/a.go --\npackage lib\n\nfunc F() {}\n-- app/go.mod --\nmodule app\n-- app/a.go --\npackage app\n"
	for name, c := range map[string]struct {
		backend    string
		isReadable bool
		want       string
	}{
		"hidden":     {"namespaces", false, "read_paths"},
		"readable":   {"namespaces", true, "too many arguments"},
		"not a view": {"unconfined", true, "make its folder the workspace's root"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			home := kit.Workspace(t, archive)
			checker := lspfleet.CheckerConfig{Env: map[string]string{}}
			if c.isReadable {
				checker.ReadPaths = []string{home}
			}
			m := openModule(t, c.backend, filepath.Join(home, "app"), checker)
			report := m.write("a.go", "package app\n\nimport \"example.com/lib\"\n\nfunc G() { lib.F(1) }\n")
			kit.Contains(t, report.String(), c.want)
			kit.Equal(t, "complete", report.Complete(), name == "readable")
			kit.Equal(t, "whether it has errors", len(report.Diagnostics) > 0, name == "readable")
		})
	}
}
