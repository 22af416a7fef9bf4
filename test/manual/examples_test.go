//go:build linux

package manual_test

// This file runs the manual's examples. Each block is run here, or by a test that runElsewhere names, or
// tells its reader that it is not run.

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/kit"
)

// The comments that mean something in a block.
const (
	// notRun is for its line, or as the first line for the whole block.
	notRun = "# not run here"
	// keepsRunning is for a command that the reader leaves in another terminal.
	keepsRunning = "# keeps running"
	// isConfiguration opens a block that the page's later commands use.
	isConfiguration = "# ~/.config/lspfleet/config.toml"
)

// A tie says that a file runs the block of a page that holds a part. The file must hold the proof.
type tie struct{ page, part, file, proof string }

var runElsewhere = []tie{
	{"README.md", "go test -race -timeout 30m ./...", ".ci/run", "go test -race -timeout 30m"},
	{"README.md", "lspfleet: fix", "test/manual/examples_test.go", "func TestTheReportsAreReal("},
	{"docs/reports.md", "lspfleet: fix", "test/manual/examples_test.go", "func TestTheReportsAreReal("},
	{"docs/agents.md", "mcpServers", "test/manual/examples_test.go", "func TestTheToolAnswersAnMCPClient("},
	{"docs/tool.md", `"action"`, "test/manual/examples_test.go", "func TestTheToolAnswersAnMCPClient("},
	{"docs/install.md", "git+file:", "test/release/source_test.go", `npm install -g "git+file:`},
	{"docs/install.md", "goreleaser release", "test/release/main_test.go", `"release", "--snapshot"`},
	{"docs/install.md", ".npm.tgz", "test/release/main_test.go", "npm install -g"},
	{"docs/install.md", "tar -xzf", "test/release/main_test.go", "tar -xzf"},
	{"docs/ci.md", "#!/bin/sh", "test/command/base_test.go", "docs/ci.md"},
	{"docs/cluster.md", "authorization", "cluster/own_test.go", "docs/cluster.md"},
	{"docs/embedding.md", "func embed", "example_test.go", "docs/embedding.md"},
	{"docs/sandbox.md", "bwrap", "test/kit/backend.go", "docs/sandbox.md"},
}

func (b block) isForOthers(page string) bool {
	isTied := func(to tie) bool { return to.page == page && strings.Contains(b.text, to.part) }
	return strings.HasPrefix(b.text, notRun) || slices.ContainsFunc(runElsewhere, isTied)
}

func (b block) hasCommands() bool { return b.language == "sh" || b.language == "console" }

func TestEveryBlockIsRunOrMarked(t *testing.T) {
	for _, to := range runElsewhere {
		blockWith(t, to.page, to.part)
		if !strings.Contains(read(t, to.file), to.proof) {
			t.Errorf("%s no longer runs %q of %s", to.file, to.part, to.page)
		}
	}
	for _, page := range pages(t) {
		if strings.Contains(prose(t, page), "```") {
			t.Errorf("%s has a block that cannot be read", page)
		}
		for _, b := range blocksOf(t, page) {
			if !b.hasCommands() && b.language != "toml" && !b.isForOthers(page) {
				t.Errorf("nothing runs this block of %s; add it to runElsewhere, or open it with %q:\n%s", page, notRun, b.text)
			}
		}
	}
}

func validate(configuration string) error {
	cfg, err := lspfleet.ParseConfig([]byte(configuration))
	if err == nil && cfg.Warnings != nil {
		return fmt.Errorf("warnings: %q", cfg.Warnings)
	}
	return err
}

