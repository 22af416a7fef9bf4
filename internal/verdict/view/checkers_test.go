//go:build linux && (amd64 || arm64)

package view_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/verdict/view"
	"github.com/lspfleet/lspfleet/test/kit"
)

// asUser runs a program in the real workspace.
func (f *fixture) asUser(env []string, program string, args ...string) string {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), program, args...)
	cmd.Dir, cmd.Env = f.path("work"), env
	output, err := cmd.CombinedOutput()
	if err != nil {
		f.t.Fatalf("%s: %v\n%s", program, err, output)
	}
	return strings.TrimSpace(string(output))
}

// eachFile visits the regular files below a folder.
func eachFile(t *testing.T, dir string, visit func(path string)) {
	kit.Check(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			visit(path)
		}
		return err
	}))
}

func TestGoIsWarmOnACacheThatIsDueToBeTidied(t *testing.T) {
	for _, s := range []setting{namespaces, landlock} {
		t.Run(s.name, func(t *testing.T) {
			f := newFixture(t, s)
			root := f.asUser(nil, kit.Program(t, "go"), "env", "GOROOT")
			program, cache := filepath.Join(root, "bin", "go"), f.path("cache")
			f.write("work/go.mod", "module m\n\ngo 1.21\n")
			f.write("work/m.go", "package m\n\nimport \"unicode/utf8\"\n\nvar V = utf8.ValidString(\"\")\n")
			f.process.Env = append(f.process.Env, "GOCACHE="+cache)
			f.asUser(f.process.Env, program, "build")
			f.write("cache/trim.txt", "0")
			past := time.Now().Add(-30 * 24 * time.Hour)
			eachFile(t, cache, func(path string) { kit.Check(t, os.Chtimes(path, past, past)) })

			f.process.Env = append(f.process.Env, "TMPDIR="+filepath.Join(f.store.Home(), "tmp"))
			f.process.ReadPaths = []string{root}
			f.spec.Caches = []view.Cache{{Path: cache, Shared: true}}
			// In copies the workspace's own packages have another path, and are built once more.
			first := "m\n"
			if s.mounts {
				first = ""
			}
			for _, want := range []string{first, ""} {
				built, err := f.run(program, "build", "-v")
				kit.Equal(t, "what is built", built, want)
				kit.Check(t, err)
			}
			// The linker sets the times of its own files, and must not fail.
			f.shell("touch -d @0 main.txt")
			if s.mounts {
				eachFile(t, f.storeDir, func(path string) {
					if strings.HasSuffix(path, "-d") && has(cache, path) {
						t.Errorf("%s was copied from the user's cache", path)
					}
				})
			}
		})
	}
}

// has reports whether a cache of Go has a large entry of the same name as another's.
func has(cache, entry string) bool {
	name := filepath.Base(entry)
	info, err := os.Stat(filepath.Join(cache, name[:2], name))
	return err == nil && info.Size() > 4<<10
}

func TestCargoJudgesEachText(t *testing.T) {
	const sound, broken = "pub const A: u8 = 1;\n", "pub const A: u8 = x;\n"
	for _, s := range []setting{namespaces, landlock} {
		t.Run(s.name, func(t *testing.T) {
			f := newFixture(t, s)
			root := f.asUser(nil, kit.Program(t, "rustc"), "--print", "sysroot")
			cargo := filepath.Join(root, "bin", "cargo")
			f.write("work/Cargo.toml", "[package]\nname = \"m\"\nversion = \"0.1.0\"\nedition = \"2021\"\n")
			f.write("work/src/lib.rs", sound)
			older := f.write("older.rs", broken)
			f.process.Env = []string{"PATH=" + filepath.Dir(cargo), "CARGO_HOME=" + f.store.Home(), "TMPDIR=" + f.store.Home()}
			kit.Check(t, os.MkdirAll(f.store.Home(), 0o700))
			f.asUser(f.process.Env, cargo, "check", "--offline")

			f.process.ReadPaths = []string{root}
			f.spec.Caches = []view.Cache{{Path: f.path("work/target")}}
			want := func(passes bool) string {
				t.Helper()
				output, err := f.run(cargo, "check", "--offline")
				if (err == nil) != passes || !passes && !strings.Contains(output, "E0425") {
					t.Fatalf("got %v\n%s", err, output)
				}
				return output
			}
			kit.Equal(t, "whether the user's cache serves", !strings.Contains(want(true), "Checking"), s.mounts)
			f.spec.State = view.Earlier
			f.spec.Layer = []view.File{text("src/lib.rs", broken)}
			want(false)
			f.spec.Layer = []view.File{text("src/lib.rs", sound)}
			want(true)

			// The text that the layer gives way to is older than every cache.
			kit.Check(t, os.Rename(older, f.path("work/src/lib.rs")))
			f.spec.Layer = nil
			want(false)
			f.spec.State, f.spec.Changed = view.Present, []string{"src/lib.rs"}
			want(false)
		})
	}
}
