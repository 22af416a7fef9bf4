//go:build linux

package machines

import (
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	random "math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

var (
	faults = flag.Int("faults", 12, "how many faults to inject")
	seed   = flag.Uint64("seed", 1, "the seed of the faults and the calls")
)

const (
	beatMillis = 100
	agents     = 6
	// slack allows for a busy machine, and is far less than a call that hung would take.
	slack = 2 * time.Second
)

// A tally counts what came of the calls.
type tally struct {
	right, failed, lost, whole atomic.Int64
	mu                         sync.Mutex
	latest                     time.Duration
}

func TestFaults(t *testing.T) {
	if !isolated(t) {
		return
	}
	tag := rand.Text()
	server := fake.Server(script.Script{Tag: tag})
	n := newNetwork(t, fmt.Sprintf("[fleet]\nscratch_dir = %q\nmax_servers = 8\n[[lsp_servers]]\nname = \"fake\"\ncommand = %q\nargs = [%q]\nextensions = [\"fk\"]\nplanted_fault = \"\"\n",
		t.TempDir(), server.Command, server.Args[0]), beatMillis)
	client := fake.Client(t, n.join)

	var counts tally
	var working sync.WaitGroup
	ctx, stop := context.WithCancel(t.Context())
	defer working.Wait()
	defer stop()
	for i := range agents {
		a := &agent{t: t, client: client, disk: n.disk, counts: &counts, random: random.New(random.NewPCG(*seed, uint64(i+1)))}
		working.Go(func() { a.work(ctx) })
	}
	// Each fault meets a cluster at work, and is followed by right answers.
	progress := func() {
		before := counts.right.Load()
		kit.Eventually(t, "calls succeed again", func() bool { return counts.right.Load() >= before+2*agents || t.Failed() })
	}
	injected, choices := map[string]int{}, random.New(random.NewPCG(*seed, 0))
	for i := 0; i < *faults && !t.Failed(); i++ {
		progress()
		injected[n.inject(t, i, choices)]++
	}
	progress()
	stop()
	working.Wait()

	kit.Eventually(t, "no server or session is left", func() bool {
		workers, _ := client.Workers(t.Context())
		busy := slices.ContainsFunc(workers, func(w cluster.WorkerStatus) bool { return w.Sessions+w.Live > 0 })
		return len(workers) == len(n.workers) && !busy && fake.Running(tag) == nil
	})
	t.Logf("%v: %d right answers, among them %d whole reviews; %d failed calls; %d reports of a lost account; at most %v after a deadline",
		injected, counts.right.Load(), counts.whole.Load(), counts.failed.Load(), counts.lost.Load(), counts.latest.Round(time.Millisecond))
	if counts.whole.Load() == 0 || counts.lost.Load() == 0 {
		t.Error("the faults left nothing whole, or touched nothing")
	}
}

// inject causes a fault, mends it, and returns its name.
func (n *network) inject(t *testing.T, i int, r *random.Rand) string {
	worker := n.workers[r.IntN(len(n.workers))]
	// Some outages are too short to be noticed, and some are not.
	outage := time.Duration(r.IntN(9*beatMillis)) * time.Millisecond
	cutOff := []*machine{n.own, worker, worker}[r.IntN(3)]
	switch i % 5 {
	case 0:
		worker.kill()
		worker.launchUntilItJoins()
		return "killed worker"
	case 1:
		n.killClient(t)
		return "killed client"
	case 2:
		n.hub.kill()
		n.hub.launch(hubReady)
		return "restarted hub"
	case 3:
		n.hub.ip("link set %s down", cutOff.cable)
		time.Sleep(outage)
		n.hub.ip("link set %s up", cutOff.cable)
		return "partition"
	}
	n.hub.ip("route add blackhole %s", cutOff.address)
	time.Sleep(outage)
	n.hub.ip("route delete blackhole %s", cutOff.address)
	return "one-way partition"
}

// launchUntilItJoins does as a service manager would: a worker exits if it cannot join.
func (m *machine) launchUntilItJoins() {
	for ready := m.says(workerReady); m.says(workerReady) == ready; {
		refused := m.says("cannot be joined")
		m.kill()
		m.start()
		kit.Eventually(m.t, "the worker joins or gives up", func() bool { return m.says(workerReady) > ready || m.says("cannot be joined") > refused })
	}
}

// killClient kills a command in the middle of a call that would never end.
func (n *network) killClient(t *testing.T) {
	root, err := os.MkdirTemp(n.disk, "victim")
	kit.Check(t, err)
	kit.Write(t, root, "a.fk", "do daemon & hang\n")
	cmd := exec.Command(os.Getenv(commandVariable), "hover", "--join", n.clientFile, "a.fk:1:1")
	cmd.Dir = root
	kit.Check(t, cmd.Start())
	var exited atomic.Bool
	var waiting sync.WaitGroup
	waiting.Go(func() { _ = cmd.Wait(); exited.Store(true) })
	kit.Eventually(t, "its server hangs, or its call has failed", func() bool {
		return exited.Load() || runningIn(root) >= 2
	})
	_ = cmd.Process.Kill()
	waiting.Wait()
}

// runningIn counts the fakes that have a working folder.
func runningIn(dir string) (count int) {
	links, _ := filepath.Glob("/proc/[0-9]*/cwd")
	for _, link := range links {
		target, _ := os.Readlink(link)
		if args, _ := os.ReadFile(filepath.Dir(link) + "/cmdline"); target == dir && strings.HasPrefix(string(args), fake.Program()) {
			count++
		}
	}
	return count
}

// An agent writes errors that only it has, and holds each answer against its files.
type agent struct {
	t      *testing.T
	client *cluster.Client
	disk   string
	counts *tally
	random *random.Rand

	session *lspfleet.Session
	// errors has each file's one error, or "".
	errors [2]string
	serial int
}

func (a *agent) work(ctx context.Context) {
	for ctx.Err() == nil && !a.t.Failed() {
		root, err := os.MkdirTemp(a.disk, "agent")
		if err != nil {
			a.t.Error(err)
			return
		}
		for a.session = nil; a.session == nil && ctx.Err() == nil; a.rest() {
			a.session, _ = a.client.NewSession(root)
		}
		if a.errors = [2]string{}; a.session == nil {
			return
		}
		for range 30 {
			[]func(){a.write, a.write, a.query, a.review}[a.random.IntN(4)]()
			a.rest()
		}
		_ = a.session.Close()
	}
}

// rest is the time that a model takes to think.
func (a *agent) rest() { time.Sleep(time.Duration(a.random.IntN(30)) * time.Millisecond) }

// call gives a call a deadline, often a short one, and reports whether it succeeded.
func (a *agent) call(do func(context.Context) error) bool {
	limit := []time.Duration{2 * time.Millisecond, 50 * time.Millisecond, time.Second, time.Second, time.Second, time.Second}[a.random.IntN(6)]
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	var err error
	late := kit.Timed(func() { err = do(ctx) }) - limit
	a.counts.mu.Lock()
	a.counts.latest = max(a.counts.latest, late)
	a.counts.mu.Unlock()
	if late > slack || err != nil && kit.Code(err) == "" {
		a.t.Errorf("a call returned %v after its deadline, with %v", late, err)
	}
	if err != nil {
		a.counts.failed.Add(1)
	}
	return err == nil
}

func (a *agent) word() string {
	a.serial++
	return fmt.Sprint(filepath.Base(a.session.Root()), "-", a.serial)
}

func (a *agent) put(path, text string) {
	// A rename, since a call that has been given up may still be reading.
	temporary := filepath.Join(a.session.Root(), "next.tmp")
	if err := os.WriteFile(temporary, []byte(text), 0o644); err != nil || os.Rename(temporary, filepath.Join(a.session.Root(), path)) != nil {
		a.t.Errorf("%s cannot be written: %v", path, err)
	}
}

func (a *agent) query() {
	word := a.word()
	a.put("ask.fk", "do repeat 1 "+word+"\n")
	var result messages.Result
	if a.call(func(ctx context.Context) (err error) {
		result, err = a.session.Query(ctx, messages.Query{Action: messages.Hover, Path: "ask.fk", Line: 1, Column: 1})
		return err
	}) {
		if a.counts.right.Add(1); result.Hover != word {
			a.t.Errorf("asked for %q, got %q", word, result.Hover)
		}
	}
}

func (a *agent) write() {
	file := a.random.IntN(len(a.errors))
	path, text := fmt.Sprint(file, ".fk"), "text\n"
	if a.errors[file] = ""; a.random.IntN(3) > 0 {
		a.errors[file] = a.word()
		text = "error " + a.errors[file] + "\n"
	}
	a.call(func(ctx context.Context) error { return a.session.BeforeWrite(ctx, path) })
	a.put(path, text)
	if r, ok := a.report(func(ctx context.Context) (messages.Report, error) { return a.session.AfterWrite(ctx, path) }); ok && !has(r, a.errors[file]) {
		a.t.Errorf("%q is missing from the report of its write:\n%s", a.errors[file], r)
	}
}

func (a *agent) review() {
	if r, ok := a.report(a.session.Review); ok && !r.Lost {
		if a.counts.whole.Add(1); !has(r, a.errors[0]) || !has(r, a.errors[1]) {
			a.t.Errorf("one of %q is missing from a review:\n%s", a.errors, r)
		}
	}
}

// report checks that a report has only errors that the files have now. ok says that it
// claims to have checked them.
func (a *agent) report(get func(context.Context) (messages.Report, error)) (r messages.Report, ok bool) {
	if !a.call(func(ctx context.Context) (err error) { r, err = get(ctx); return err }) {
		return r, false
	}
	for _, d := range r.Diagnostics {
		if !slices.Contains(a.errors[:], d.Message) {
			a.t.Errorf("the files have %q, and the report:\n%s", a.errors, r)
		}
	}
	if r.Lost {
		a.counts.lost.Add(1)
	}
	if ok = r.Status == messages.Checked || r.Status == messages.Skipped; ok {
		a.counts.right.Add(1)
	} else {
		a.counts.failed.Add(1)
	}
	return r, ok
}

func has(r messages.Report, message string) bool {
	return message == "" || slices.ContainsFunc(r.Diagnostics, func(d messages.Diagnostic) bool { return d.Message == message })
}
