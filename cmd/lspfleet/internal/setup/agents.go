package setup

import (
	"bytes"
	"cmp"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
)

// This file knows where each agent keeps its settings, and the entries that the tool and the
// hook need there.

// serverName is the tool's name among an agent's MCP servers.
const serverName = "lspfleet"

// hookSeconds is longer than a hook takes with the longest write_wait_seconds.
const hookSeconds = 330

//go:embed opencode.js
var opencodePlugin string

// targets lists an agent's files, where its own variables put them.
func (o Options) targets(home string) []target {
	dir := func(variable, usual string) string { return cmp.Or(os.Getenv(variable), filepath.Join(home, usual)) }
	command := o.tool()
	program := member{"command", encode(command[0])}
	args := member{"args", encode(command[1:])}
	isLocal := member{"type", encode("local")}
	tool := o.server("mcpServers", program, args)
	switch o.Agent.Name {
	case "claude":
		return []target{
			jsonFile(dir("CLAUDE_CONFIG_DIR", ".claude"), "settings.json", o.groupedHooks(hookSeconds)),
			jsonFile(dir("CLAUDE_CONFIG_DIR", ""), ".claude.json", tool),
		}
	case "codex":
		dir := dir("CODEX_HOME", ".codex")
		return []target{jsonFile(dir, "hooks.json", o.groupedHooks(hookSeconds)), {filepath.Join(dir, "config.toml"), o.codexTool}}
	case "gemini":
		return []target{jsonFile(dir("GEMINI_CLI_HOME", ""), ".gemini/settings.json", o.groupedHooks(hookSeconds*1000), tool)}
	case "qwen":
		// Older versions read milliseconds, and newer ones do so from 1,000 up.
		return []target{jsonFile(dir("QWEN_HOME", ".qwen"), "settings.json", o.groupedHooks(hookSeconds*1000), tool)}
	case "copilot":
		dir := dir("COPILOT_HOME", ".copilot")
		return []target{
			jsonFile(dir, "hooks/lspfleet.json", o.copilotHooks),
			jsonFile(dir, "mcp-config.json", o.server("mcpServers", isLocal, program, args, member{"tools", encode([]string{"*"})})),
		}
	case "opencode":
		dir := filepath.Join(dir("XDG_CONFIG_HOME", ".config"), "opencode")
		name := "opencode.jsonc"
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			name = "opencode.json"
		}
		plugin := strings.Replace(opencodePlugin, "COMMAND", string(encode(o.hook())), 1)
		return []target{
			o.ownFile(plugin, filepath.Join(dir, "plugins", "lspfleet.js")),
			jsonFile(dir, name, o.server("mcp", isLocal, member{"command", encode(command)})),
		}
	}
	return o.clineTargets(dir("CLINE_DIR", ".cline"), tool)
}

// clineTargets are its list of MCP servers, and a script for each event.
func (o Options) clineTargets(cline string, tool func(node) error) []target {
	data := cmp.Or(os.Getenv("CLINE_DATA_DIR"), filepath.Join(cline, "data"))
	targets := []target{jsonFile(data, "settings/cline_mcp_settings.json", tool)}
	script := fmt.Sprintf("#!/bin/sh\n# %s.\nexec %s\n", signature, shellLine(o.hook()))
	extensions := []string{".sh", ".bash"}
	if onWindows {
		script = fmt.Sprintf("# %s.\n%s\n", signature, shellLine(o.hook()))
		extensions = []string{".ps1", ".ps1"}
	}
	// Cline runs each file that has an event's name, whatever its extension.
	for _, event := range []string{"TaskStart", "TaskResume", "PreToolUse", "PostToolUse", "TaskComplete", "SessionShutdown"} {
		stem := filepath.Join(cline, "hooks", event)
		targets = append(targets, o.ownFile(script, stem+extensions[0], stem+extensions[1]))
	}
	return targets
}

// Advice is what a user must still do, or "".
func (o Options) Advice() string {
	if o.Agent.Name == "codex" {
		return "Codex runs a hook only once you have trusted it: start codex, and review the new ones with /hooks"
	}
	return ""
}

func (o Options) tool() []string { return slices.Concat([]string{o.Program, "mcp", "--text"}, o.Flags) }

func (o Options) hook() []string {
	command := slices.Concat([]string{o.Program, "hook", "--agent", o.Agent.Name}, o.Flags)
	if o.NoReview {
		command = append(command, "--no-review")
	}
	if o.Quiet {
		command = append(command, "--quiet")
	}
	return command
}

func jsonFile(dir, name string, edits ...func(node) error) target {
	return target{filepath.Join(dir, name), func(text []byte) ([]byte, error) {
		return editJSON(text, func(root node) (err error) {
			for _, edit := range edits {
				err = cmp.Or(err, edit(root))
			}
			return err
		})
	}}
}

// signature marks a file that is wholly this command's.
const signature = "Written by lspfleet setup"

// ownFile is a file with a text. Of the paths, it has the one that is this
// command's already, or else the first that is free.
func (o Options) ownFile(text string, paths ...string) target {
	rank := func(path string) int {
		present, _ := read(path)
		switch {
		case bytes.Contains(present, []byte(signature)):
			return 0
		case present == nil:
			return 1
		}
		return 2
	}
	path := slices.MinFunc(paths, func(a, b string) int { return rank(a) - rank(b) })
	return target{path, func(present []byte) ([]byte, error) {
		foreign := present != nil && !bytes.Contains(present, []byte(signature))
		switch {
		case foreign && o.Remove:
			return present, nil
		case foreign:
			return nil, errors.New("it is someone else's file, and has the name that the hook needs")
		case o.Remove:
			return nil, nil
		}
		return []byte(text), nil
	}}
}

