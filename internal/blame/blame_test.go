//go:build linux

package blame_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/blame/record"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const start = kit.TwoBranches

type repo struct {
	*kit.Repository
	registry *blame.Registry
}

func newRepo(t *testing.T, script string) repo {
	return repo{kit.NewRepository(t, script), new(blame.Registry)}
}

type agent struct {
	*blame.Session
	repo
}

func (r repo) open(parent *blame.Session, protected ...string) agent {
	ws, err := workspace.Open(r.Root, workspace.Policy{MaxFileBytes: 100, Protected: protected})
	kit.Check(r, err)
	return agent{r.registry.Open(parent, blame.Options{Workspace: ws, MaxEntries: 1000, MaxFileBytes: 100, MaxTextBytes: 1000}), r}
}

// inTurn opens a session, and begins its turn.
func (r repo) inTurn(protected ...string) agent {
	a := r.open(nil, protected...)
	kit.Check(r, a.BeginTurn(r.Context()))
	return a
}

func isGo(path string) bool { return strings.HasSuffix(path, ".go") }

// text is "+" for no file, and "?" for an unknown text.
func text(c tree.Content) string {
	switch {
	case !c.Exists:
		return "+"
	case c.Text == nil:
		return "?"
	}
	return strings.TrimSuffix(*c.Text, "\n")
}

func describe(layer blame.Layer) string {
	var words []string
	for _, path := range slices.Sorted(maps.Keys(layer)) {
		words = append(words, path+"="+text(layer[path]))
	}
	return strings.Join(words, " ")
}

// end ends a command, and checks the earlier texts of the files that it answers for.
func (a agent) end(want string) {
	a.Helper()
	kit.Check(a, a.EndCommand(a.Context(), isGo))
	made := blame.Layer{}
	for _, batch := range a.News(a.Context()).Batches {
		for _, e := range batch.Edits {
			if batch.Kind == blame.Made {
				made[e.Path] = e.Before
			}
		}
	}
	kit.Equal(a, "its changes", describe(made), want)
}

func (a agent) command(script, want string) {
	a.Helper()
	kit.Check(a, a.BeginCommand(a.Context()))
	a.Run(script)
	a.end(want)
}

func (a agent) write(path, text string) {
	before := tree.Content{}
	if data, err := os.ReadFile(filepath.Join(a.Root, path)); err == nil {
		before = tree.Holding(string(data))
	}
	a.BeforeWrite(path, before)
	kit.Write(a, a.Root, path, text+"\n")
	a.AfterWrite(path, tree.Holding(text+"\n"))
}

// handed checks the states that the session was handed, each as it differs from the present.
func (a agent) handed(want string) {
	a.Helper()
	c, err := a.States(a.Context())
	kit.Check(a, err)
	var states []string
	for _, h := range c.Handovers {
		state := "[" + describe(h.State) + "]"
		switch {
		case h.IsUnsure && h.Before == nil:
			state = "?" + state
		case h.IsUnsure:
			state = "[" + describe(h.Before) + "]?" + state
		case h.IsSubagents:
			state = "subagents[" + describe(h.Before) + "]"
		case h.Before != nil:
			state = "[" + describe(h.Before) + "]>" + state
		}
		states = append(states, state)
	}
	kit.Equal(a, "the handed states", strings.Join(states, " "), want)
}

// resumed is the session in a new engine.
func (a agent) resumed() agent {
	a.Helper()
	saved, err := a.Save(a.Context())
	kit.Check(a, err)
	data, err := record.Encode(record.Record{Root: a.Root, Session: saved})
	kit.Check(a, err)
	read, err := record.Decode(data)
	kit.Check(a, err)
	next := repo{a.Repository, new(blame.Registry)}.open(nil)
	next.Resume(read.Session)
	return next
}