func TestConfigurationsAreValid(t *testing.T) {
	// A setting in a sentence must suit one of these tables. The top level would prove little, since a host may have keys there.
	tables := []string{
		"[[lsp_servers]]\npreset = 'gopls'\n", "[[checkers]]\nname = 'x'\ncommand = 'x'\nextensions = ['x']\n",
		"[[checkers]]\npreset = 'mypy'\n", "[fleet]\n", "[limits]\n", "[sandbox]\nbackend = 'unconfined'\n",
	}
	for _, page := range pages(t) {
		for _, b := range blocksOf(t, page) {
			if b.language != "toml" {
				continue
			}
			if err := validate(b.text); err != nil {
				t.Errorf("%s: %v in\n%s", page, err, b.text)
			}
		}
		for _, setting := range groups("`(\\w+ = [^`]+)`", prose(t, page)) {
			suits := func(table string) bool { return validate(table+setting) == nil }
			if !slices.ContainsFunc(tables, suits) {
				t.Errorf("%s: no table takes %s", page, setting)
			}
		}
	}
}

// A scene is what a page takes its reader to have. Most need only a configuration with gopls.
type scene struct {
	isNewUser bool
	programs  []string
	script    string
}

var scenes = map[string]scene{
	"README.md":       {isNewUser: true},
	"docs/install.md": {isNewUser: true},
	"docs/agents.md":  {isNewUser: true},
	"docs/ci.md": {
		script: `echo 'package cart' >cart/cart_test.go; git add .; git commit -qm test
			git update-ref refs/remotes/origin/main HEAD; ` + addTax,
	},
	"docs/own-tools.md": {
		programs: []string{"ruff"},
		script: `printf '[tool.ruff.lint]\nselect = ["F"]\n' >pyproject.toml; echo 'import sys' >old.py
			git add .; git commit -qm python; echo 'import os' >report.py`,
	},
}

func TestCommandsRun(t *testing.T) {
	for _, page := range pages(t) {
		blocks := slices.DeleteFunc(blocksOf(t, page), func(b block) bool { return b.isForOthers(page) })
		if !slices.ContainsFunc(blocks, block.hasCommands) {
			continue
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			scene := scenes[page]
			r := newReader(t, scene.programs...)
			if !scene.isNewUser {
				r.configure(withGopls)
			}
			r.run(scene.script)
			for _, b := range blocks {
				switch {
				case strings.HasPrefix(b.text, isConfiguration):
					r.configure(b.text)
				case b.language == "sh":
					r.follow(b.text)
				case b.language == "console":
					r.compare(b.text)
				}
			}
		})
	}
}

// follow runs each line, which must succeed.
func (r *reader) follow(lines string) {
	for line := range strings.Lines(lines) {
		line = strings.ReplaceAll(line, "127.0.0.1:4222", "127.0.0.1:0") // any port that is free
		switch {
		case strings.Contains(line, notRun):
		case strings.Contains(line, keepsRunning):
			r.start(line)
		case strings.Contains(line, " ./cmd/"):
			r.succeed(inClone(line))
		default:
			r.run(line)
		}
	}
}

// compare runs the command in a transcript's first line, which must print the rest. It may find errors.
func (r *reader) compare(transcript string) {
	line, want, _ := strings.Cut(strings.TrimPrefix(transcript, "$ "), "\n")
	if got := r.run(line + " || [ $? = 1 ]"); got != want {
		r.Errorf("%s prints\n%s\nand not\n%s", line, got, want)
	}
}

// hook sends one of Claude Code's events, and returns what the model is told.
func (r *reader) hook(event string) string {
	cmd := r.command("exec lspfleet hook")
	const form = `{"session_id":"one","cwd":%q,"hook_event_name":%q,"tool_name":"Edit","tool_input":{"file_path":%q}}`
	cmd.Stdin = strings.NewReader(fmt.Sprintf(form, r.shop, event, filepath.Join(r.shop, "cart/cart.go")))
	var answer struct {
		Reason             string
		HookSpecificOutput struct{ AdditionalContext string }
	}
	if out := r.succeed(cmd); out != "" {
		kit.Check(r, json.Unmarshal([]byte(out), &answer))
	}
	return answer.Reason + answer.HookSpecificOutput.AdditionalContext + "\n"
}

