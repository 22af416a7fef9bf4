//go:build linux

package command_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// In these stories "breaking" gives Total a second parameter, which main.go does not pass.
const brokenCaller = "not enough arguments"

const mcpFields = `"tool_name":"mcp__files__edit","tool_input":{"name":"cart/cart.go"}`

func (a agent) begin() { a.stop("UserPromptSubmit", false) }

func (a agent) isSentBack(errors ...string) string {
	a.Helper()
	reply := a.stop("Stop", false)
	kit.Equal(a, "the decision on "+reply.Notice, reply.Decision, "block")
	kit.Contains(a, reply.Reason, errors...)
	lacks(a, reply.Reason, "not fully checked", "may be")
	return reply.Reason
}

func (a agent) isDone() {
	a.Helper()
	kit.Equal(a, "the end of the turn", a.stop("Stop", false), stopReply{})
}

func (u *user) do(script string) {
	u.Helper()
	kit.Check(u, u.sh(u.workspace, script))
}

// killDaemon does nothing if none runs.
func (u *user) killDaemon() {
	daemons := u.running("serve")
	for _, pid := range daemons {
		_ = syscall.Kill(pid, syscall.SIGKILL) // it may have ended
	}
	// Its sandboxes end with it.
	if daemons != nil {
		kit.Eventually(u, "the daemon is gone", func() bool { return !isAnyOf(u.running("serve"), daemons) })
	}
}

func isAnyOf(pids, wanted []int) bool {
	return slices.ContainsFunc(pids, func(pid int) bool { return slices.Contains(wanted, pid) })
}

// inTurn is an agent that has been given a task in a committed shop. before runs first, as the user.
func inTurn(t *testing.T, before string) agent {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.commit()
	u.do(before)
	a := u.agent("one")
	a.begin()
	return a
}

func TestBlameOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	for name, lose := range map[string]func(agent){
		"killed":          func(a agent) { a.killDaemon() },
		"configured anew": func(a agent) { a.configure(patient + "max_results = 7\n" + goplsTable) },
	} {
		t.Run(name, func(t *testing.T) {
			a := inTurn(t, `printf 'package main\n\nvar old = gone\n' >old.go`)
			fields := a.writeFields("cart/cart.go", "")
			a.send("PreToolUse", fields)
			lose(a)
			a.write("cart/cart.go", cartWithTax)
			kit.Contains(t, a.send("PostToolUse", fields), brokenCaller)

			a.send("PreToolUse", shellFields)
			a.do("echo 'var second = missing' >>old.go")
			a.configure(patient + goplsTable)
			lose(a)
			lacks(t, a.isSentBack(brokenCaller, "undefined: missing"), "gone")
		})
	}
	t.Run("ended and resumed", func(t *testing.T) {
		a := inTurn(t, "")
		a.shell(addTax)
		a.end()
		a.awaitNothingLeft()
		a.send("SessionStart", `"source":"resume"`)
		a.begin()
		a.isSentBack(brokenCaller)
	})
}

func TestUnheardChangesAreTheAgents(t *testing.T) {
	t.Parallel()
	t.Run("no event follows a command", func(t *testing.T) {
		a := inTurn(t, "")
		a.send("PreToolUse", shellFields)
		a.do(addTax)
		a.isSentBack(brokenCaller)
	})
	t.Run("an MCP server's tool", func(t *testing.T) {
		a := inTurn(t, "")
		a.send("PreToolUse", mcpFields)
		a.do(addTax)
		kit.Contains(t, a.send("PostToolUse", mcpFields), brokenCaller)
		a.isSentBack(brokenCaller)
	})
	t.Run("no event at all, in a tracked file that is ignored", func(t *testing.T) {
		a := inTurn(t, "echo cart >.gitignore")
		a.do(addTax)
		a.isSentBack(brokenCaller)
	})
	t.Run("a message comes during a command", func(t *testing.T) {
		a := inTurn(t, "")
		a.send("PreToolUse", shellFields)
		a.do(addTax)
		a.begin()
		kit.Contains(t, a.send("PostToolUse", shellFields), brokenCaller)
		a.isSentBack(brokenCaller)
	})
}

func TestAnErrorOfUnknownAuthorIsToldAndSendsNobodyBack(t *testing.T) {
	a := inTurn(t, "")
	a.send("PreToolUse", shellFields)
	a.do(addTax)
	a.begin()
	kit.Contains(t, a.edit("new.go", "package main\n"), brokenCaller, "may be somebody else's")
	reply := a.stop("Stop", false)
	kit.Equal(t, "decision", reply.Decision, "")
	kit.Contains(t, reply.Notice, brokenCaller, "may be somebody else's")
	a.begin()
	a.edit("new.go", "package main\n\nvar fresh = absent\n")
	kit.Contains(t, a.stop("Stop", false).Reason, "absent")
	a.edit("new.go", "package main\n")
	a.stop("Stop", true)
	a.begin()
	a.isDone()
}

