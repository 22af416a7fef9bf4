package setup

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A user has a home with some files, and one agent.
type user struct {
	*testing.T
	Options
	home string
}

func newUser(t *testing.T, agent string, files map[string]string) *user {
	u := &user{T: t, home: t.TempDir(), Options: Options{Program: "/opt/it's here/lspfleet"}}
	t.Setenv("HOME", u.home)
	for _, variable := range strings.Fields("CLAUDE_CONFIG_DIR CODEX_HOME GEMINI_CLI_HOME QWEN_HOME COPILOT_HOME XDG_CONFIG_HOME CLINE_DIR CLINE_DATA_DIR") {
		t.Setenv(variable, "")
	}
	for name, text := range files {
		kit.Write(t, u.home, name, text)
	}
	var err error
	u.Agent, err = hook.Named(agent)
	kit.Check(t, err)
	return u
}

// run returns the number of files that it changed.
func (u *user) run() int {
	u.Helper()
	changes, err := Plan(u.Options)
	kit.Check(u, err)
	for _, c := range changes {
		kit.Check(u, c.Apply())
	}
	return len(changes)
}

func (u *user) files() map[string]string {
	files := map[string]string{}
	kit.Check(u, filepath.WalkDir(u.home, func(path string, _ os.DirEntry, err error) error {
		if text, isFolder := os.ReadFile(path); isFolder == nil {
			files[filepath.ToSlash(path[len(u.home)+1:])] = string(text)
		}
		return err
	}))
	return files
}

const commented = `// Mine.
{
	"theme": "dark", // so it stays
	"hooks": {
		"SessionEnd": [
			{"hooks": [{"type": "command", "command": "echo lspfleet hook"}]}, // done
		],
	},
	/* none yet */
	"mcpServers": {
		"other": {"command": "x"} // last
	}
	// The end.
}
`

const codexConfig = `# Mine.
notes = """
[mcp_servers.lspfleet]
"""

[mcp_servers.other] # last
command = "x"
`

func TestSetupKeepsAllElseAndCanBeUndone(t *testing.T) {
	windows := func(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }
	homes := map[string]map[string]string{"empty": {}}
	for name, texts := range map[string][2]string{"comments": {commented, codexConfig}, "windows": {windows(commented), windows(codexConfig)}, "plain": {"{\n  \"a\": 1e3\n}", "a = 1\n"}} {
		homes[name] = map[string]string{".codex/config.toml": texts[1], ".cline/hooks/PreToolUse.sh": "#!/bin/sh\n"}
		for _, path := range strings.Fields(".claude.json .claude/settings.json .codex/hooks.json .gemini/settings.json .qwen/settings.json .copilot/mcp-config.json .config/opencode/opencode.jsonc .cline/data/settings/cline_mcp_settings.json") {
			homes[name][path] = texts[0]
		}
	}
	for _, agent := range hook.Names() {
		for name, before := range homes {
			t.Run(agent+"/"+name, func(t *testing.T) {
				u := newUser(t, agent, before)
				u.run()
				all := ""
				for path, text := range u.files() {
					all += text
					if name == "windows" && before[path] != "" && !strings.HasSuffix(path, ".sh") {
						kit.Equal(t, "line feeds with no return in "+path, strings.Count(text, "\n"), strings.Count(text, "\r\n"))
					}
				}
				kit.Contains(t, all, `"--text"`, "--agent", "s here/lspfleet")
				kit.Equal(t, "changes of a second run", u.run(), 0)
				u.NoReview = true
				kit.Equal(t, "another option changes files", u.run() > 0, true)
				u.Remove = true
				u.run()
				for path, text := range u.files() {
					kit.Equal(t, path, text, before[path])
				}
				kit.Equal(t, "files", len(u.files()), len(before))
				kit.Equal(t, "changes of a second removal", u.run(), 0)
			})
		}
	}
}

