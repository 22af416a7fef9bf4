//go:build linux && (amd64 || arm64)

package sandbox

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"
)

// BenchmarkStart times /bin/true from its start to the end of its sandbox, and
// the same under bubblewrap. The two take turns, and medians are compared. The
// helper is the lspfleet command, which links the whole engine.
func BenchmarkStart(b *testing.B) {
	helper := filepath.Join(b.TempDir(), "lspfleet")
	if output, err := exec.Command("go", "build", "-o", helper, "../cmd/lspfleet").CombinedOutput(); err != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	for _, c := range []struct {
		name    string
		backend Backend
		change  func(*fixture)
	}{
		{"plain", Namespaces{Helper: helper}, func(*fixture) {}},
		{"limits", Namespaces{Helper: helper}, func(f *fixture) { f.MemoryLimitBytes, f.ProcessLimit, f.CPULimitPercent = 1<<30, 2048, 800 }},
		{"template", Namespaces{Helper: helper}, func(f *fixture) { f.Template = f.folder("template") }},
		{"100-masks", Namespaces{Helper: helper}, func(f *fixture) {
			for i := range 100 {
				f.Secrets = append(f.Secrets, Secret{Path: f.file(fmt.Sprint("work/key", i), "secret")})
			}
		}},
		{"landlock", Landlock{Helper: helper}, func(*fixture) {}},
	} {
		b.Run(c.name, func(b *testing.B) {
			f := newFixture(b, c.backend)
			null := must(os.OpenFile(os.DevNull, os.O_RDWR, 0))
			defer release(null)
			f.Program, f.Stdin, f.Stdout, f.Stderr = "/bin/true", null, null, os.Stderr
			f.Secrets = []Secret{{Path: f.file("work/.git/config", ""), Harmless: true}}
			c.change(f)
			args := bubblewrapArguments(f)

			var ours, theirs []time.Duration
			for b.Loop() {
				begin := time.Now()
				p, err := f.backend.Start(b.Context(), f.Spec)
				check(b, err)
				check(b, p.Wait())
				ours = append(ours, time.Since(begin))

				cmd := exec.Command("bwrap", args...)
				cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = f.Env, f.Stdin, f.Stdout, f.Stderr
				begin = time.Now()
				check(b, cmd.Run())
				theirs = append(theirs, time.Since(begin))
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(medianMillis(ours), "ms")
			b.ReportMetric(medianMillis(theirs), "bwrap-ms")
			b.ReportMetric(medianMillis(ours)/medianMillis(theirs), "ratio")
		})
	}
}

// bubblewrapArguments ask for the same namespaces and mounts. Bubblewrap is
// spared the seccomp filter, the memory limit and the masks in /proc.
func bubblewrapArguments(f *fixture) []string {
	args := []string{
		"--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-net", "--unshare-uts",
		"--new-session", "--die-with-parent", "--cap-drop", "ALL", "--proc", "/proc",
	}
	for _, path := range devices {
		args = append(args, "--dev-bind", path, path)
	}
	for _, path := range systemPaths {
		if target, err := os.Readlink(path); err == nil {
			args = append(args, "--symlink", target, path)
		} else if _, err := os.Stat(path); err == nil {
			args = append(args, "--ro-bind", path, path)
		}
	}
	args = append(args, "--ro-bind", f.Workspace, f.Workspace)
	for _, s := range f.Secrets {
		args = append(args, "--ro-bind", os.DevNull, s.Path)
	}
	if f.Template == "" {
		args = append(args, "--bind", f.Scratch, f.Scratch)
	} else {
		args = append(args, "--overlay-src", f.Template, "--overlay", f.Scratch, f.folder("state/bwrap"), f.Scratch)
	}
	return append(args, "--remount-ro", "/", "--chdir", f.Workspace, f.Program)
}

func medianMillis(times []time.Duration) float64 {
	slices.Sort(times)
	return times[len(times)/2].Seconds() * 1000
}

// BenchmarkMemoryBytes measures a tree of two processes, each with the threads of a Go program.
func BenchmarkMemoryBytes(b *testing.B) {
	for _, backend := range []Backend{Namespaces{}, Landlock{}} {
		b.Run(fmt.Sprintf("%T", backend), func(b *testing.B) {
			p := newFixture(b, backend).start()
			p.can("daemon", "64")
			for b.Loop() {
				check(b, second(p.MemoryBytes()))
			}
		})
	}
}