type member struct {
	name  string
	value json.RawMessage
}

// server edits the tool's entry in a table of MCP servers. Members that the user has
// added to it stay.
func (o Options) server(table string, members ...member) func(node) error {
	return func(root node) error {
		if o.Remove {
			root.prune(root.index(table), func(servers node) {
				if i := servers.index(serverName); i >= 0 {
					servers.remove(i)
				}
			})
			return nil
		}
		servers, err := root.enter(table, "{}")
		if err != nil {
			return err
		}
		entry, err := servers.enter(serverName, "{}")
		if err != nil {
			return err
		}
		for _, m := range members {
			entry.set(m.name, m.value)
		}
		return nil
	}
}

// A handler is one command that an event runs.
type handler struct {
	Type    string `json:"type"`
	Matcher string `json:"matcher,omitempty"`
	Command string `json:"command"`
	Timeout int    `json:"timeout,omitempty"`
	// Wakes has it run in the background. So does IsAsync, in a version that cannot wake the agent.
	Wakes   bool `json:"asyncRewake,omitempty"`
	IsAsync bool `json:"async,omitempty"`
}

// groupedHooks is for agents whose events list groups of handlers. Its timeout is
// in the agent's unit.
func (o Options) groupedHooks(timeout int) func(node) error {
	return o.hooks(func(e hook.Event) json.RawMessage {
		h := handler{Type: "command", Command: shellLine(o.hook()), Timeout: timeout}
		if e.Moment == hook.SessionEnd {
			h.Timeout = 0 // agents allow this event only a moment
		}
		handlers := []handler{h}
		if e.Moment == hook.TurnEnd && o.Agent.CanWake && !o.NoReview {
			handlers = append(handlers, o.waker())
		}
		return encode(struct {
			Matcher string    `json:"matcher,omitempty"`
			Hooks   []handler `json:"hooks"`
		}{o.Agent.Matcher(e.Moment), handlers})
	})
}

// waker waits in the background for a verdict that takes longer than the end of a turn can wait.
func (o Options) waker() handler {
	seconds := int(hook.WakeWait.Seconds()) + hookSeconds
	return handler{Type: "command", Command: shellLine(append(o.hook(), "--wake")), Timeout: seconds, Wakes: true, IsAsync: true}
}

func (o Options) copilotHooks(root node) error {
	if !o.Remove {
		root.set("version", encode(1))
	}
	err := o.hooks(func(e hook.Event) json.RawMessage {
		// Copilot denies every tool if the command fails, as it would once it is uninstalled.
		h := handler{Type: "command", Command: shellLine(o.hook()) + neverFails(), Timeout: hookSeconds}
		if e.Moment == hook.BeforeTool {
			// After a tool, a matcher would be compared with other names than the event has.
			h.Matcher = o.Agent.Matcher(e.Moment)
		}
		return encode(h)
	})(root)
	if o.Remove && root.len() == 1 && root.index("version") == 0 {
		root.remove(0)
	}
	return err
}

// hooks gives each of the agent's events one entry, in place of any others that run
// the hook, such as a user wrote by hand.
func (o Options) hooks(entry func(hook.Event) json.RawMessage) func(node) error {
	return func(root node) error {
		wanted := map[string]json.RawMessage{}
		for _, e := range o.Agent.Events {
			if o.Remove {
				break
			}
			events, err := root.enter("hooks", "{}")
			if err != nil {
				return err
			}
			list, err := events.enter(e.Name, "[]")
			if err != nil {
				return err
			}
			wanted[e.Name] = entry(e)
			found := false
			for i := range list.len() {
				found = found || list.at(i).is(wanted[e.Name])
			}
			if !found {
				list.add("", wanted[e.Name])
			}
		}
		root.prune(root.index("hooks"), func(events node) {
			for i := events.len() - 1; i >= 0; i-- {
				events.prune(i, func(list node) { o.removeHandlers(list, wanted[events.name(i)]) })
			}
		})
		return nil
	}
}

// removeHandlers removes all that run the hook from a list of handlers or of groups,
// but for one entry that is keep.
func (o Options) removeHandlers(list node, keep json.RawMessage) {
	const name = `lspfleet(?:\.exe)?` // an install from Git has the ending on every system
	const usualNames = `\S*` + name + `|'(?:[^']|'\\'')*` + name + `'|"[^"]*` + name + `(?:'\))?"`
	ownName := regexp.QuoteMeta(shellLine([]string{o.Program}))
	runsHook := regexp.MustCompile(`^(` + usualNames + `|` + ownName + `) +hook\b`)
	for i := list.len() - 1; i >= 0; i-- {
		entry := list.at(i)
		if entry.is(keep) {
			keep = nil
			continue
		}
		if runsHook.MatchString(decode[handler](entry).Command) {
			list.remove(i)
			continue
		}
		isEmptied := entry.prune(entry.index("hooks"), func(group node) { o.removeHandlers(group, nil) })
		if isEmptied {
			list.remove(i)
		}
	}
}
