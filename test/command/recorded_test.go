//go:build linux

package command_test

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/lspfleet/lspfleet/test/kit"
)

// The recordings are of the real agents, made by test/agents. Each reply in them
// was seen to reach the model.
func TestHookAnswersRecordedAgents(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"claude", "codex", "gemini", "qwen", "copilot", "opencode", "cline"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := newUser(t)
			u.workspace = kit.Workspace(t, "")
			u.configure(patient + goplsTable)
			recording, err := os.ReadFile(filepath.Join("testdata", "agents", name+".jsonl"))
			kit.Check(t, err)
			told := ""
			for i, line := range strings.Split(strings.TrimSpace(string(recording)), "\n") {
				var step struct {
					Files        string
					Event, Reply json.RawMessage
				}
				kit.Check(t, json.Unmarshal([]byte(strings.ReplaceAll(line, "/home/me/shop", u.workspace)), &step))
				for _, f := range txtar.Parse([]byte(step.Files)).Files {
					if present, _ := os.ReadFile(filepath.Join(u.workspace, f.Name)); !bytes.Equal(present, f.Data) {
						u.write(f.Name, string(f.Data))
					}
				}
				if i == 0 {
					u.commit()
				}
				o := u.run(string(step.Event), "hook", "--agent", name)
				if o.code != 0 || o.stderr != "" || gist(o.stdout) != gist(string(step.Reply)) {
					t.Fatalf("event %d: got %+v, and the agent took %s", i+1, o, step.Reply)
				}
				told += o.stdout
			}
			// These are the errors of a write, a shell command, an MCP server's tool and a subagent.
			kit.Contains(t, told, "not enough arguments", "undefined: cart.Label", "undefined: cart.Owner", "undefined: cart.Limit")
		})
	}
}

// gist is a reply's JSON, with each text cut down to the broken lines that it names.
func gist(reply string) string {
	reply = regexp.MustCompile(`\\n(changed:|added:|  see) \S+`).ReplaceAllString(reply, "")
	text, place := regexp.MustCompile(`"lspfleet: (\\.|[^"\\])*"`), regexp.MustCompile(`\w+\.go:\d+`)
	return text.ReplaceAllStringFunc(strings.TrimSpace(reply), func(s string) string { return strings.Join(place.FindAllString(s, -1), " ") })
}
