package presets_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/test/kit"
)

// A sample is testdata/PRESET.txtar in its language's folder: a clean project, below some TOML
// that says how to break it. internal/lang/doc.go has an example.
type sample struct {
	// File has a line {here}, where Fault is an error. {n} in Fault is a number.
	File, Fault string
	// Change is a text in File and its replacement, which breaks only User.
	Change []string
	// Input is a file of another language, a text and its replacement, likewise.
	Input []string
	User  string
	// Lacking is a file, and its import that is not installed. It is added last.
	Lacking []string
	// Declared says that a manifest asks for that import, so it is no error even in a new file.
	Declared bool
	// Symbol is declared in File, and used in User if there is one.
	Symbol string
	// NoOutline says that the server lists no symbols.
	NoOutline bool `toml:"no_outline"`
	// Packages are from npm, and are copied into the project's node_modules.
	Packages []string

	files map[string]string
}

func readSample(t *testing.T, preset string) *sample {
	t.Helper()
	found, err := filepath.Glob("../../internal/lang/*/testdata/" + preset + ".txtar")
	kit.Check(t, err)
	if len(found) != 1 {
		t.Fatalf("want one testdata/%s.txtar in a language's folder, got %q", preset, found)
	}
	archive, err := txtar.ParseFile(found[0])
	kit.Check(t, err)
	s := &sample{files: map[string]string{}}
	meta, err := toml.Decode(string(archive.Comment), s)
	kit.Check(t, err)
	if unknown := meta.Undecoded(); len(unknown) > 0 {
		t.Fatalf("the sample has the unknown keys %v", unknown)
	}
	for _, f := range archive.Files {
		s.files[f.Name] = string(f.Data)
	}
	kit.Contains(t, s.files[s.File], "{here}\n")
	return s
}

// A state is one version of a sample's File.
type state struct {
	// blanks is how many empty lines stand at {here}. A fault follows them.
	blanks int
	// fault is the fault's number, or 0 for none.
	fault   int
	changed bool
}

func (s *sample) text(at state) string {
	text, here := s.files[s.File], strings.Repeat("\n", at.blanks)
	if at.fault != 0 {
		here += strings.ReplaceAll(s.Fault, "{n}", strconv.Itoa(at.fault)) + "\n"
	}
	if at.changed {
		text = strings.Replace(text, s.Change[0], s.Change[1], 1)
	}
	return strings.Replace(text, "{here}\n", here, 1)
}

func (s *sample) faultLine(at state) int {
	before, _, _ := strings.Cut(s.files[s.File], "{here}")
	return strings.Count(before, "\n") + at.blanks + 1
}

// write makes the project in a new folder.
func (s *sample) write(t *testing.T, at state) string {
	t.Helper()
	dir := kit.Workspace(t, "")
	for name, text := range s.files {
		if s.Lacking == nil || name != s.Lacking[0] {
			kit.Write(t, dir, name, text)
		}
	}
	kit.Write(t, dir, s.File, s.text(at))
	copied := map[string]bool{}
	for _, name := range s.Packages {
		copyPackage(t, dir, name, copied)
	}
	return dir
}

var npmPackages = filepath.Join(kit.ToolsDir(), "web", "node_modules")

// copyPackage installs a package in a project, with those that it depends on.
func copyPackage(t *testing.T, dir, name string, copied map[string]bool) {
	t.Helper()
	from := filepath.Join(npmPackages, name)
	if _, err := os.Stat(from); err != nil && len(copied) == 0 {
		kit.Missing(t, name)
	} else if err != nil || copied[name] {
		return
	}
	copied[name] = true
	kit.Check(t, os.CopyFS(filepath.Join(dir, "node_modules", name), os.DirFS(from)))
	manifests, _ := filepath.Glob(filepath.Join(from, "node_modules", "*", "package.json"))
	scoped, _ := filepath.Glob(filepath.Join(from, "node_modules", "@*", "*", "package.json"))
	for _, path := range slices.Concat(manifests, scoped, []string{filepath.Join(from, "package.json")}) {
		var manifest struct{ Dependencies map[string]string }
		data, err := os.ReadFile(path)
		kit.Check(t, err)
		kit.Check(t, json.Unmarshal(data, &manifest))
		for dependency := range manifest.Dependencies {
			copyPackage(t, dir, dependency, copied)
		}
	}
}
