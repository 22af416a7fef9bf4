//go:build linux

package command_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/test/kit"
)

var (
	worktreeOf     = flag.String("worktree-of", "", "a checkout to clone for BenchmarkNewWorktree; by default, spf13/cobra")
	worktreeFile   = flag.String("worktree-file", "command.go", "the file of it to write")
	worktreePreset = flag.String("worktree-preset", "gopls", "its server")
	worktreeSetup  = flag.String("worktree-setup", "", "a script that installs its packages in each new checkout")
)

// BenchmarkNewWorktree sets the first write in a new worktree beside the later ones, through the
// hook. The repository is known from one earlier session, and the user's editor has left no cache.
// Each session has a new daemon, and its first events are 5 seconds apart. A write is timed
// with the calls before and after it. The figures are medians.
func BenchmarkNewWorktree(b *testing.B) {
	const (
		gap        = 5 * time.Second
		warmWrites = 7
	)
	u := newUser(b)
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	kit.Check(b, err)
	path := filepath.Dir(u.program) + ":" + filepath.Join(kit.ToolsDir(), "bin") + ":" + os.Getenv("PATH")
	u.env = append(u.env, "GOMODCACHE="+strings.TrimSpace(string(modules)), "PATH="+path)
	u.configure(fmt.Sprintf("[[lsp_servers]]\npreset = %q\n", *worktreePreset))
	if *worktreeOf == "" {
		u.workspace = kit.Cobra(b)
		u.commit()
	} else {
		u.workspace = kit.Workspace(b, "")
		u.env = append(u.env, "CHECKOUT="+*worktreeOf)
		kit.Check(b, u.sh(u.workspace, `git clone -qs "$CHECKOUT" .;`+*worktreeSetup))
	}

	if *worktreePreset == "gopls" {
		known := u.agent("known")
		known.begin()
		u.awaitTemplate()
		defer b.ReportMetric(float64(len(u.templates())), "templates")
		known.end()
		u.awaitNoProcess()
	}

	comment := "//"
	if filepath.Ext(*worktreeFile) == ".py" {
		comment = "#"
	}
	var first, warm []time.Duration
	var ratios []float64
	for n := 0; b.Loop(); n++ {
		a := agent{u, fmt.Sprint("session", n), "", filepath.Join(u.home, fmt.Sprint("worktree", n))}
		kit.Check(b, u.sh(u.workspace, fmt.Sprintf("git worktree add -q %s; cd %[1]s; %s", a.dir, *worktreeSetup)))
		text, err := os.ReadFile(filepath.Join(a.dir, *worktreeFile))
		kit.Check(b, err)
		a.send("SessionStart", `"source":"startup"`)
		time.Sleep(gap)
		a.begin()
		time.Sleep(gap)

		times := make([]time.Duration, 1+warmWrites)
		for i := range times {
			edited := fmt.Sprintf("%s\n%s Edit %d.\n", text, comment, i)
			times[i] = kit.Timed(func() { lacks(b, a.edit(*worktreeFile, edited), "pending", "NOT checked") })
		}
		kit.Contains(b, a.edit(*worktreeFile, string(text)+"\n)\n"), "error")
		first = append(first, times[0])
		warm = append(warm, times[1:]...)
		ratios = append(ratios, kit.MedianMillis(times[:1])/kit.MedianMillis(times[1:]))
		a.end()
		u.awaitNoProcess()
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(kit.MedianMillis(first), "first-ms")
	b.ReportMetric(kit.MedianMillis(warm), "warm-ms")
	b.ReportMetric(kit.Percentile(ratios, 0.5), "ratio")
}

// awaitTemplate ends when there is one, or when the daemon has been at rest for a while. A small project gets none.
func (u *user) awaitTemplate() {
	const rest = 15 * time.Second
	workedAt := time.Now()
	for len(u.templates()) == 0 && time.Since(workedAt) < rest {
		time.Sleep(500 * time.Millisecond)
		if stats := u.status().Stats; stats.Live > stats.Idle {
			workedAt = time.Now()
		}
	}
}
