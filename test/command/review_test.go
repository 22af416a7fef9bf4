//go:build linux

package command_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestTheEndOfATurnSendsTheAgentBackOnce(t *testing.T) {
	t.Parallel()
	u := shopper(t, hurried+goplsTable)
	u.write("old.go", "package main\n\nvar old = gone\n")
	u.commit()
	a := u.agent("one")
	kit.Equal(t, "a turn with no session", a.stop("Stop", false), stopReply{})
	kit.Contains(t, a.edit("cart/cart.go", cartWithTax), "pending")
	kit.Equal(t, "with the review switched off", a.stop("Stop", false, "--no-review"), stopReply{})
	back := a.stop("Stop", false)
	kit.Equal(t, "decision", back.Decision, "block")
	kit.Contains(t, back.Reason, "main.go:5:", "not enough arguments")
	lacks(t, back.Reason, "gone")
	kit.Equal(t, "the same turn", a.stop("Stop", true), stopReply{})
	kit.Equal(t, "the next turn", a.stop("Stop", false), stopReply{})

	// What is stashed is gone, and what comes back is the agent's again.
	a.shell("git stash -q")
	kit.Equal(t, "after a stash", a.stop("Stop", false), stopReply{})
	a.shell("git stash pop")
	kit.Contains(t, a.stop("Stop", false).Reason, "not enough arguments")
	a.end()
	u.awaitNothingLeft()
}

func TestASubagentIsSentBackForItsOwnErrors(t *testing.T) {
	t.Parallel()
	u := shopper(t, hurried+goplsTable)
	parent, child := u.agent("one"), agent{u, "one", "agent-1", u.workspace}
	parent.send("PreToolUse", shellFields)
	kit.Contains(t, child.edit("cart/cart.go", cartWithTax), "pending")
	kit.Equal(t, "the parent's command, which ran meanwhile", parent.send("PostToolUse", shellFields), "")
	kit.Contains(t, child.stop("SubagentStop", false).Reason, "not enough arguments")
	kit.Equal(t, "sessions while it goes on", u.status().Stats.Sessions, 2)
	kit.Equal(t, "its second end", child.stop("SubagentStop", true), stopReply{})
	u.awaitSessions(1)
	kit.Equal(t, "the parent's turn", parent.stop("Stop", false), stopReply{})
}

func TestTroubleOfOursSendsNoAgentBack(t *testing.T) {
	t.Parallel()
	a := shopper(t, patient+"[[lsp_servers]]\npreset = \"pyright\"\n").agent("one")
	kit.Contains(t, a.edit("a.py", "x = 1\n"), "NOT checked")
	reply := a.stop("Stop", false)
	kit.Equal(t, "decision", reply.Decision, "")
	kit.Contains(t, reply.Notice, "a.py", "NOT")
}

func TestALongReportFitsTheAgent(t *testing.T) {
	t.Parallel()
	text := "package main\n"
	for i := range 20 {
		text += fmt.Sprintf("var v%d = %s%[1]d\n", i, strings.Repeat("n", 600))
	}
	a := shopper(t, patient+goplsTable).agent("one")
	for _, told := range []string{a.edit("long.go", text), a.stop("Stop", false).Reason} {
		kit.Contains(t, told, "long.go:2:", " of 20")
		kit.Equal(t, "it is within 10,000 characters", len(told) < 10_000, true)
	}
}
