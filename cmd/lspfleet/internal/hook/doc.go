package hook

// This file has what the agents do not let the hook know or do.
//
//   - An MCP server's tool may change files and then fail. Codex and opencode call no hook after that, and Gemini CLI
//     drops the report. What the tool broke is still in the review.
//   - Gemini CLI may search for the file of an edit, which is then checked as a shell command is.
//   - Cline does not wait for the end of a turn. So a check that is pending after its last tool is never reported, and a
//     subagent's errors may come one tool late.
//   - In opencode, a subagent's review goes to the agent that asked for it.
//   - Only Claude Code can be woken: its asyncRewake takes the exit status 2 from a hook in the background. A subagent is
//     not woken.
//
// To see a report with no agent, send the events by hand in a Go project. With no SessionStart the server is cold, so
// the answer may be pending.
//
//	event() { printf '{"session_id":"try","hook_event_name":"%s","tool_name":"Bash"}' "$1" | lspfleet hook; }
//	event PreToolUse
//	echo 'var _ int = "one"' >>main.go
//	event PostToolUse
//	event SessionEnd
