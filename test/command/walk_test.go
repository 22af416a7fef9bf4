//go:build linux

package command_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/test/kit"
)

// A walk has two sessions, their subagents and a person take random steps in one repository. It drives the
// real hook, Git, and ty as server and checker. The end of each turn is held against a model.
var (
	walks       = flag.Int("walks", 1, "how many walks of 30 steps to take")
	firstWalk   = flag.Int("first-walk", 1, "the seed of the first")
	walkProgram = flag.String("walk-program", "", "another build of the command to walk with")
	kills       = flag.Int("kills", 5, "how often to kill the daemon at a random moment")
)

const (
	walkSteps = 30
	tyTable   = "[[lsp_servers]]\npreset = \"ty\"\n"
)

type walk struct {
	*user
	random  *rand.Rand
	serials int
	// remote is the repository that the workspace pulls from.
	remote  string
	walkers []*walker
	stored  map[string]map[string]int
	story   []string
	ends    *turnEnds
}

// turnEnds counts what the walks have judged.
type turnEnds struct{ all, sentBack, sure, either atomic.Int64 }

// A walker is one session, or a subagent of one.
type walker struct {
	agent
	*ledger
	parent *walker
	inTurn bool
	// hasDropped says that an event of this turn was lost.
	hasDropped bool
	// cutOff are the changes since a command that was cut off, before this turn began.
	cutOff []change
}

func newWalk(t *testing.T, seed int) *walk {
	u := newUser(t)
	if *walkProgram != "" {
		u.program = *walkProgram
	}
	kit.Check(t, os.Symlink(kit.Program(t, "ty"), filepath.Join(u.home, "bin", "ty")))
	u.configure(patient + tyTable)
	w := &walk{user: u, random: rand.New(rand.NewPCG(uint64(seed), 0)), stored: map[string]map[string]int{}}
	u.workspace, w.remote = filepath.Join(u.home, "work"), filepath.Join(u.home, "remote")
	for path, text := range firstProject() {
		kit.Write(t, w.remote, path, text)
	}
	kit.Write(t, w.remote, "ty.toml", "")
	kit.Write(t, u.home, ".gitconfig", "[user]\nname = user\nemail = user@example.com\n[gc]\nauto = 0\n[maintenance]\nauto = false\n")
	w.git(upstream, w.remote, "git init -qb main; git add .; git commit -qm start; git clone -q . ../work")
	w.git("person", u.workspace, "git branch one; git branch two")
	return w
}

func TestWalksEndEachTurnRightly(t *testing.T) {
	t.Parallel()
	ends := new(turnEnds)
	t.Cleanup(func() {
		t.Logf("%d ends of turns, %d sent back. The errors at those ends: %d with one right answer, %d with either.",
			ends.all.Load(), ends.sentBack.Load(), ends.sure.Load(), ends.either.Load())
	})
	for seed := *firstWalk; seed < *firstWalk+*walks; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			newWalk(t, seed).take(ends)
		})
	}
}

// In this walk a session pulls a commit and reverts it, and another then edits the same line.
func TestAServerBlamesNoSessionWhoseChangesHaveComeToNothing(t *testing.T) {
	t.Parallel()
	newWalk(t, 5640).take(new(turnEnds))
}

func (w *walk) take(ends *turnEnds) {
	w.ends = ends
	for range 3 {
		w.byPerson()
	}
	for range walkSteps {
		w.step()
	}
	w.endTurns()
}

func (w *walk) tell(format string, operands ...any) {
	w.story = append(w.story, fmt.Sprintf(format, operands...))
}

func (w *walk) step() {
	switch n := w.random.IntN(100); {
	case n < 52:
		s := w.atWork()
		w.use(s, w.choose(s.session))
	case n < 60:
		w.bySubagent()
	case n < 72:
		w.endTurn(w.atWork())
	case n < 84:
		w.endTurns()
		w.byPerson()
	case n < 88:
		w.interrupt()
	case n < 92:
		w.tell("the daemon is killed")
		w.killDaemon()
	case n < 96:
		w.tell("the configuration is edited")
		w.configure(fmt.Sprintf("%smax_results = %d\n%s", patient, 10+w.serial(), tyTable))
	default:
		w.resume()
	}
}