func TestTheReportsAreReal(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	r.configure(withGopls)
	r.start("lspfleet serve")
	r.hook("PreToolUse")
	r.run(addTax)
	afterEdit := r.hook("PostToolUse")
	kit.Equal(t, "the README's report", afterEdit, blockWith(t, "README.md", "lspfleet: fix"))
	kit.Equal(t, "the report of the edit", afterEdit, blockWith(t, "docs/reports.md", "new problem"))
	kit.Equal(t, "the end of the turn", r.hook("Stop"), blockWith(t, "docs/reports.md", "session's changes"))
}

func TestTheToolAnswersAnMCPClient(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	r.configure(withGopls)
	var settings struct {
		MCPServers struct {
			Lspfleet struct {
				Command string
				Args    []string
			}
		}
	}
	kit.Check(t, json.Unmarshal([]byte(blockWith(t, "docs/agents.md", "mcpServers")), &settings))
	server := settings.MCPServers.Lspfleet
	line := "exec " + server.Command + " " + strings.Join(server.Args, " ")
	cmd := r.command(strings.Replace(line, "/home/me/shop", r.shop, 1))
	cmd.Dir = r.home
	client, err := mcp.NewClient(&mcp.Implementation{Name: "reader"}, nil).Connect(t.Context(), &mcp.CommandTransport{Command: cmd}, nil)
	kit.Check(t, err)
	defer func() { _ = client.Close() }()
	arguments := json.RawMessage(blockWith(t, "docs/tool.md", `"action"`))
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "lsp", Arguments: arguments})
	kit.Check(t, err)
	_, want, _ := strings.Cut(blockWith(t, "docs/tool.md", "$ lspfleet"), "\n")
	kit.Equal(t, "the answer", result.Content[0].(*mcp.TextContent).Text+"\n", want)
}

// The commands in sentences and in the job for CI are not whole examples. They must exist, with their flags.
func TestCommandsAndFlagsAreThoseOfTheHelp(t *testing.T) {
	t.Parallel()
	r := newReader(t)
	const flags = `(?m)^ +(?:-\w, )?(--[\w-]+)`
	reference := read(t, "docs/command.md")
	flagsOf := map[string][]string{"--version": nil}
	for _, command := range groups(`(?m)^  ([a-z]+) +[A-Z]`, r.run("lspfleet --help")) {
		flagsOf[command] = groups(flags, r.run("lspfleet "+command+" --help"))
		for _, name := range append([]string{command}, flagsOf[command]...) {
			isNamed := strings.Contains(reference, "`"+name+"`") || strings.Contains(reference, "`"+name+" ")
			if !isNamed && name != "help" {
				t.Errorf("docs/command.md lacks %s, of lspfleet %s", name, command)
			}
		}
	}
	for _, page := range pages(t) {
		for _, line := range groups("(?:`|run: )lspfleet ([^`\n]+)", read(t, page)) {
			words := strings.Fields(line)
			known, exists := flagsOf[words[0]]
			isUnknown := func(word string) bool { return strings.HasPrefix(word, "--") && !slices.Contains(known, word) }
			if !exists || slices.ContainsFunc(words[1:], isUnknown) {
				t.Errorf("%s shows lspfleet %s, which does not exist", page, line)
			}
		}
	}
}

func TestTheBenchmarksExist(t *testing.T) {
	for _, command := range groups("`(\\./\\S+ -bench \\w+)", read(t, "docs/performance.md")) {
		folder, name, _ := strings.Cut(strings.TrimPrefix(command, "./"), " -bench ")
		hasIt := func(file string) bool { return groups(`func Benchmark\w*(`+name+`)`, read(t, file)) != nil }
		if !slices.ContainsFunc(glob(t, folder+"/*_test.go"), hasIt) {
			t.Errorf("%s has no benchmark %s", folder, name)
		}
	}
}