func TestWhatGitHandsASession(t *testing.T) {
	const (
		local    = "echo b2 >d/b.go; git commit -qam three"
		mine     = "echo 3 >a.go; git commit -qam mine"
		conflict = "echo a3 >a.go; git commit -qam three"
		upstream = "git clone -q . built/up; cd built/up; git config user.name u; git config user.email u@example.com; "
	)
	for name, c := range map[string]struct{ before, command, answers, handed string }{
		"checkout":              {"", "git checkout -q other", "", "[a.go=a1 c.go=+] []"},
		"checkout, with dirt":   {"echo mine >d/b.go", "git checkout -q other", "", "[a.go=a1 c.go=+] [d/b.go=b1]"},
		"pull":                  {local, "git pull -q --no-rebase --no-edit . other", "", "[a.go=a1 c.go=+] [d/b.go=b1]"},
		"pull with rebase":      {local, "git pull -q --rebase . other", "", "[a.go=a1 c.go=+] [d/b.go=b1]"},
		"stash":                 {"echo mine >a.go; echo >n.go", "git stash -q", "a.go=mine", "[a.go=mine] []"},
		"stash and pop":         {"echo mine >a.go", "git stash -q; git stash pop", "", "[]"},
		"pop of the user's":     {"echo mine >a.go; echo n >n.go; git stash -qu", "git stash pop", "", "[a.go=a1 n.go=+] []"},
		"edit and commit":       {"", mine, "a.go=a1", "[a.go=a1]"},
		"the same, with no log": {"rm -r .git/logs; git config core.logAllRefUpdates false", mine, "a.go=a1", "[a.go=a1]"},
		"a log that it cuts":    {"", mine + "; git reflog expire --expire=now --all", "a.go=a1", "[a.go=a1]"},
		"checkout, log cut":     {"", "git checkout -q other; git reflog expire --expire=now --all", "", "[a.go=a1 c.go=+] []"},
		"checkout, sparse":      {"git sparse-checkout set none", "git checkout -q other", "", "[a.go=a1 c.go=+] []"},
		"merge of its own":      {"", "git checkout -qb b; " + mine + "; git checkout -q main; git merge -q --no-ff b -m m", "a.go=a1", "[a.go=a1]"},
		"revert":                {local, "git revert --no-edit HEAD", "d/b.go=b2", "[d/b.go=b2]"},
		"cherry-pick":           {local, "git cherry-pick other", "a.go=a1 c.go=+", "[a.go=a1 c.go=+]"},
		"edit, commit and pull": {"", local + "; git pull -q --rebase . other", "d/b.go=b1", "[a.go=a1 c.go=+ d/b.go=b1] [d/b.go=b1]"},
		"a commit just pushed":  {"", "(" + upstream + mine + "); git pull -q built/up main", "", "[a.go=a1] []"},
		"its own, fetched back": {"git init -q --bare built/up", mine + "; git push -q built/up main; git pull -q built/up main", "a.go=a1", "[a.go=a1]"},
		"checkout and edit":     {"", "git checkout -q other; " + mine, "a.go=a2", "[a.go=a1 c.go=+] [a.go=a2]"},
		"a new branch":          {"echo n >n.go", "git checkout -qb third; echo >n.go", "n.go=n", "[n.go=n]"},
		"a conflict":            {conflict, "! git merge other", "a.go=a2", "[a.go=a3 c.go=+] [a.go=a2]"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRepo(t, start+c.before)
			a := r.inTurn()
			early := a.resumed()
			kit.Check(t, a.BeginCommand(t.Context()))
			r.Run(c.command)
			a.end(c.answers)
			a.handed(c.handed)
			a.command("true", "")
			a.resumed().handed(c.handed)
			early.handed(c.handed)
		})
	}
}

func TestWhatASparseCheckoutLeavesOutIsNoChange(t *testing.T) {
	r := newRepo(t, start+"git sparse-checkout set none")
	late := r.open(nil)
	late.end("")
	saved, err := late.Save(t.Context())
	kit.Check(t, err)
	kit.Equal(t, "the files in its record", describe(saved.Differing), "")
}

func TestWhatASparseCheckoutTakesInIsHanded(t *testing.T) {
	a := newRepo(t, start+"git sparse-checkout set none").inTurn()
	a.command("git sparse-checkout add d; echo 3 >a.go", "a.go=a1")
	a.handed("[a.go=a1 d/b.go=+] [a.go=a1]")
}

func TestACommitOfAnEarlierTurnStaysItsOwn(t *testing.T) {
	a := newRepo(t, start).inTurn()
	a.command("git checkout -qb b; echo 3 >a.go; git commit -qam mine; git checkout -q main", "")
	kit.Check(t, a.EndTurn(t.Context()))
	a = a.resumed()
	kit.Check(t, a.BeginTurn(t.Context()))
	a.command("git merge -q b", "a.go=a1")
	a.handed("[a.go=a1]")
}

func TestOtherPeoplesChanges(t *testing.T) {
	r := newRepo(t, start)
	a, other := r.open(nil), r.open(nil)
	a.command("true", "")
	r.Run("echo user >a.go")
	a.command("echo n >n.go", "n.go=+")

	kit.Check(t, a.BeginCommand(t.Context()))
	other.write("a.go", "written")
	other.write("d/b.go", "written")
	r.Run("echo command >d/b.go")
	a.end("d/b.go=written")
	a.handed("[a.go=user d/b.go=b1 n.go=+] [a.go=user d/b.go=b1]>[d/b.go=written]")
	a.FoldHistory(t.Context())
	a.handed("[d/b.go=written n.go=+]")
}

