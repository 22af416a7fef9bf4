//go:build linux

package command_test

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// With no flags, the agents work in the shop.
var (
	agentsRoot     = flag.String("agents-root", "", "a Go repository whose modules are downloaded; it is cloned")
	agentsUsed     = flag.String("agents-used", "cart/cart.go:Total", "a file, and a function in it that another package calls")
	agentsCount    = flag.Int("agents-count", 8, "how many agents work at once")
	agentsMemoryMB = flag.Int("agents-memory-mb", 6000, "the fleet's max_memory_mb")
)

// BenchmarkAgentsInWorktrees has each agent take a turn in a worktree of its own, all at once, under the default
// limits. It fails on a wrong verdict. The peak is that of the daemon and all that it starts.
func BenchmarkAgentsInWorktrees(b *testing.B) {
	u := shopper(b, fmt.Sprintf("[fleet]\nmax_memory_mb = %d\n", *agentsMemoryMB)+goplsTable)
	if *agentsRoot == "" {
		u.commit()
	} else {
		u.workspace = kit.Workspace(b, "")
		kit.Check(b, exec.Command("git", "clone", "-qs", *agentsRoot, u.workspace).Run())
	}
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	kit.Check(b, err)
	u.env = append(u.env, "GOMODCACHE="+strings.TrimSpace(string(modules)))
	daemon := u.serve()
	peak := kit.WatchMemory(func() []int { return []int{daemon.Process.Pid} })
	defer peak()

	n := 0
	for b.Loop() {
		var turns sync.WaitGroup
		for range *agentsCount {
			a, number := u.agent(fmt.Sprint("agent-", n)), n
			a.dir = kit.Workspace(b, "")
			u.do("git worktree add -q --detach '" + a.dir + "'")
			turns.Go(func() { a.takeTurn(number) })
			n++
		}
		turns.Wait()
	}
	stats := u.status().Stats
	kit.Equal(b, "the programs that passed a limit", stats.Discards[messages.CauseLimit], 0)
	kit.Equal(b, "the daemon counts itself", stats.OwnMemoryBytes > 0, true)
	b.Logf("the peak was %.0f MB", peak()) // a failed benchmark prints no metrics
	b.ReportMetric(peak(), "peak-MB")
	b.ReportMetric(peak()/float64(*agentsMemoryMB), "peak/budget")
	b.ReportMetric(float64(stats.PeakLive), "most-at-once")
	b.ReportMetric(float64(stats.Discards[messages.CauseBudget]), "evictions")
}

// takeTurn makes an edit that no other agent makes. By its number, that is sound, breaks other packages, or fails go vet.
func (a agent) takeTurn(number int) {
	file, function, _ := strings.Cut(*agentsUsed, ":")
	data, err := os.ReadFile(filepath.Join(a.dir, file))
	if err != nil {
		a.Error(err)
		return
	}
	text, want := string(data)+fmt.Sprintf("\nfunc Agent%d() {}\n", number), ""
	switch number % 3 {
	case 1:
		text, want = strings.Replace(text, "func "+function+"(", "func Renamed(", 1), "."+function
	case 2:
		text, want = text+"\nfunc Suspect(x int) {\n\tx = x\n}\n", "self-assignment"
	}
	a.begin()
	a.edit(file, text)
	// While the checker is late, the server's errors send the agent back. The checker must then agree.
	reply := a.awaitVerdict()
	sentBackFor := reply.Reason
	for strings.Contains(reply.Reason+reply.Notice, "has not finished") {
		reply = a.awaitVerdict()
		sentBackFor += reply.Reason
	}
	verdict := reply.Reason + reply.Notice
	isRight := sentBackFor == "" && verdict == ""
	if want != "" {
		isComplete := !strings.Contains(strings.ToLower(verdict), "not fully checked")
		isRight = strings.Contains(sentBackFor, want) && strings.Contains(verdict, want) && isComplete
	}
	if !isRight {
		a.Errorf("agent %d, which should hear of %q, was sent back for %q, and ended with %+v", number, want, sentBackFor, reply)
	}
}
