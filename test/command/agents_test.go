//go:build linux

package command_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// This file has what is particular to one agent, and is in none of the recordings.

func TestALateVerdictWakesClaudeOnce(t *testing.T) {
	a := inTurn(t, "")
	wake := func(flags ...string) outcome {
		return a.run(a.event("Stop", `"stop_hook_active":false`), append([]string{"hook", "--wake"}, flags...)...)
	}
	a.isDone()
	kit.Equal(t, "after a verdict in time", wake(), outcome{})

	// A review is late only after 45 seconds, so the test leaves the first hook's word for that.
	end := a.noteWith("in time")
	endLate := func() { kit.Check(t, os.WriteFile(end, []byte("late"), 0o600)) }
	a.begin()
	_, err := os.Stat(end)
	kit.Equal(t, "a new turn calls the wait off", os.IsNotExist(err), true)
	a.shell(addTax)
	endLate()
	kit.Equal(t, "with the review switched off", wake("--no-review"), outcome{})
	woken := wake()
	kit.Equal(t, "the status", woken.code, 2)
	kit.Contains(t, woken.stderr, "main.go:5:", brokenCaller)

	// The turn that it is woken to is a send-back.
	a.send("UserPromptSubmit", fmt.Sprintf(`"prompt":%q`, "Stop hook feedback: "+woken.stderr))
	a.edit("new.go", "package main\n\nvar fresh = absent\n")
	a.isDone()

	a.begin()
	a.edit("new.go", "package main\n")
	endLate()
	kit.Equal(t, "for the same error", wake(), outcome{})
}

// noteWith finds the hook's note that has a text.
func (u *user) noteWith(text string) string {
	u.Helper()
	paths, _ := filepath.Glob(filepath.Join(filepath.Dir(u.status().Socket), "*.note"))
	for _, path := range paths {
		if data, _ := os.ReadFile(path); string(data) == text {
			return path
		}
	}
	u.Fatalf("no note says %q", text)
	return ""
}

func TestWaitingForASubagentClaimsNoneOfItsChanges(t *testing.T) {
	parent := inTurn(t, "")
	child := agent{parent.user, "one", "agent-1", parent.workspace}
	const waiting = `"tool_name":"Agent","tool_input":{}`
	child.send("PreToolUse", shellFields)
	parent.send("PreToolUse", waiting)
	child.do(addTax)
	kit.Contains(t, child.send("PostToolUse", shellFields), brokenCaller)
	child.stop("SubagentStop", true)
	kit.Contains(t, parent.send("PostToolUse", waiting), brokenCaller)
}

func TestCopilotAnswersForItsSubagentsSubagent(t *testing.T) {
	main := inTurn(t, "")
	send := func(event, id, parent, fields string) {
		from := agent{main.user, id, id, main.workspace}
		main.run(from.event(event, fmt.Sprintf(`"parent_agent_id":%q,%s`, parent, fields)), "hook", "--agent", "copilot")
	}
	const task, givesUp = `"tool_name":"Agent","tool_input":{}`, `"stop_hook_active":true`
	send("PreToolUse", "child", "one", task)
	send("PreToolUse", "grandchild", "child", shellFields)
	main.do(addTax)
	send("PostToolUse", "grandchild", "child", shellFields)
	send("SubagentStop", "grandchild", "child", givesUp)
	send("PostToolUse", "child", "one", task)
	send("SubagentStop", "child", "one", givesUp)
	main.isSentBack(brokenCaller)
}
