package main

import "fmt"

// An agent says how to run a coding agent against the model, with nobody at the keys.
type agent struct {
	// script starts it. $MODEL is the model's address, and $PROMPT the task.
	script string
	// calls end with a write and a shell command. Most agents must read a file first.
	calls []call
	// ending is the call that ends its turn, if plain text does not.
	ending call
	// sentBack says that it takes a review at the end of its turn.
	sentBack bool
}

// The write gives Total a parameter, and the command renames Label. Each breaks main.go.
const (
	oldLine = "func Total(prices []int) int { return len(prices) }"
	newLine = "func Total(prices []int, tax int) int { return len(prices) + tax }"
	command = "perl -pi -e s/Label/Title/ cart/label.go"
)

func agents(file string) map[string]agent {
	read := fmt.Sprintf(`{"file_path":%q}`, file)
	edit := fmt.Sprintf(`{"file_path":%q,"old_string":%q,"new_string":%q}`, file, oldLine, newLine)
	shell := fmt.Sprintf(`{"command":%q,"description":"Rename"}`, command)
	return map[string]agent{
		"claude": {
			script: `ANTHROPIC_BASE_URL=$MODEL ANTHROPIC_API_KEY=none CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 claude -p "$PROMPT" --allowedTools Read,Edit,Bash`,
			calls:  []call{{"Read", read}, {"Edit", edit}, {"Bash", shell}}, sentBack: true,
		},
		"codex": {
			script: `codex exec --dangerously-bypass-hook-trust --sandbox danger-full-access -m gpt-5.5 -c model_provider=scripted \
				-c "model_providers.scripted={name='scripted',base_url='$MODEL/v1',wire_api='responses'}" "$PROMPT"`,
			calls: []call{
				{"apply_patch", "*** Begin Patch\n*** Update File: cart/cart.go\n@@\n-" + oldLine + "\n+" + newLine + "\n*** End Patch\n"},
				{"exec_command", fmt.Sprintf(`{"cmd":%q}`, command)},
			}, sentBack: true,
		},
		"gemini": {
			script: `sed -i '1s/{/{"security":{"auth":{"selectedType":"gemini-api-key"}},/' ~/.gemini/settings.json
				GEMINI_CLI_TRUST_WORKSPACE=true GOOGLE_GEMINI_BASE_URL=$MODEL GEMINI_API_KEY=none gemini --yolo -m gemini-2.5-flash -p "$PROMPT"`,
			calls: []call{{"read_file", read}, {"replace", `{"instruction":"Add tax",` + edit[1:]}, {"run_shell_command", shell}}, sentBack: true,
		},
		"qwen": {
			script: `OPENAI_BASE_URL=$MODEL/v1 OPENAI_API_KEY=none OPENAI_MODEL=scripted qwen --auth-type openai --yolo "$PROMPT"`,
			calls:  []call{{"read_file", read}, {"edit", edit}, {"run_shell_command", shell}}, sentBack: true,
		},
		"copilot": {
			script: `COPILOT_OFFLINE=true COPILOT_PROVIDER_BASE_URL=$MODEL/v1 COPILOT_MODEL=scripted copilot --allow-all-tools -p "$PROMPT"`,
			calls: []call{
				{"edit", fmt.Sprintf(`{"path":%q,"old_str":%q,"new_str":%q}`, file, oldLine, newLine)},
				{"bash", shell},
			}, sentBack: true,
		},
		"opencode": {
			script: `export OPENCODE_CONFIG_CONTENT='{"provider":{"scripted":{"npm":"@ai-sdk/openai-compatible","options":{"baseURL":"'$MODEL'/v1"},"models":{"scripted":{}}}}}'
				OPENCODE_DISABLE_MODELS_FETCH=1 npm_config_offline=true opencode run -m scripted/scripted "$PROMPT"`,
			calls: []call{
				{"read", fmt.Sprintf(`{"filePath":%q}`, file)},
				{"edit", fmt.Sprintf(`{"filePath":%q,"oldString":%q,"newString":%q}`, file, oldLine, newLine)},
				{"bash", shell},
			},
		},
		"cline": {
			script: `cline auth -p openai -k none -b "$MODEL/v1" -m scripted && cline "$PROMPT"`,
			calls: []call{
				{"editor", fmt.Sprintf(`{"path":%q,"old_text":%q,"new_text":%q}`, file, oldLine, newLine)},
				{"run_commands", fmt.Sprintf(`{"commands":[%q]}`, command)},
			},
			ending: call{"submit_and_exit", `{"summary":"The cart has its tax now.","verified":true}`},
		},
	}
}
