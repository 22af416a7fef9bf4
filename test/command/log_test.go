//go:build linux

package command_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

type logEntry struct {
	Format          int
	Event, Session  string
	ToModel         string  `json:"to_model"`
	WaitedSeconds   float64 `json:"waited_seconds"`
	Failure, Status string
}

func TestTheLogAndStatusShowWhatAnAgentWasTold(t *testing.T) {
	t.Parallel()
	u := shopper(t, patient+goplsTable+"[[lsp_servers]]\npreset = \"pyright\"\n")
	kit.Contains(t, u.run("", "log").stderr, "no call of the hook")
	a := u.agent("one")
	a.begin()
	told := a.edit("cart/cart.go", cartWithTax)
	kit.Contains(t, told, "not enough arguments")
	a.isSentBack("not enough arguments")
	a.edit("cart/cart.go", cart)
	a.edit("a.py", "x = 1\n")

	var writes []logEntry
	for line := range strings.Lines(u.run("", "log", "--json").stdout) {
		var e logEntry
		kit.Check(t, json.Unmarshal([]byte(line), &e))
		kit.Equal(t, line, e.Format == 1 && e.Session == "one" && e.WaitedSeconds > 0, true)
		if e.Event == "write" {
			writes = append(writes, e)
		}
	}
	kit.Equal(t, "writes", len(writes), 3)
	kit.Equal(t, "the first one's text", writes[0].ToModel, told)
	text := u.run("", "log").stdout
	t.Log(text)
	kit.Contains(t, text, "claude one  write cart/cart.go in "+u.workspace+": 1 error, waited ", "  told the model: lspfleet: ",
		"  sent the model back: ", ": no new errors", ": not fully checked", "  gap unavailable: ")
	kit.Equal(t, "another workspace's calls", u.run("", "log", "--workspace", u.home).stdout, "")
	kit.Equal(t, "another configuration's", u.run("", "log", "--config", "other.toml").stdout, "")
	kit.Equal(t, "its own", u.run("", "log", "--config", filepath.Join(u.home, ".config/lspfleet/config.toml")).stdout, text)

	text = u.run("", "status").stdout
	t.Log(text)
	kit.Contains(t, text, "claude one in "+u.workspace, "2 writes checked, 1 error caught, waited ", "  gap unavailable: ")
	kit.Contains(t, u.run("", "status", "--json").stdout, `"writes_checked":2,"errors_caught":1,`, `"open_gaps":[{"code":"unavailable"`)
	a.end()
	u.awaitNothingLeft()
	o := u.run("", "status")
	kit.Equal(t, "the status with no daemon", o.code, 2)
	kit.Contains(t, o.stdout, ", ended ", "1 error caught")
}

func TestTheLogHasFailedCallsAndIsFollowed(t *testing.T) {
	t.Parallel()
	u := shopper(t, "[limits]\nfrob = 1\n")
	u.run("", "hook", "--frob")
	follower := u.command("log", "--follow")
	stdout, err := follower.StdoutPipe()
	kit.Check(t, err)
	u.start(follower)
	lines := bufio.NewScanner(stdout)
	await := func(want string) {
		for lines.Scan() {
			if strings.Contains(lines.Text(), want) {
				return
			}
		}
		t.Fatalf("the follower ended before %q", want)
	}
	await("failure: unknown flag: --frob")

	// This fills the file that is being followed.
	dir := filepath.Join(u.home, ".cache/lspfleet/log")
	kit.Check(t, os.Truncate(filepath.Join(dir, "000001.jsonl"), 1<<20))
	u.run("[1]", "--workspace", u.workspace, "hook")
	await("failure: standard input is not a hook event")
	_, err = os.Stat(filepath.Join(dir, "000002.jsonl"))
	kit.Check(t, err)

	const forged = `\u001b[2J\u202e\r\n2030-01-01`
	u.run(fmt.Sprintf(`{"session_id":"%s","cwd":"/%[1]s","hook_event_name":"PostToolUse","tool_name":"Write",`+
		`"tool_input":{"file_path":"%[1]s"}}`, forged), "hook")
	await("failure: ")
	for _, args := range [][]string{{"log"}, {"log", "--json"}, {"status"}} {
		o := u.run("", args...)
		kit.Contains(t, o.stdout, "limits.frob")
		lacks(t, o.stdout, "\x1b", "\u202e", "\r", "\n2030")
	}

	kit.Check(t, os.RemoveAll(dir))
	kit.Write(t, filepath.Dir(dir), "log", "a file in the folder's place")
	a := u.agent("one")
	o := u.run(a.event("PostToolUse", a.writeFields("main.go", "")), "hook")
	kit.Equal(t, "the status of a hook that cannot log", o.code, 0)
	kit.Contains(t, o.stdout, "NOT checked")
	kit.Contains(t, o.stderr, "missing from the log")
}
