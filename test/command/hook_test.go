//go:build linux

package command_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// An agent sends events in the format of Claude Code's hook reference.
type agent struct {
	*user
	session, subagent string
	// dir is its working folder.
	dir string
}

func (u *user) agent(session string) agent { return agent{u, session, "", u.workspace} }

func (a agent) event(name, fields string) string {
	if a.subagent != "" {
		fields += fmt.Sprintf(`,"agent_id":%q,"agent_type":"general-purpose"`, a.subagent)
	}
	return fmt.Sprintf(`{"session_id":%q,"transcript_path":"/none.jsonl","cwd":%q,"permission_mode":"default","hook_event_name":%q,%s}`, a.session, a.dir, name, fields)
}

func (a agent) writeFields(name, text string) string {
	path := filepath.Join(a.dir, name)
	return fmt.Sprintf(`"tool_name":"Write","tool_input":{"file_path":%q,"content":%q},"tool_response":{"filePath":%[1]q,"success":true},"tool_use_id":"toolu_01"`, path, text)
}

// send returns what the model is told.
func (a agent) send(name, fields string) string {
	a.Helper()
	o := a.run(a.event(name, fields), "hook")
	if o.code != 0 {
		a.Errorf("%s: %+v", name, o)
	}
	if o.stdout == "" {
		return ""
	}
	var output struct {
		Specific struct {
			Event   string `json:"hookEventName"`
			Context string `json:"additionalContext"`
		} `json:"hookSpecificOutput"`
	}
	// Any other field could be a decision on the tool.
	decoder := json.NewDecoder(strings.NewReader(o.stdout))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&output); err != nil || output.Specific.Event != name || output.Specific.Context == "" {
		a.Errorf("%s: %v in %q", name, err, o.stdout)
	}
	return output.Specific.Context
}

func (a agent) edit(name, text string) string {
	a.Helper()
	kit.Equal(a, "PreToolUse", a.send("PreToolUse", a.writeFields(name, text)), "")
	kit.Write(a, a.dir, name, text)
	return a.send("PostToolUse", a.writeFields(name, text))
}

var shellFields = commandFields("make")

func commandFields(script string) string {
	return fmt.Sprintf(`"tool_name":"Bash","tool_input":{"command":%q},"tool_use_id":"toolu_02"`, script)
}

func (a agent) shell(script string) string {
	a.Helper()
	fields := commandFields(script)
	kit.Equal(a, "PreToolUse", a.send("PreToolUse", fields), "")
	if a.sh(a.dir, script) != nil {
		return a.send("PostToolUseFailure", fields)
	}
	return a.send("PostToolUse", fields)
}

func (a agent) end() { kit.Equal(a, "SessionEnd", a.send("SessionEnd", `"reason":"other"`), "") }

func TestHookReportsWhatAWriteBroke(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	a := u.agent("one")
	kit.Equal(t, "a shell command", a.shell("true"), "")
	kit.Equal(t, "servers before any write", u.status().Stats.Starts, 0)

	kit.Contains(t, a.edit("cart/cart.go", cartWithTax), "lspfleet: fix 1 new problem (your edit was applied)", "main.go:5:", "not enough arguments")
	kit.Equal(t, "errors after the fix", strings.Contains(a.edit("cart/cart.go", cart), "error:"), false)
	kit.Equal(t, "a file with no server", a.edit("README.md", "# Shop\n"), "")
	kit.Contains(t, a.edit("new.go", "package main\n\nvar a = one\n"), "new.go:3:9: error: undefined: one")
	kit.Equal(t, "a problem is told twice", strings.Contains(a.edit("new.go", "package main\n\n// Moved.\nvar a = one\n"), "undefined"), false)
	a.edit("new.go", "package main\n")
	kit.Contains(t, a.edit("../outside.go", "package outside\n"), "NOT checked", "outside the workspace")

	kit.Equal(t, "starts", u.status().Stats.Starts, 1)

	a.end()
	u.awaitNothingLeft()
}