func TestAChangeGoesToTheShorterCommand(t *testing.T) {
	r := newRepo(t, start)
	long, short := r.inTurn(), r.inTurn()
	kit.Check(t, long.BeginCommand(t.Context()))
	r.Run("echo long >d/b.go")
	short.command("echo short >a.go", "a.go=a1")
	long.end("d/b.go=b1")
	// With no command, nobody can know.
	r.Run("echo >n.go")
	short.handed("[a.go=a1 n.go=+] [n.go=+]?[]")
}

func TestACommandThatBeganJustAfterAndGoesOnIsTheLonger(t *testing.T) {
	r := newRepo(t, start)
	short, long := r.inTurn(), r.inTurn()
	began := time.Now()
	kit.Check(t, short.BeginCommand(t.Context()))
	kit.Check(t, long.BeginCommand(t.Context()))
	headStart := time.Since(began)
	r.Run("echo short >a.go")
	kit.Eventually(t, "both have run for longer than one did alone", func() bool { return time.Since(began) > 2*headStart })
	short.end("a.go=a1")
	long.end("")
}

func TestAllThatChangesInATurnIsTheSessions(t *testing.T) {
	r := newRepo(t, start)
	a := r.inTurn()
	r.Run("echo unheard >a.go")
	kit.Check(t, a.EndTurn(t.Context()))
	r.Run("echo user >d/b.go")
	kit.Check(t, a.BeginTurn(t.Context()))
	a.handed("[a.go=a1 d/b.go=b1] [d/b.go=b1]>[]")
}

func TestACommandThatNeverEnds(t *testing.T) {
	for name, c := range map[string]struct {
		next func(agent)
		want string
	}{
		"the turn ends":             {func(a agent) { kit.Check(a, a.EndTurn(a.Context())) }, "[a.go=a1]"},
		"a turn begins":             {func(a agent) { kit.Check(a, a.BeginTurn(a.Context())) }, "[a.go=a1] [a.go=a1]?[]"},
		"it ends in the turn after": {func(a agent) { kit.Check(a, a.BeginTurn(a.Context())); a.end("a.go=a1") }, "[a.go=a1]"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRepo(t, start)
			a := r.inTurn()
			kit.Check(t, a.BeginCommand(t.Context()))
			r.Run("echo 3 >a.go")
			r.inTurn().Close() // another session's look decides nothing
			c.next(a)
			a.handed(c.want)
		})
	}
}

func TestASubagentsChangesPassToItsParent(t *testing.T) {
	r := newRepo(t, start)
	parent := r.inTurn()
	child := r.open(parent.Session)
	parent.write("d/b.go", "parent")
	child.command("echo child >a.go; git commit -qam child", "a.go=a1")
	child.handed("[a.go=a1]")
	parent.handed("[a.go=a1 d/b.go=b1] subagents[a.go=a1]")
	child.Close()
	parent.handed("[a.go=a1 d/b.go=b1]")
}

func TestNothingIsLostToAFailure(t *testing.T) {
	r := newRepo(t, start)
	r.open(nil).end("")
	r.Run("echo 3 >a.go")
	a := r.open(nil)
	if err := a.EndCommand(t.Context(), isGo); !errors.Is(err, blame.ErrNoStart) {
		t.Errorf("with no start, in a changed workspace: %v", err)
	}
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	kit.Check(t, a.BeginCommand(t.Context()))
	r.Run("echo 4 >a.go")
	if err := a.EndCommand(ended, isGo); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	a.command("true", "a.go=3")
}

func TestARecordHoldsNoSecret(t *testing.T) {
	r := newRepo(t, start+"echo key1 >.env; ln .env alias.go; mkdir private; echo key2 >private/p.go")
	a := r.inTurn("private")
	a.command("echo key3 >.env; echo key4 >private/p.go; echo 3 >a.go", "a.go=a1 alias.go=key1")
	saved, err := a.Save(t.Context())
	kit.Check(t, err)
	data, err := record.Encode(record.Record{Session: saved})
	kit.Check(t, err)
	read, err := record.Decode(data)
	kit.Check(t, err)
	kit.Equal(t, "files", describe(read.Session.Differing), "a.go=3 alias.go=?")
	var texts []string
	for _, e := range read.Session.Steps[0].Edits {
		texts = append(texts, e.Path, text(e.Before), text(e.After))
	}
	kit.Equal(t, "edits", strings.Join(texts, " "), "a.go ? 3 alias.go ? ?")
}

func TestAHistoryIsBounded(t *testing.T) {
	r := newRepo(t, start)
	a, other := r.open(nil), r.open(nil)
	for i := range 40 {
		a.write(fmt.Sprint("a", i), strings.Repeat("a", 90))
		other.write("a.go", fmt.Sprint(i))
	}
	saved, err := a.Save(t.Context())
	kit.Check(t, err)
	size := 0
	for _, step := range saved.Steps {
		for _, e := range step.Edits {
			size += e.Before.Bytes() + e.After.Bytes()
		}
	}
	if len(saved.Steps) > 17 || size > 1000 {
		t.Errorf("%d steps hold %d bytes", len(saved.Steps), size)
	}
	c, err := a.States(t.Context())
	kit.Check(t, err)
	kit.Equal(t, "its own files", len(c.Baseline), 40)
}