// atWork chooses a session, and gives it a task unless it has one.
func (w *walk) atWork() *walker {
	i := pick(w, 0, 0, 0, 1)
	if i >= len(w.walkers) {
		i = len(w.walkers)
		w.walkers = append(w.walkers, &walker{agent: w.agent(fmt.Sprint("session", i)), ledger: newLedger(w.project(w.workspace))})
	}
	s := w.walkers[i]
	if !s.inTurn {
		w.begin(s)
	}
	return s
}

func (w *walk) begin(s *walker) {
	w.tell("%s begins a turn", s.session)
	s.begin()
	s.inTurn, s.hasDropped, s.cutOff = true, false, nil
}

func (w *walk) choose(actor string) act {
	if w.random.IntN(5) < 2 {
		return w.gitAct(actor)
	}
	return w.edit(w.workspace)
}

// observe runs an act, and finds what it did to the errors.
func (w *walk) observe(actor string, a act) change {
	c := change{before: w.project(w.workspace).counts(), inCommits: map[string]int{}, isMove: a.isMove}
	var commits []string
	if strings.HasPrefix(a.name, "git stash pop") {
		commits = w.foreignStash(actor)
	}
	a.run()
	c.after = w.project(w.workspace).counts()
	if actor != "person" && (a.isMove || !maps.Equal(c.before, c.after)) {
		for _, commit := range append(commits, w.foreignCommits(actor)...) {
			maps.Copy(c.inCommits, w.errorsIn(commit))
		}
	}
	return c
}

func (w *walk) byPerson() change {
	a := w.choose("person")
	w.tell("a person: %s", a.name)
	c := w.observe("person", a)
	for _, s := range w.walkers {
		s.byOthers(c)
	}
	return c
}

// use has a session or a subagent make an act with a tool, whose events may be lost.
func (w *walk) use(s *walker, a act) {
	fields := pick(w, shellFields, shellFields, mcpFields)
	if a.file != "" && w.random.IntN(2) == 0 {
		fields = s.writeFields(a.file, "")
	}
	dropsBefore, dropsAfter, kills := w.random.IntN(10) == 0, w.random.IntN(10) == 0, w.random.IntN(25) == 0
	w.tell("%s %s: %s, by %.18s; lost before %t, after %t; killed %t",
		s.session, s.subagent, a.name, fields, dropsBefore, dropsAfter, kills)
	if !dropsBefore {
		s.send("PreToolUse", fields)
	} else if !dropsAfter {
		// An end with no start may be that of the command which seemed to be cut off.
		for _, earlier := range s.cutOff {
			s.byAnybody(earlier)
		}
	}
	c := w.observe(s.session, a)
	if kills {
		w.killDaemon()
	}
	if !dropsAfter {
		s.send("PostToolUse", fields)
	}
	w.account(s, c, dropsBefore, dropsAfter)
}

// account enters a change in each ledger.
func (w *walk) account(s *walker, c change, dropsBefore, dropsAfter bool) {
	main := s
	if s.parent != nil {
		main = s.parent
	}
	// With its start unheard, a change is only known to be this session's if no other could claim it.
	isContested := false
	for _, other := range w.walkers {
		isContested = isContested || dropsBefore && other != main && other.inTurn && (dropsAfter || other.hasDropped || s != main)
	}
	for _, other := range w.walkers {
		switch {
		case isContested && other.inTurn:
			other.byAnybody(c)
		case other == main:
			other.byItself(c)
		default:
			other.byOthers(c)
		}
	}
	if s != main && dropsBefore {
		s.byAnybody(c) // it may go straight to the parent
	} else if s != main {
		s.byItself(c)
	}
	main.hasDropped = main.hasDropped || dropsBefore || dropsAfter
}