func TestSetupReplacesWhatAUserWroteByHand(t *testing.T) {
	u := newUser(t, "claude", map[string]string{".claude/settings.json": `{"hooks": {
  "PreToolUse": [{"matcher": "Write|Edit", "hooks": [{"type": "command", "command": "lspfleet hook"}, {"type": "command", "command": "guard"}]}],
  "SessionEnd": [{"hooks": [{"type": "command", "command": "lspfleet hook"}]}]}}`,
		".claude.json": `{"mcpServers": {"lspfleet": {"command": "lspfleet", "args": ["mcp"], "env": {"GOPATH": "/g"}}}}`,
	})
	u.run()
	settings := u.files()[".claude/settings.json"]
	kit.Contains(t, settings, `"command": "guard"`, `"command": "\"$(printf '/opt/it\\047s\\040here/lspfleet')\" hook --agent claude"`)
	kit.Equal(t, "hooks", strings.Count(settings, " hook")-strings.Count(settings, "--wake"), len(u.Agent.Events))
	kit.Contains(t, u.files()[".claude.json"], `"--text"`, `"env": {"GOPATH": "/g"}`)

	u = newUser(t, "codex", map[string]string{".codex/config.toml": "[mcp_servers.lspfleet]\n# Why.\ncommand = 'lspfleet'\nargs = [\n  'mcp',\n]\nenv_vars = ['A']\n"})
	u.run()
	kit.Equal(t, "table", u.files()[".codex/config.toml"], "[mcp_servers.lspfleet]\ncommand = \"/opt/it's here/lspfleet\"\nargs = [\"mcp\",\"--text\"]\n# Why.\nenv_vars = ['A']\n")
}

func TestQwenGetsATimeLimitThatEveryVersionReadsAlike(t *testing.T) {
	u := newUser(t, "qwen", nil)
	u.run()
	kit.Equal(t, "limits in milliseconds", strings.Count(u.files()[".qwen/settings.json"], `"timeout": 330000`), len(u.Agent.Events)-1)
}

func TestOnlyClaudeWithAReviewGetsAHookThatWakesIt(t *testing.T) {
	for _, agent := range hook.Names() {
		u := newUser(t, agent, nil)
		for _, u.NoReview = range []bool{false, true} {
			u.run()
			all := strings.Join(slices.Collect(maps.Values(u.files())), "")
			want := 0
			if agent == "claude" && !u.NoReview {
				want = 1
			}
			kit.Equal(t, agent+"'s hooks that wake", strings.Count(all, " --wake"), want)
			kit.Equal(t, agent+"'s hooks in the background", strings.Count(all, `"asyncRewake": true`), want)
		}
	}
}

func TestSetupRefusesWhatItCannotParse(t *testing.T) {
	for _, c := range [][4]string{
		{"claude", ".claude.json", "{\n\"a\": }", "line 2"},
		{"claude", ".claude.json", "[]", "not a JSON object"},
		{"gemini", ".gemini/settings.json", `{"hooks": []}`, `"hooks" should have the form {}`},
		{"qwen", ".qwen/settings.json", `{"hooks": {"Stop": "x"}}`, `"Stop" should have the form []`},
		{"codex", ".codex/config.toml", "a = ", "line 1"},
		{"codex", ".codex/config.toml", "mcp_servers = { lspfleet = { command = 'x' } }", "[header]"},
		{"codex", ".codex/config.toml", "mcp_servers = { other = { command = 'x' } }", "[header]"},
		{"opencode", ".config/opencode/plugins/lspfleet.js", "// Mine.", "someone else's"},
	} {
		before := map[string]string{c[1]: c[2]}
		u := newUser(t, c[0], before)
		changes, err := Plan(u.Options)
		if err == nil || changes != nil || !maps.Equal(u.files(), before) {
			t.Fatalf("%q: got %d changes, %v", c, len(changes), err)
		}
		kit.Contains(t, err.Error(), c[1], c[3])
	}
}

func TestApplyKeepsLinksModesAndAnothersChange(t *testing.T) {
	u := newUser(t, "qwen", map[string]string{"dotfiles/qwen.json": "{}", ".qwen/other": ""})
	target, link := filepath.Join(u.home, "dotfiles/qwen.json"), filepath.Join(u.home, ".qwen/settings.json")
	kit.Check(t, os.Symlink(target, link))
	kit.Check(t, os.Chmod(target, 0o640))
	u.run()
	info, err := os.Stat(target)
	kit.Check(t, err)
	kit.Equal(t, "mode", info.Mode().Perm(), 0o640)
	kit.Contains(t, u.files()["dotfiles/qwen.json"], "mcpServers")

	u.Remove = true
	changes, err := Plan(u.Options)
	kit.Check(t, err)
	kit.Write(t, u.home, "dotfiles/qwen.json", `{"new": 1}`)
	kit.Equal(t, "it is refused", changes[0].Apply() != nil, true)
	kit.Equal(t, "the other change", u.files()[".qwen/settings.json"], `{"new": 1}`)
	kit.Equal(t, "files", len(u.files()), 3)
}
