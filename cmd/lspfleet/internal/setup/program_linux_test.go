package setup

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func TestSettingsNameAPathThatOutlastsAnUpgrade(t *testing.T) {
	const kept = ".local/share/lspfleet/bin/lspfleet"
	const inPnpm = "global/node_modules/.pnpm/lspfleet@1.0.0/node_modules/lspfleet"
	for name, c := range map[string]struct{ self, link, target, typed, want string }{
		"go install":            {self: "go/bin/lspfleet", want: "go/bin/lspfleet"},
		"a link on PATH":        {self: "v1/lspfleet", link: "bin/lspfleet", target: "v1/lspfleet", want: "bin/lspfleet"},
		"a link that was typed": {self: "v1/lspfleet", link: "now", target: "v1", typed: "now/lspfleet", want: "now/lspfleet"},
		"npm": {
			self: "lib/node_modules/lspfleet/x64/lspfleet", link: "bin/lspfleet", target: "launcher", want: "lib/node_modules/lspfleet/x64/lspfleet",
		},
		"pnpm": {
			self: inPnpm + "/lspfleet", link: "global/node_modules/lspfleet", target: inPnpm, want: "global/node_modules/lspfleet/lspfleet",
		},
		"a link of one shell": {
			self: "v1/lspfleet", link: "fnm_multishells/7_1", target: "v1", typed: "fnm_multishells/7_1/lspfleet", want: "v1/lspfleet",
		},
		"npx":                {self: ".npm/_npx/0a1b/node_modules/lspfleet/x64/lspfleet", want: kept},
		"go run":             {self: "tmp/go-build123/b001/exe/lspfleet", want: kept},
		"go run, once again": {self: "cache/ab/" + strings.Repeat("ab", 32) + "-d/lspfleet", want: kept},
	} {
		t.Run(name, func(t *testing.T) {
			home := t.TempDir()
			in := func(path string) string { return filepath.Join(home, path) }
			t.Setenv("HOME", home)
			t.Setenv("XDG_DATA_HOME", "")
			t.Setenv("PATH", in("bin"))
			for _, path := range []string{c.self, "launcher", "bin/other", "fnm_multishells/other"} {
				kit.Write(t, home, path, path)
				kit.Check(t, os.Chmod(in(path), 0o700))
			}
			if c.link != "" {
				kit.Check(t, os.Symlink(in(c.target), in(c.link)))
			}
			p, err := programOf(in(c.self), in(c.typed))
			kit.Check(t, err)
			kit.Equal(t, "the path", p.Path, in(c.want))
			for _, step := range []struct {
				text  string
				isNew bool
			}{{"first", true}, {"first", false}, {"second", true}} {
				kit.Write(t, home, c.self, step.text)
				wasCopied, err := p.Install()
				kit.Check(t, err)
				kit.Equal(t, "it was copied", wasCopied, step.isNew && c.want == kept)
				text, err := os.ReadFile(p.Path)
				kit.Check(t, err)
				kit.Equal(t, "the program", string(text), step.text)
			}
		})
	}
}

func TestSetupReplacesTheHooksOfAnotherInstallation(t *testing.T) {
	// The first release quoted an apostrophe like this.
	u := newUser(t, "claude", map[string]string{
		".claude/settings.json": `{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "'/it'\\''s/lspfleet' hook --agent claude"}]}]}}`,
	})
	u.run()
	u.Program = "/from git/lspfleet.exe"
	u.run()
	u.Program = "/new/lspfleet"
	u.run()
	settings := u.files()[".claude/settings.json"]
	kit.Equal(t, "hooks", strings.Count(settings, " hook "), strings.Count(settings, `"/new/lspfleet hook `))
}