func TestGitCannotMakeANewErrorOld(t *testing.T) {
	t.Parallel()
	const conflict = `git checkout -qb theirs; sed -i 's/return 1/return 2/' cart/cart.go; git commit -qam theirs
git checkout -q main; sed -i 's/return 1/return 3/' cart/cart.go; git commit -qam ours`
	const addAndUse = `printf 'package cart\n\nfunc Tax() {}\n' >cart/tax.go; git add .; git commit -qm add
echo 'var _ = cart.Tax' >>main.go; git commit -qam use`
	for name, c := range map[string]struct {
		before   string
		commands []string
		want     string
	}{
		"a merge of its own branch": {"", []string{
			"git checkout -qb mine; " + addTax + "; git commit -qam tax", "git checkout -q main", "git merge -q mine",
		}, brokenCaller},
		"a revert": {addAndUse, []string{"git revert --no-edit HEAD~1"}, "undefined: cart.Tax"},
		"a conflict resolved wrongly": {conflict, []string{
			"git rebase theirs",
			"git checkout --ours cart/cart.go; sed -i 's/return 2/return two/' cart/cart.go; git add .; GIT_EDITOR=true git rebase --continue",
		}, "undefined: two"},
	} {
		t.Run(name, func(t *testing.T) {
			a := inTurn(t, c.before)
			var told string
			for _, command := range c.commands {
				told = a.shell(command)
			}
			kit.Contains(t, told, c.want)
			a.isSentBack(c.want)
		})
	}
}

func TestOldErrorsStayOld(t *testing.T) {
	t.Parallel()
	const old = `printf 'package main\n\nvar old = gone\n' >old.go`
	for name, c := range map[string]struct {
		before   string
		commands []string
	}{
		"a stash and back":      {addTax, []string{"git stash -q", "git stash pop"}},
		"the user's own stash":  {addTax + "; git stash -q", []string{"git stash pop"}},
		"a line that has moved": {old, []string{"sed -i /gone/d old.go; echo 'var old = gone' >>main.go"}},
		"a rename and back":     {old, []string{"mv old.go old.txt", "mv old.txt older.go"}},
	} {
		t.Run(name, func(t *testing.T) {
			a := inTurn(t, c.before)
			for _, command := range c.commands {
				lacks(t, a.shell(command), "error:")
			}
			a.isDone()
		})
	}
}

func TestAPersonsUseOfTheAgentsWorkIsThePersons(t *testing.T) {
	a := inTurn(t, "")
	a.edit("cart/tax.go", "package cart\n\nfunc Tax(int) {}\n")
	a.isDone()
	a.do("echo 'func use() { cart.Tax() }' >>main.go")
	a.begin()
	a.edit("new.go", "package main\n")
	a.isDone()
}

func TestAnErrorThatAPersonMakesAgainIsThePersons(t *testing.T) {
	const broken = "package main\n\nvar fresh = absent\n"
	a := inTurn(t, "")
	a.shell("echo >>main.go")
	a.shell("git checkout main.go") // which hands it the commit
	a.edit("new.go", broken)
	a.isSentBack("absent")
	a.stop("Stop", true)
	a.do("rm new.go")
	a.begin()
	a.edit("other.go", "package main\n")
	a.isDone()
	a.write("new.go", broken)
	a.begin()
	a.edit("other.go", "package main\n\nconst one = 1\n")
	a.isDone()
}

func TestAnImportThatAPersonBrokeIsNoGapOnceTheAgentsChangeIsGone(t *testing.T) {
	t.Parallel()
	w := newWalk(t, 1)
	a := w.agent("one")
	a.begin()
	a.edit("lib.py", strings.Replace(firstProject()["lib.py"], "f0(a: int)", "f0(a: int, b: int)", 1))
	a.isSentBack("f0")
	a.stop("Stop", true)
	a.do("git checkout lib.py; mv m0.py moved.py")
	a.begin()
	a.isDone()
}

func TestTwoErrorsThatReadAlikeAreTwo(t *testing.T) {
	a := inTurn(t, "")
	const first = "package main\n\nfunc a() {\n\tnope()\n}\n"
	a.edit("new.go", first)
	a.isSentBack("undefined: nope")
	a.stop("Stop", true)
	a.begin()
	a.shell("mv new.go moved.go")
	a.isDone()
	a.begin()
	a.edit("moved.go", first+"\nfunc b() {\n\tnope()\n}\n")
	a.isSentBack("moved.go:4", "moved.go:8")
}

