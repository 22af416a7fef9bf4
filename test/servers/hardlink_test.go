package servers_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// Each package is laid out as its installer does it: pnpm's in the workspace, and conda's outside.
func TestNavigationIntoHardLinkedPackages(t *testing.T) {
	const script, python = "/** Doubles. */\nexport function twice(n: number): number;\n", "def twice(n: int) -> int:\n    \"Doubles.\"\n"
	for server, c := range map[string]struct{ archive, user, dir, file, text, secret string }{
		"typescript": {
			"-- work/tsconfig.json --\n{}\n-- work/a.ts --\nimport { twice } from 'dep';\ntwice(1);\n",
			"a.ts", "work/node_modules/.pnpm/dep@1/node_modules/dep", "index.d.ts", script, "leak.d.ts",
		},
		"ty": {
			"-- work/ty.toml --\n[environment]\nextra-paths = ['../conda/site-packages']\n-- work/a.py --\nfrom dep import twice\ntwice(1)\n",
			"a.py", "conda/site-packages/dep", "__init__.py", python, "leak.py",
		},
	} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			top := kit.Workspace(t, c.archive+"-- store/1 --\n"+c.text+"-- work/.env --\n"+c.text+"-- conda/conda-meta/history --\n")
			root, dir := filepath.Join(top, "work"), filepath.Join(top, c.dir)
			kit.Check(t, os.MkdirAll(dir, 0o700))
			kit.Check(t, os.Link(filepath.Join(top, "store/1"), filepath.Join(dir, c.file)))
			kit.Check(t, os.Link(filepath.Join(root, ".env"), filepath.Join(dir, c.secret)))
			kit.Check(t, os.MkdirAll(filepath.Join(root, "node_modules"), 0o700))
			kit.Check(t, os.Symlink(dir, filepath.Join(root, "node_modules/dep")))
			s := named(server)
			config := s.config(t)
			config.ReadPaths = append(config.ReadPaths, filepath.Join(top, "conda"))
			p := s.withLibraries(t, config, root)

			found := p.ask(p.at(c.user, "twice(1)").query(messages.Definition, "twice"))
			if len(found.Locations) != 1 {
				t.Fatalf("the definition: %s", found)
			}
			place := found.Locations[0]
			kit.Contains(t, place.String(), "dep/"+c.file, "twice(n")
			kit.Contains(t, p.ask(spot{place.Path, place.Line}.query(messages.Hover, "twice")).Hover, "Doubles.")
			kit.Contains(t, p.ask(messages.Query{Action: messages.Read, Path: place.Path, Symbol: "twice"}).Source.Text, "twice(n")

			_, err := p.session.Query(t.Context(), messages.Query{Action: messages.Read, Path: filepath.Join(dir, c.secret), Symbol: "twice"})
			kit.Equal(t, "a link to a secret", kit.Code(err), messages.CodeDenied)
		})
	}
}