func TestACommitThatHoldsTheSessionsWorkComesAfterThatWork(t *testing.T) {
	r := newRepo(t, start)
	a, other := r.inTurn(), r.open(nil)
	a.command("echo mine >a.go", "a.go=a1")
	other.command("git commit -qam theirs", "")
	a.command("echo again >a.go", "a.go=mine")
	a.command("git reset -q --hard", "a.go=again")
	a.handed("[a.go=a1] []>[] []")
	a.resumed().handed("[a.go=a1] []>[] []")
}

func TestAHandedCommitLacksTheFilesThatOthersMadeLater(t *testing.T) {
	r := newRepo(t, start)
	a, other := r.inTurn(), r.open(nil)
	a.command("git checkout -q other; echo mine >a.go", "a.go=a2")
	other.command("mv a.go moved.go", "a.go=mine moved.go=+")
	a.handed("[a.go=a1 c.go=+ moved.go=+] [a.go=a2 moved.go=+] [a.go=mine moved.go=+]>[]")
}

func TestAStashIsHandedThoughAWriteFindsItsFilesFirst(t *testing.T) {
	r := newRepo(t, start+"echo n >n.go; git stash -qu")
	a, other := r.inTurn(), r.open(nil)
	kit.Check(t, a.BeginCommand(t.Context()))
	r.Run("git stash apply")
	other.write("n.go", "written")
	kit.Check(t, a.EndCommand(t.Context(), isGo))
	a.handed("[n.go=+] [n.go=n]>[] [n.go=n]")
}

func TestADeletionHandsNoStash(t *testing.T) {
	a := newRepo(t, start+"rm a.go; echo b2 >d/b.go; git stash -q").inTurn()
	a.command("rm a.go", "a.go=a1")
	a.handed("[a.go=a1]")
}

func TestAVerdictKeepsWhatOthersAddedToWorkThatIsStashed(t *testing.T) {
	r := newRepo(t, start)
	a, other := r.inTurn(), r.open(nil)
	a.command("echo mine >a.go", "a.go=a1")
	other.write("d/b.go", "theirs")
	a.command("git stash -q", "a.go=mine d/b.go=theirs")
	a.FoldHistory(t.Context())
	a.command("git stash pop", "a.go=a1 d/b.go=b1")
	a.handed("[a.go=a1 d/b.go=b1] [d/b.go=b1]>[] [a.go=a1 d/b.go=b1]")
}

func TestAVerdictKeepsTheStepInWhichOthersMovedTheSessionsWork(t *testing.T) {
	for script, want := range map[string]string{
		"echo a1 >a.go; echo mine >>d/b.go": "[d/b.go=b1] [a.go=mine d/b.go=b1]>[]",
		"mv a.go moved.go":                  "[a.go=a1 moved.go=+] [a.go=mine moved.go=+]>[]",
		"echo theirs >d/b.go":               "[a.go=a1]",
	} {
		r := newRepo(t, start)
		a, other := r.inTurn(), r.inTurn()
		a.write("a.go", "mine")
		kit.Check(t, other.BeginCommand(t.Context()))
		r.Run(script)
		kit.Check(t, other.EndCommand(t.Context(), isGo))
		a.FoldHistory(t.Context())
		a.handed(want)
	}
}

func TestACommitFromWhileACommandWasCutOffMayBeAPersons(t *testing.T) {
	r := newRepo(t, start)
	a := r.inTurn()
	kit.Check(t, a.BeginCommand(t.Context()))
	r.Run("git checkout -qb side; echo whose >a.go; git commit -qam three; git checkout -q main")
	kit.Check(t, a.BeginTurn(t.Context()))
	a.command("git checkout -q side", "")
	a.handed("[a.go=a1] ?[]")
}

func TestACommitOfOneOfTwoSessionsMayBeTheOthers(t *testing.T) {
	r := newRepo(t, start)
	a, _ := r.inTurn(), r.inTurn()
	r.Run("git checkout -qb side; echo whose >a.go; git commit -qam three; git checkout -q main")
	a.command("git checkout -q side", "")
	a.handed("[a.go=a1] ?[]")
}

func TestAWriteIsTheWritersThoughALookFoundItFirst(t *testing.T) {
	r := newRepo(t, start)
	a, _ := r.inTurn(), r.inTurn()
	r.Run("echo mine >a.go")
	a.handed("[a.go=a1] [a.go=a1]?[]")
	a.AfterWrite("a.go", tree.Holding("mine\n"))
	a.handed("[a.go=a1]")
}
