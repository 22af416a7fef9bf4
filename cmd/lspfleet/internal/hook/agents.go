package hook

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file is the table of agents: what each calls its events and tools, and the form in
// which it takes a reply.

// An Agent says how one coding agent names its events and tools, and how it takes
// a reply. That is all that differs between agents.
type Agent struct {
	Name string
	// Events are those that the hook needs, in the order of a session.
	Events []Event
	// CanWake says that a hook in the background can start a turn.
	CanWake bool
	tools   map[string]toolKind
	// readers are those of its own tools that are used often, and change no file of the project. Another
	// agent may give the same name to a tool that does.
	readers string
	// completesPaths says that it searches for a file that is not where a relative path says.
	completesPaths bool
	// read takes an envelope from the members of an event.
	read func(event []byte) (envelope, error)
	// reply gives a message the form of the agent's output.
	reply func(event string, m message) output
}

// An Event is an agent's name for a moment.
type Event struct {
	Name   string
	Moment Moment
}

// A Moment is a point in an agent's session.
type Moment int

// The moments.
const (
	TurnStart Moment = iota + 1
	BeforeTool
	AfterTool
	TurnEnd
	SubagentEnd
	SessionEnd
)

type toolKind int

const (
	// writes names its files, in a path or in a patch.
	writes toolKind = iota + 1
	// runs may change any file.
	runs
	// moves takes the agent to another worktree.
	moves
	// delegates waits for a subagent, whose own tools are heard under its own name.
	delegates
	// reads changes no file.
	reads
	// asks is the tool of lspfleet mcp.
	asks
)

// kindOf takes a tool that it does not know, such as an MCP server's, for one that may change any file.
func (a Agent) kindOf(tool string) toolKind {
	server, isLSP := strings.CutSuffix(tool, "lsp")
	if isLSP && strings.HasSuffix(strings.TrimRight(server, "-_"), "lspfleet") {
		return asks
	}
	if slices.Contains(strings.Fields(a.readers), tool) {
		return reads
	}
	return cmp.Or(a.tools[tool], runs)
}

var claudeEvents = []Event{
	{"SessionStart", TurnStart}, {"UserPromptSubmit", TurnStart},
	{"PreToolUse", BeforeTool}, {"PostToolUse", AfterTool},
	// A command that fails may have changed files first.
	{"PostToolUseFailure", AfterTool},
	{"Stop", TurnEnd}, {"SubagentStop", SubagentEnd}, {"SessionEnd", SessionEnd},
}

func without(events []Event, names ...string) []Event {
	return slices.DeleteFunc(slices.Clone(events), func(e Event) bool { return slices.Contains(names, e.Name) })
}

// Agents are all that the hook serves. The first is the default.
var Agents = []Agent{{
	Name: "claude", Events: claudeEvents, read: readFlat, reply: replyNested, CanWake: true,
	tools: map[string]toolKind{
		"Write": writes, "Edit": writes, "MultiEdit": writes, "EnterWorktree": moves, "ExitWorktree": moves,
		"Agent": delegates, "Task": delegates,
	},
	readers: "Read Grep Glob LS WebFetch WebSearch TodoWrite ToolSearch",
}, {
	Name: "codex", Events: without(claudeEvents, "PostToolUseFailure"), read: readFlat, reply: replyNested,
	tools: map[string]toolKind{
		"apply_patch": writes, "spawn_agent": delegates, "wait_agent": delegates, "multi_agent_v1wait_agent": delegates,
	},
	readers: "update_plan view_image",
}, {
	Name: "gemini", read: readFlat, reply: replyNested, completesPaths: true,
	Events: []Event{
		{"SessionStart", TurnStart}, {"BeforeAgent", TurnStart}, {"BeforeTool", BeforeTool}, {"AfterTool", AfterTool},
		{"AfterAgent", TurnEnd}, {"SessionEnd", SessionEnd},
	},
	tools:   map[string]toolKind{"write_file": writes, "replace": writes},
	readers: "read_file read_many_files list_directory glob grep_search search_file_content web_fetch google_web_search write_todos",
}, {
	Name: "qwen", Events: claudeEvents, read: readFlat, reply: replyNested,
	tools:   map[string]toolKind{"write_file": writes, "edit": writes, "agent": delegates},
	readers: "read_file read_many_files list_directory glob grep_search web_fetch todo_write",
}, {
	Name: "copilot", Events: claudeEvents, read: readCopilot, reply: replyFlat,
	tools:   map[string]toolKind{"Write": writes, "Edit": writes, "Agent": delegates, "read_agent": delegates},
	readers: "Read Grep Glob WebFetch WebSearch TodoWrite",
}, {
	// Its events are made by the plugin that setup writes.
	Name: "opencode", Events: without(claudeEvents, "SessionStart", "PostToolUseFailure"), read: readFlat, reply: replyFlat,
	tools:   map[string]toolKind{"write": writes, "edit": writes, "multiedit": writes, "apply_patch": writes, "task": delegates},
	readers: "read glob grep webfetch todowrite",
}, {
	Name: "cline", read: readCline, reply: replyCline,
	Events: []Event{
		{"agent_start", TurnStart}, {"agent_resume", TurnStart}, {"tool_call", BeforeTool}, {"tool_result", AfterTool},
		{"agent_end", SubagentEnd}, {"session_shutdown", SessionEnd},
	},
	tools:   map[string]toolKind{"editor": writes, "apply_patch": writes, "spawn_agent": delegates, "team_await_runs": delegates},
	readers: "read_files search_codebase fetch_web_content",
}}

// Names lists the names of the agents.
func Names() (names []string) {
	for _, a := range Agents {
		names = append(names, a.Name)
	}
	return names
}

// Named finds an agent, in any letter case.
func Named(name string) (Agent, error) {
	if i := slices.Index(Names(), strings.ToLower(name)); i >= 0 {
		return Agents[i], nil
	}
	return Agent{}, fmt.Errorf("there is no agent %.40q; choose from %s", name, strings.Join(Names(), ", "))
}

// Matcher is a regular expression for the tools that matter at a moment, or "" for
// a moment that has no tool. Any tool may write, so the hook hears of all.
func (a Agent) Matcher(m Moment) string {
	if m != BeforeTool && m != AfterTool {
		return ""
	}
	return ".*"
}

// A message is what the hook has to say. At most one of its texts is set.
type message struct {
	// context is for the model, beside a tool's result.
	context string
	// sendBack is for the model, which is to go on with its turn.
	sendBack string
	// notice is for the user.
	notice string
}

// An output has the fields of every agent's reply. Each agent sets its own.
type output struct {
	Specific     specificOutput `json:"hookSpecificOutput,omitzero"`
	Context      string         `json:"additionalContext,omitempty"`
	Modification string         `json:"contextModification,omitempty"`
	Decision     string         `json:"decision,omitempty"`
	Reason       string         `json:"reason,omitempty"`
	Notice       string         `json:"systemMessage,omitempty"`
}

type specificOutput struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext"`
}

func replyFlat(_ string, m message) output {
	out := output{Context: m.context, Reason: m.sendBack, Notice: m.notice}
	if m.sendBack != "" {
		out.Decision = "block"
	}
	return out
}

func replyNested(event string, m message) output {
	if m.context != "" {
		return output{Specific: specificOutput{event, m.context}}
	}
	return replyFlat(event, m)
}

func replyCline(_ string, m message) output { return output{Modification: m.context} }
