package main

import (
	"fmt"
	"path/filepath"
)

// This file has what the model does with each agent, and which reports must reach it.

// A story is one run of a coding agent against the model, with nobody at the keys.
type story struct {
	// script starts the agent. $MODEL is the model's address, and $PROMPT the task.
	script string
	// main and subagent are the steps of the two conversations.
	main, subagent []step
	// config is lspfleet's configuration, if that is not the usual one.
	config string
	// unawaited is in the arguments or the event of a hook that the agent does not wait for. Its runs have no
	// place in the order of events, so they are not printed.
	unawaited string
}

// A step is one answer of the model's.
type step struct {
	call
	// brings is a text that the next request must have once more than the last had. It may be empty.
	brings string
}

const (
	task    = "Add tax to the cart."
	subtask = "Give the limit a better name."

	oldLine = "func Total(prices []int) int { return len(prices) }"
	newLine = "func Total(prices []int, tax int) int { return len(prices) + tax }"
)

// Each change breaks main.go in a way of its own.
const (
	afterWrite    = "error: not enough arguments"
	afterCommand  = "error: undefined: cart.Label"
	afterMCP      = "error: undefined: cart.Owner"
	afterFailure  = "error: undefined: cart.Currency"
	afterSubagent = "error: undefined: cart.Limit"
)

// sentBack is an end of a turn that the hook refuses, for the subagent's error.
var sentBack = step{brings: afterSubagent}

// use is a step that calls a tool, with arguments from a format.
func use(tool, brings, format string, operands ...any) step {
	return step{call{tool: tool, arguments: fmt.Sprintf(format, operands...)}, brings}
}

// shell returns the steps of a shell tool: the main agent's, and the subagent's.
func shell(tool, format string) (main, subagent step) {
	const command = "perl -pi -e s/%s/New%[1]s/ cart/names.go"
	main = use(tool, afterCommand, format, fmt.Sprintf(command, "Label"))
	subagent = use(tool, afterSubagent, format, fmt.Sprintf(command, "Limit"))
	return main, subagent
}

// editor returns the steps with the MCP server's tool. The second fails.
func editor(tool string) (succeeds, fails step) {
	return use(tool, afterMCP, `{"name":"Owner","fails":false}`), use(tool, afterFailure, `{"name":"Currency","fails":true}`)
}

const (
	described = `{"command":%q,"description":"Rename"}`
	replacing = `{"file_path":%q,"old_string":%q,"new_string":%q}`
)

// stories are by the agent's name. Each takes the path of the file that the agent edits. A subagent comes
// first, so that its error is the only one that can send its parent back.
var stories = map[string]func(file string) story{
	"claude": claude, "codex": codex, "gemini": gemini, "qwen": qwen, "copilot": copilot, "opencode": opencode, "cline": cline,
	"claude late": claudeLate,
}

const startClaude = `ANTHROPIC_BASE_URL=$MODEL ANTHROPIC_API_KEY=none CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 \
	claude --allowedTools Read,Edit,NotebookEdit,Bash,Agent,mcp__lspfleet__rename -p`

func claude(file string) story {
	command, subcommand := shell("Bash", described)
	succeeds, fails := editor("mcp__lspfleet__rename")
	notebook := filepath.Join(file, "../../notes.ipynb")
	return story{
		script: startClaude + ` "$PROMPT"`, unawaited: "--wake",
		main: []step{
			use("Agent", afterSubagent, `{"description":"Rename","prompt":%q,"subagent_type":"general-purpose","run_in_background":false}`, subtask),
			sentBack,
			use("Read", "", `{"file_path":%q}`, file),
			use("Edit", afterWrite, replacing, file, oldLine, newLine),
			use("Read", "", `{"file_path":%q}`, notebook),
			use("NotebookEdit", "", `{"notebook_path":%q,"cell_id":"a","new_source":"New"}`, notebook),
			command, succeeds, fails,
		},
		subagent: []step{subcommand, sentBack},
	}
}

// claudeLate has a checker that takes longer than the end of a turn waits. The agent's input stays open
// until its turn has ended twice, as a terminal's would.
func claudeLate(string) story {
	return story{
		config: `[[checkers]]
name = "slow"
command = "sh"
args = ["-c", "if grep -q bad a.slow; then sleep 60; echo 'a.slow:1: found late'; exit 1; fi"]
extensions = ["slow"]
pattern = '^(?P<path>[^:]+):(?P<line>\d+): (?P<message>.*)'
`,
		script: `echo good >a.slow; git add .; git -c user.name=t -c user.email=t@example.com commit -qm slow; touch ~/output
			{ printf '{"type":"user","message":{"role":"user","content":"%s"}}\n' "$PROMPT"
			for second in $(seq 120); do [ "$(grep -c '"type":"result"' ~/output)" -ge 2 ] || sleep 1; done
			} | ` + startClaude + ` --verbose --input-format stream-json --output-format stream-json >~/output`,
		main: []step{use("Bash", "", described, "echo bad >a.slow"), {brings: "found late"}},
	}
}

