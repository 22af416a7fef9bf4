package hook

import (
	"encoding/json"
	"os"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
)

// This file is for Copilot CLI, which gives each subagent a session of its own. That is put under the main
// agent's, to which its errors must pass.

func readCopilot(event []byte) (envelope, error) {
	e, err := readFlat(event)
	if err != nil || e.Agent == "" {
		return e, err
	}
	var family struct {
		Parent string `json:"parent_agent_id"`
	}
	if err := json.Unmarshal(event, &family); err != nil || family.Parent == "" {
		return e, err
	}
	e.Session = family.Parent
	e.InParentsSession = true
	if e.Name == "Stop" {
		// It takes no answer to this. SubagentStop follows.
		e.Name = ""
	}
	return e, nil
}

// mainSession finds the main agent's session for a subagent that names only its parent's. It notes that for
// the subagent's own subagents.
func mainSession(address daemon.Address, r service.Request) string {
	path := func(session string) string { return address.NotePath("main of\x00" + session) }
	session := r.Session
	if above, _ := os.ReadFile(path(session)); len(above) > 0 {
		session = string(above)
	}
	own := path(sessionName(r.Agent))
	if _, err := os.Lstat(own); err != nil {
		_ = settings.WritePrivate(own, []byte(session)) // without it, they are still reviewed themselves
	}
	return session
}