func TestHookGivesSubagentsAndWorktreesChildSessions(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	u.env = append(u.env, "CLAUDE_PROJECT_DIR="+u.workspace)
	parent := u.agent("one")
	parent.dir = filepath.Join(u.workspace, "cart")
	kit.Equal(t, "a clean write", parent.edit("cart.go", cart+"\n// More.\n"), "")

	child := agent{u, "one", "agent-1", u.workspace}
	kit.Contains(t, child.edit("cart/cart.go", cartWithTax), "\nmain.go:5:")
	isolated := agent{u, "one", "agent-2", kit.Workspace(t, strings.Replace(shop, "-- .git/HEAD --", "-- .git --\ngitdir: "+u.workspace+"/.git/worktrees/two", 1))}
	kit.Contains(t, isolated.edit("cart/cart.go", cartWithTax), "\nmain.go:5:")
	stats := u.status().Stats
	servers := slices.DeleteFunc(stats.Servers, func(s messages.LiveServer) bool { return s.Checker })
	// The parent has a session in the worktree too, to which the subagent's errors there will pass.
	kit.Equal(t, "sessions and servers", [2]int{stats.Sessions, len(servers)}, [2]int{4, 3})
	kit.Equal(t, "the last root", servers[2].Root, isolated.dir)

	kit.Equal(t, "SubagentStop", child.stop("SubagentStop", false, "--no-review"), stopReply{})
	u.awaitSessions(3)
	parent.end()
	u.awaitNothingLeft()
}

func TestHookSpeaksWhenAWriteIsNotKnownToBeClean(t *testing.T) {
	t.Parallel()
	t.Run("pending, and its outcome", func(t *testing.T) {
		a := shopper(t, "[limits]\ntimeout_seconds = 120\nwrite_wait_seconds = 0.001\n"+goplsTable+stuckTable).agent("one")
		kit.Contains(t, a.edit("cart/cart.go", cartWithTax), "lspfleet: pending: a later report has the answer of gopls")
		var late string
		kit.Eventually(t, "the check has finished", func() bool { late = a.shell("true"); return late != "" })
		kit.Contains(t, late, "not enough arguments")
		kit.Contains(t, a.edit("a.stuck", "text"), "not fully checked: the check goes on")
		kit.Equal(t, "a check that is still pending", a.shell("true"), "")
	})
	t.Run("unavailable", func(t *testing.T) {
		a := shopper(t, patient+"[[lsp_servers]]\npreset = \"pyright\"\n").agent("one")
		kit.Contains(t, a.edit("a.py", "x = 1\n"), "a.py: NOT checked by pyright", "not found")
	})
	t.Run("dependents cut short", func(t *testing.T) {
		u := shopper(t, patient+"max_dependents = 1\n"+goplsTable)
		u.write("other.go", "package main\n\nimport \"shop/cart\"\n\nvar other = cart.Total(nil)\n")
		kit.Contains(t, u.agent("one").edit("cart/cart.go", strings.Replace(cart, "items []Item", "items []Item, _ ...int", 1)), "not fully checked", "more may be affected")
	})
	t.Run("servers in the wrong table", func(t *testing.T) {
		a := shopper(t, "[[servers]]\npreset = \"gopls\"\n").agent("one")
		kit.Contains(t, a.edit("main.go", "package main\n"), "NOT checked", "[[lsp_servers]]")
	})
	t.Run("bad configuration", func(t *testing.T) {
		u := shopper(t, "[limits]\nfrob = 1\n")
		kit.Contains(t, u.agent("one").edit("main.go", "package main\n"), "NOT checked", "limits.frob")
		kit.Equal(t, "processes", len(u.processes()), 0)
	})
}

func TestHookNeverFailsTheTool(t *testing.T) {
	t.Parallel()
	u := shopper(t, goplsTable)
	a := u.agent("one")
	for input, complaint := range map[string]string{
		"":                                 "not a hook event",
		"\x00\x1b[2J":                      "not a hook event",
		`{"session_id":`:                   "not a hook event",
		`[1]`:                              "not a hook event",
		`{"session_id":7}`:                 "not a hook event",
		`null`:                             "not a hook event",
		`{"hook_event_name":"SessionEnd"}`: "lacks hook_event_name or session_id",
		a.event("PostToolUse", `"tool_name":"Read","tool_input":{"file_path":"main.go"}`): "",
		a.event("PostToolUse", `"tool_name":"Grep","tool_input":{"file_path":[true]}`):    "",
		a.event("Notification", `"message":"hello"`):                                      "",
		a.event("SessionEnd", `"reason":"other"`):                                         "",
	} {
		if o := u.run(input, "hook"); o.code != 0 || o.stdout != "" || !strings.Contains(o.stderr, complaint) || complaint == "" && o.stderr != "" {
			t.Errorf("%q: got %+v, want a complaint of %q", input, o, complaint)
		}
	}
	for _, argument := range []string{"--frob", "extra", "--agent=frob"} {
		if o := u.run("", "hook", argument); o.code != 0 || o.stderr == "" {
			t.Errorf("%s: %+v", argument, o)
		}
	}
	u.configure(goplsTable + "enabled = false\n")
	kit.Equal(t, "with its servers switched off", a.edit("main.go", "broken"), "")
	kit.Equal(t, "processes", len(u.processes()), 0)
}