func (w *walk) bySubagent() {
	parent := w.atWork()
	child := &walker{agent: parent.agent, ledger: newLedger(w.project(w.workspace)), parent: parent}
	child.subagent = fmt.Sprint("agent", w.serial())
	for range 1 + w.random.IntN(2) {
		w.use(child, w.edit(w.workspace))
	}
	w.stop(child, "SubagentStop")
}

func (w *walk) endTurns() {
	for _, s := range w.walkers {
		if s.inTurn {
			w.endTurn(s)
		}
	}
}

func (w *walk) endTurn(s *walker) {
	w.stop(s, "Stop")
	s.inTurn = false
}

// stop ends a turn. An agent that is sent back makes one more edit, or gives up.
func (w *walk) stop(s *walker, event string) {
	w.Helper()
	for wasSentBack := false; ; wasSentBack = true {
		reply, p := s.stop(event, wasSentBack), w.project(w.workspace)
		w.tell("%s %s stops: %s%s", s.session, s.subagent, reply.Reason, reply.Notice)
		w.count(s, p, reply)
		if fault := s.judge(p, reply, wasSentBack); fault != "" {
			w.Fatalf("%s\n%s\nerrors: %v\nstandings: %v", fault, strings.Join(w.story, "\n"), p.errors(), s.standings)
		}
		if reply.Decision == "" {
			return
		}
		if w.random.IntN(2) == 0 {
			w.use(s, w.edit(w.workspace))
		}
	}
}

func (w *walk) count(s *walker, p project, reply stopReply) {
	w.ends.all.Add(1)
	if reply.Decision != "" {
		w.ends.sentBack.Add(1)
	}
	for name := range p.counts() {
		if s.standings[name] == either {
			w.ends.either.Add(1)
		} else {
			w.ends.sure.Add(1)
		}
	}
}

// interrupt cuts a command off. A person then edits, and gives the session its next task.
func (w *walk) interrupt() {
	w.endTurns()
	s := w.atWork()
	a := w.edit(w.workspace)
	w.tell("%s is cut off in: %s", s.session, a.name)
	s.send("PreToolUse", shellFields)
	c := w.observe(s.session, a)
	for _, each := range w.walkers {
		each.byOthers(c)
	}
	persons := w.byPerson()
	w.begin(s)
	s.cutOff = []change{c, persons}
}

func (w *walk) resume() {
	s := w.atWork()
	if s.hasDropped || w.random.IntN(2) == 0 {
		w.endTurn(s)
	}
	w.tell("%s ends, and is resumed", s.session)
	s.end()
	s.send("SessionStart", `"source":"resume"`)
	w.begin(s)
}

// TestAKilledDaemonLosesNoError kills the daemon at a random moment of each turn: in a look, a check, a
// verdict, the writing of a record, or between them.
func TestAKilledDaemonLosesNoError(t *testing.T) {
	t.Parallel()
	w := newWalk(t, *firstWalk)
	kit.Write(t, w.workspace, "m1.py", "print(missing_old)\n")
	a := w.agent("one")
	usual := time.Second
	for turn := range *kills {
		var killer sync.WaitGroup
		moment := time.Duration(w.random.Float64() * float64(usual))
		killer.Go(func() {
			<-time.After(moment)
			w.killDaemon()
		})
		written, commanded := fmt.Sprint("missing_written_", turn), fmt.Sprint("missing_commanded_", turn)
		var reply stopReply
		usual = kit.Timed(func() {
			a.begin()
			a.edit("m2.py", "print("+written+")\n")
			a.shell("echo 'print(" + commanded + ")' >m3.py")
			reply = a.stop("Stop", false)
			a.stop("Stop", true)
		})
		killer.Wait()
		kit.Contains(t, fmt.Sprintf("killed after %v: %+v", moment, reply), "Decision:block", written, commanded)
		lacks(t, reply.Reason, "missing_old", "may be", "not fully checked")
	}
}