func codex(string) story {
	command, subcommand := shell("exec_command", `{"cmd":%q}`)
	succeeds, _ := editor("rename") // it sends no event after a failure
	succeeds.namespace = "mcp__lspfleet"
	spawn := use("spawn_agent", "", `{"message":%q}`, subtask)
	wait := use("wait_agent", afterSubagent, `{"targets":["SUBAGENT"],"timeout_ms":120000}`)
	spawn.namespace, wait.namespace = "multi_agent_v1", "multi_agent_v1"
	return story{
		script: `codex exec --dangerously-bypass-hook-trust --dangerously-bypass-approvals-and-sandbox -m gpt-5.5 -c model_provider=scripted \
			-c "model_providers.scripted={name='scripted',base_url='$MODEL/v1',wire_api='responses'}" "$PROMPT"`,
		main: []step{
			spawn, wait, sentBack,
			use("apply_patch", afterWrite, "*** Begin Patch\n*** Update File: cart/cart.go\n@@\n-%s\n+%s\n*** End Patch\n", oldLine, newLine),
			command, succeeds,
		},
		subagent: []step{subcommand, sentBack},
	}
}

func gemini(file string) story {
	command, subcommand := shell("run_shell_command", described)
	succeeds, _ := editor("mcp_lspfleet_rename") // it drops the report after a failure
	return story{
		script: `sed -i '1s/{/{"security":{"auth":{"selectedType":"gemini-api-key"}},/' ~/.gemini/settings.json
			GEMINI_CLI_TRUST_WORKSPACE=true GOOGLE_GEMINI_BASE_URL=$MODEL GEMINI_API_KEY=none gemini --yolo -m gemini-2.5-flash -p "$PROMPT"`,
		main: []step{
			use("invoke_agent", "", `{"agent_name":"generalist","prompt":%q}`, subtask),
			sentBack,
			use("read_file", "", `{"file_path":%q}`, file),
			// It finds the file's folder by itself.
			use("replace", afterWrite, `{"instruction":"Add tax",`+replacing[1:], "cart.go", oldLine, newLine),
			command, succeeds,
		},
		subagent: []step{subcommand, use("complete_task", "", `{"result":{"response":"Done."}}`)},
	}
}

func qwen(file string) story {
	command, subcommand := shell("run_shell_command", described)
	succeeds, fails := editor("mcp__lspfleet__rename")
	return story{
		script: `OPENAI_BASE_URL=$MODEL/v1 OPENAI_API_KEY=none OPENAI_MODEL=scripted qwen --auth-type openai --yolo "$PROMPT"`,
		main: []step{
			use("agent", afterSubagent, `{"description":"Rename","prompt":%q,"subagent_type":"general-purpose","run_in_background":false}`, subtask),
			sentBack,
			use("read_file", "", `{"file_path":%q}`, file),
			use("edit", afterWrite, replacing, file, oldLine, newLine),
			command, succeeds, fails,
		},
		subagent: []step{subcommand, sentBack},
	}
}

func copilot(file string) story {
	command, subcommand := shell("bash", described)
	succeeds, fails := editor("lspfleet-rename")
	return story{
		script: `COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=$MODEL/v1 COPILOT_MODEL=scripted copilot --allow-all-tools -p "$PROMPT"`,
		main: []step{
			use("task", afterSubagent, `{"name":"rename","description":"Rename","prompt":%q,"agent_type":"general-purpose","mode":"sync"}`, subtask),
			sentBack,
			use("edit", afterWrite, `{"path":%q,"old_str":%q,"new_str":%q}`, file, oldLine, newLine),
			command, succeeds, fails,
		},
		subagent: []step{subcommand, sentBack},
	}
}

func opencode(file string) story {
	command, subcommand := shell("bash", described)
	succeeds, _ := editor("lspfleet_rename") // it sends no event after a failure
	return story{
		script: `export OPENCODE_CONFIG_CONTENT='{"provider":{"scripted":{"npm":"@ai-sdk/openai-compatible",
				"options":{"baseURL":"'$MODEL'/v1"},"models":{"scripted":{}}}}}'
			OPENCODE_DISABLE_MODELS_FETCH=1 npm_config_offline=true opencode run -m scripted/scripted "$PROMPT"`,
		unawaited: `"hook_event_name":"Stop"`,
		main: []step{
			use("task", afterSubagent, `{"description":"Rename","prompt":%q,"subagent_type":"general"}`, subtask),
			use("read", "", `{"filePath":%q}`, file),
			use("edit", afterWrite, `{"filePath":%q,"oldString":%q,"newString":%q}`, file, oldLine, newLine),
			command, succeeds,
		},
		subagent: []step{subcommand},
	}
}

func cline(file string) story {
	command, subcommand := shell("run_commands", `{"commands":[%q]}`)
	succeeds, fails := editor("lspfleet__rename")
	return story{
		script: `cline auth -p openai -k none -b "$MODEL/v1" -m scripted && cline --act --auto-approve true "$PROMPT"`,
		main: []step{
			// It does not wait for the hook at a subagent's end, so that error comes with this step or the next.
			use("spawn_agent", "", `{"systemPrompt":"You rename.","task":%q}`, subtask),
			use("editor", afterWrite, `{"path":%q,"old_text":%q,"new_text":%q}`, file, oldLine, newLine),
			command, succeeds, fails,
		},
		subagent: []step{subcommand},
	}
}