func TestWorktreesAreFollowed(t *testing.T) {
	t.Parallel()
	t.Run("a new one below the root, in one command", func(t *testing.T) {
		a := inTurn(t, "")
		kit.Contains(t, a.shell("git worktree add -q trees/a; cd trees/a; "+addTax+"; git commit -qam tax"), "trees/a/main.go:5")
		a.isSentBack("trees/a/main.go:5")
	})
	t.Run("a write in one outside the root", func(t *testing.T) {
		a := inTurn(t, "")
		dir := filepath.Join(a.home, "elsewhere")
		a.do("git worktree add -q " + dir)
		rel, err := filepath.Rel(a.workspace, dir)
		kit.Check(t, err)
		kit.Contains(t, a.edit(rel+"/cart/cart.go", cartWithTax), brokenCaller)
		a.isSentBack("elsewhere/main.go:5")
		a.stop("Stop", true)
		a.do("git worktree remove --force " + dir)
		a.begin()
		a.isDone()
	})
	t.Run("somebody else's, which it only reads", func(t *testing.T) {
		a := inTurn(t, "git worktree add -q trees/theirs; cd trees/theirs; echo 'var old = gone' >>main.go")
		a.shell("cat trees/theirs/main.go")
		a.do("cd trees/theirs; " + addTax)
		a.isDone()
	})
}

func TestASubagentThatGivesUpLeavesItsErrorsToItsParent(t *testing.T) {
	t.Parallel()
	t.Run("in a worktree of its own", func(t *testing.T) {
		parent := inTurn(t, "git worktree add -q trees/a")
		child := agent{parent.user, "one", "agent-1", filepath.Join(parent.workspace, "trees/a")}
		child.shell(addTax)
		kit.Contains(t, child.stop("SubagentStop", false).Reason, brokenCaller)
		child.stop("SubagentStop", true)
		parent.isSentBack("trees/a/main.go:5")
	})
	t.Run("with no word of its end", func(t *testing.T) {
		parent := inTurn(t, "")
		agent{parent.user, "one", "agent-1", parent.workspace}.shell(addTax)
		parent.begin()
		parent.isSentBack(brokenCaller)
	})
}

func TestOfTwoSessionsOnlyTheOneWithTheShorterCommandIsSentBack(t *testing.T) {
	long := inTurn(t, "")
	short := long.agent("two")
	short.begin()
	long.send("PreToolUse", shellFields)
	short.send("PreToolUse", shellFields)
	short.do(addTax)
	long.killDaemon()
	kit.Contains(t, short.send("PostToolUse", shellFields), brokenCaller)
	lacks(t, long.send("PostToolUse", shellFields), "error:")
	long.isDone()
	short.isSentBack(brokenCaller)
}

func TestWhatAReportLeavesOutComesLater(t *testing.T) {
	a := inTurn(t, "")
	text := "package main\n"
	for i := range 20 {
		text += fmt.Sprintf("var v%d = %s%[1]d\n", i, strings.Repeat("n", 600))
	}
	places := regexp.MustCompile(`long\.go:\d+:\d+`)
	first, second := a.edit("long.go", text), a.edit("new.go", "package main\n")
	kit.Equal(t, "the errors of two reports", len(places.FindAllString(first+second, -1)), 20)

	var reviews string
	for reply := a.stop("Stop", false); reply.Decision != ""; reply = a.stop("Stop", false) {
		reviews += reply.Reason
		a.stop("Stop", true)
		a.begin()
	}
	for line := 2; line < 22; line++ {
		kit.Contains(t, reviews, fmt.Sprintf("long.go:%d:", line))
	}
}

func (u *user) recordFile() string {
	u.Helper()
	files, _ := filepath.Glob(filepath.Join(u.home, ".cache/lspfleet/sessions/*"))
	kit.Equal(u, "records", len(files), 1)
	return files[0]
}

func TestARecordThatCannotBeUsedIsAGap(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ damage, want string }{
		"cut short":       {`truncate -s 200 "$R"`, "damaged or cut short"},
		"corrupt":         {`sed -i -E 's/("record":".{200})..../\1AAAA/' "$R"`, "damaged or cut short"},
		"gone":            {`rm "$R"`, "record is gone"},
		"a later version": {`sed -i 's/"format":1/"format":2/' "$R"`, "a later version"},
		"not writable":    {`rm "$R"; mkdir "$R"`, "cannot be saved"},
	} {
		t.Run(name, func(t *testing.T) {
			a := inTurn(t, "")
			a.shell(addTax)
			a.killDaemon()
			record := a.recordFile()
			for _, path := range []string{record, filepath.Dir(record)} {
				info, err := os.Stat(path)
				kit.Check(t, err)
				kit.Equal(t, "what others may do with "+path, info.Mode().Perm()&0o077, 0)
			}
			a.do("R=" + record + "; " + c.damage)
			damaged, _ := os.ReadFile(record)
			kit.Contains(t, a.stop("Stop", false).Notice, "NOT fully checked", c.want)

			a.begin()
			a.edit("new.go", "package main\n\nvar fresh = absent\n")
			kit.Contains(t, a.stop("Stop", false).Reason, "absent", c.want)
			a.end()
			now, _ := os.ReadFile(record)
			kit.Equal(t, "the record is as it was", len(now) > 0 && string(now) == string(damaged), name == "a later version")
		})
	}
}