func TestHookReplacesADeadDaemon(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	a := u.agent("one")
	kit.Equal(t, "a clean write", a.edit("cart/cart.go", cart+"\n// More.\n"), "")
	dead := u.status()
	kit.Check(t, syscall.Kill(dead.PID, syscall.SIGKILL))
	u.awaitNoProcess()
	_, err := os.Stat(dead.Socket)
	kit.Check(t, err)

	kit.Contains(t, u.run("", "status").stderr, "no daemon is running")
	kit.Contains(t, a.edit("cart/cart.go", cartWithTax), "main.go:5:")
	a.end()
	u.awaitNothingLeft()
}

func TestHookSurvivesADaemonThatDiesUnderIt(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+stuckTable)
	a, daemon, told := u.agent("one"), u.serve(), make(chan string)
	go func() { told <- a.send("PostToolUse", a.writeFields("a.stuck", "")) }()
	kit.Eventually(t, "the server runs", func() bool { return len(u.running("3600")) > 0 })
	u.configure(strings.Replace(stuckTable, `"sleep"`, `"no-such-server"`, 1))
	kit.Check(t, daemon.Process.Kill())
	kit.Contains(t, <-told, "NOT checked", "no-such-server")
}

func TestHookGivesUpOnAFrozenDaemon(t *testing.T) {
	t.Parallel()
	u := shopper(t, "[limits]\nwrite_wait_seconds = 0.001\n"+goplsTable)
	a, daemon := u.agent("one"), u.serve()
	kit.Check(t, daemon.Process.Signal(syscall.SIGSTOP))
	defer func() { kit.Check(t, daemon.Process.Signal(syscall.SIGCONT)) }()
	kit.Contains(t, a.send("PostToolUse", a.writeFields("main.go", "")), "NOT checked", "does not answer")
}

func TestRacingHooksStartOneDaemon(t *testing.T) {
	// Not parallel: twenty processes are load enough.
	const racers = 20
	u := shopper(t, patient+goplsTable)
	race := func(run func(agent)) {
		var group sync.WaitGroup
		for i := range racers {
			group.Go(func() { run(u.agent(fmt.Sprint(i))) })
		}
		group.Wait()
	}
	for _, socket := range []string{"no", "a stale"} {
		race(func(a agent) {
			if o := u.run(a.event("PostToolUse", a.writeFields("README.md", "")), "hook"); o != (outcome{}) {
				t.Errorf("with %s socket: %+v", socket, o)
			}
		})
		s := u.status()
		kit.Equal(t, "sessions", s.Stats.Sessions, racers)
		kit.Equal(t, "daemons", fmt.Sprint(u.running("serve")), fmt.Sprint([]int{s.PID}))
		kit.Check(t, syscall.Kill(s.PID, syscall.SIGKILL))
		u.awaitNoProcess()
	}
}

func TestDaemonKeepsNoProjectOnItsPath(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable)
	inProject, inHome := u.workspace+"/bin", u.home+"/bin"
	u.env = append(u.env, "PATH="+inProject+":bin:"+inHome)
	for dir, want := range map[string]string{u.workspace: inHome, u.home: inProject + ":" + inHome} {
		a := agent{u, "one", "", dir}
		a.edit("README.md", "")
		environ, err := os.ReadFile(fmt.Sprintf("/proc/%d/environ", u.status().PID))
		kit.Check(t, err)
		kit.Contains(t, "\x00"+string(environ), "\x00PATH="+want+"\x00")
		a.end()
		u.awaitNothingLeft()
	}
}

// A stopReply is what the hook says at the end of a turn.
type stopReply struct {
	Decision, Reason string
	Notice           string `json:"systemMessage"`
}

func (a agent) stop(event string, sentBack bool, flags ...string) (reply stopReply) {
	a.Helper()
	o := a.run(a.event(event, fmt.Sprintf(`"stop_hook_active":%t`, sentBack)), append([]string{"hook"}, flags...)...)
	if o.code != 0 || o.stdout != "" && json.Unmarshal([]byte(o.stdout), &reply) != nil {
		a.Errorf("%s: %+v", event, o)
	}
	return reply
}
