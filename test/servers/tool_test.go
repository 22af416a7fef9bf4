package servers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// This file has the questions on which the tool once lost to grep.

// withLibraries is a session on root that has library_locations.
func (s server) withLibraries(t *testing.T, config lspfleet.ServerConfig, root string, opts ...lspfleet.SessionOption) *project {
	p := &project{server: s, t: t, root: root}
	p.engine = kit.Engine(t, lspfleet.Config{
		Servers: []lspfleet.ServerConfig{config}, ExtraActions: []messages.Action{messages.Read}, LibraryLocations: true,
		Limits: lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240}, Fleet: lspfleet.FleetConfig{ScratchDir: t.TempDir()},
	})
	p.session = kit.Session(t, p.engine, root, opts...)
	return p
}

func (p *project) askByName(action messages.Action, symbol string) messages.Result {
	p.t.Helper()
	return p.ask(messages.Query{Action: action, Symbol: symbol})
}

const pythonProject = `
-- pyproject.toml --
[project]
name = "p"
version = "1"
-- .venv/pyvenv.cfg --
-- .venv/include/send.c --
int send(void) { return 0; }
-- auth.py --
requires_response_body = False

def resend(): pass
-- client/core.py --
class Client:
    def send(self, a_b: int) -> int:
        """Sends a_b at once.

        Args:
            a_b: what_to send
                and more
        """
        return a_b

class Retrying(Client):
    def send(self, a_b: int) -> int:
        return 2

def make():
    class Local(Retrying): pass
    return Local()

class Holder(list[Client]): pass
-- money.py --
def total(a):
    return a

def twice(a):
    return total(a) * 2
-- money.pyi --
def total(a: int) -> int: ...
def twice(a: int) -> int: ...
-- shop.py --
from money import total

print(total(1))
`

// longPython is a module of 2,000 lines, in the style of an HTTP client.
func longPython() string {
	var b strings.Builder
	for class := range 4 {
		fmt.Fprintf(&b, "class Client%d:\n", class)
		for method := range 20 {
			fmt.Fprintf(&b, "    def handle_request_%d(self, url: str, timeout: float | None = None) -> int:\n", method)
			for local := range 22 {
				fmt.Fprintf(&b, "        local_%d = self.kept_%d = len(url)\n", local, local)
			}
			b.WriteString("        return local_0\n\n")
		}
	}
	return b.String()
}

func TestToolOnPython(t *testing.T) {
	for _, name := range []string{"pyright", "ty"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := named(name)
			p := s.open(t, backends[0], kit.Workspace(t, pythonProject+"-- long.py --\n"+longPython()), s.config(t), named("clangd").config(t))

			found := p.askByName(messages.Search, "send")
			if len(found.Symbols) < 3 || found.Symbols[0].Name != "send" || found.Symbols[1].Name != "send" || strings.Contains(found.String(), "requires") {
				t.Errorf("exact names are not first, or loose matches follow:\n%s", found)
			}
			kit.Equal(t, "Client.send", p.askByName(messages.Search, "Client.send").String(), "client/core.py:2-9: def send(self, a_b: int) -> int (in Client)")
			kit.Equal(t, "a search of a folder", p.ask(messages.Query{Action: messages.Search, Symbol: "resend", Path: "client"}).String(), "no results")
			kit.Equal(t, "the starts of clangd", p.ask(messages.Query{Action: messages.Status}).Servers[1].Starts, 0)

			hover := p.askByName(messages.Hover, "Client.send").Hover
			if kit.Contains(t, hover, "Sends a_b at once", "what_to send"); strings.ContainsAny(hover, "\\&`\u00a0") {
				t.Errorf("the hover is not plain text: %q", hover)
			}

			for _, q := range []messages.Query{{Symbol: "total"}, {Path: "money.py", Line: 1, Symbol: "total"}, {Path: "shop.py", Line: 3, Symbol: "total"}} {
				q.Action = messages.References
				p.wantLocations(p.ask(q), spot{"money.py", 1}, spot{"money.py", 5}, spot{"money.pyi", 1}, spot{"shop.py", 1}, spot{"shop.py", 3})
			}
			kit.Equal(t, "the source, not the stub", p.askByName(messages.Read, "total").String(), "money.py:1-2\ndef total(a):\n    return a")

			p.wantLocations(p.askByName(messages.Implementation, "Client"), p.at("client/core.py", "class Retrying"), p.at("client/core.py", "class Local"))
			p.wantLocations(p.askByName(messages.Implementation, "Client.send"), spot{"client/core.py", 12})
			kit.Contains(t, p.askByName(messages.Implementation, "Holder").String(), "no results", "may be incomplete")

			grep := 0
			for n, line := range strings.Split(longPython(), "\n") {
				if strings.HasPrefix(line, "class ") || strings.HasPrefix(line, "    def ") {
					grep += len(fmt.Sprintln(n+1, line))
				}
			}
			outline := p.ask(messages.Query{Action: messages.Symbols, Path: "long.py"})
			if outline.Truncated || len(outline.Symbols) != 84 || len(outline.String()) > grep {
				t.Errorf("%d symbols in %d bytes, where grep needs %d:\n%s", len(outline.Symbols), len(outline.String()), grep, outline)
			}
		})
	}
}

// typeScriptProjects has two packages, and tests that are a project of their own.
var typeScriptProjects = `
-- package.json --
{"workspaces":["packages/*"]}
-- packages/core/package.json --
{"name":"core","main":"src/index.ts"}
-- packages/core/tsconfig.json --
{"files":[],"references":[{"path":"tsconfig.build.json"},{"path":"tsconfig.spec.json"}]}
-- packages/core/tsconfig.build.json --
` + tsconfig(`"composite":true`, `,"include":["src"],"exclude":["src/*.test.ts"]`) + `-- packages/core/tsconfig.spec.json --
` + tsconfig(`"composite":true`, `,"include":["src"]`) + `-- packages/core/src/index.ts --
export { price } from "./price";
-- packages/core/src/price.ts --
export const price = (
  n: number,
): number => n;
-- packages/core/src/price.test.ts --
import { price } from "./price";
price(1);
-- packages/shop/package.json --
{"name":"shop"}
-- packages/shop/tsconfig.json --
` + tsconfig(`"strict":true`, "") + `-- packages/shop/cart.ts --
import { price } from "core";
export type Basket = { size: number };
export class Cart {
  sum() { return price(2); }
}
-- packages/web/tsconfig.json --
` + tsconfig(`"strict":true`, "") + `-- packages/web/page.ts --
export type BasketView = string;
`

func TestToolOnTypeScriptProjects(t *testing.T) {
	for _, name := range []string{"typescript", "typescript-language-server"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			root := kit.Workspace(t, typeScriptProjects)
			kit.Check(t, os.Mkdir(filepath.Join(root, "node_modules"), 0o755))
			kit.Check(t, os.Symlink("../packages/core", filepath.Join(root, "node_modules/core")))
			p := named(name).open(t, backends[0], root)
			const core = "packages/core/src/"
			p.wantLocations(p.ask(spot{core + "price.ts", 1}.query(messages.References, "price")),
				spot{core + "index.ts", 1}, spot{core + "price.ts", 1}, spot{core + "price.test.ts", 1}, spot{core + "price.test.ts", 2},
				spot{"packages/shop/cart.ts", 1}, spot{"packages/shop/cart.ts", 4})

			p.ask(messages.Query{Action: messages.Stop})
			kit.Contains(t, p.askByName(messages.Search, "Basket").String(), "packages/shop/cart.ts:2: export type Basket\npackages/web/page.ts:1: ", "BasketView")
			kit.Equal(t, "Cart.sum", p.askByName(messages.Search, "Cart.sum").String(), "packages/shop/cart.ts:4: sum() (in Cart)")
			kit.Equal(t, "a name and its re-export", p.askByName(messages.Definition, "price").String(), core+"price.ts:1:14: export const price = (n: number): number =>")
		})
	}
}

func TestToolOnGoModules(t *testing.T) {
	t.Parallel()
	files := `
-- lib/go.mod --
module example.com/lib
go 1.22
-- lib/lib.go --
package lib

import "errors"

func Price() int { return 1 }

func Many() {}

var ErrNone = errors.New("none")
-- app/go.mod --
module example.com/app
go 1.22
require example.com/lib v0.0.0
replace example.com/lib => ../lib
-- app/app.go --
package app

import "example.com/lib"

var Total = lib.Price()
`
	for _, name := range []string{"a", "b", "c"} {
		files += "-- lib/" + name + ".go --\npackage lib\n\nfunc _() {\n" + strings.Repeat("\tMany()\n", 40) + "}\n"
	}
	s, root := named("gopls"), kit.Workspace(t, files)
	p := s.open(t, backends[0], root)
	p.wantLocations(p.ask(spot{"lib/lib.go", 5}.query(messages.References, "Price")), spot{"lib/lib.go", 5}, spot{"app/app.go", 5})
	p.wantLocations(p.askByName(messages.Callers, "lib.Price"), spot{"app/app.go", 5})

	first := p.askByName(messages.References, "Many")
	kit.Contains(t, first.String(), "(showing 50 of 121; next page: offset=50)\nthe rest: lib/b.go 30, lib/c.go 40, lib/lib.go 1")
	kit.Equal(t, "the counts", fmt.Sprint(first.Files), "[{lib/a.go 40} {lib/b.go 40} {lib/c.go 40} {lib/lib.go 1}]")
	all := first.Locations
	for page := first; page.NextOffset > 0; all = append(all, page.Locations...) {
		page = p.ask(messages.Query{Action: messages.References, Symbol: "Many", Offset: page.NextOffset})
	}
	kit.Equal(t, "the locations of all pages", len(slices.Compact(all)), 121)

	use := p.at("lib/lib.go", "errors.New")
	kit.Contains(t, p.ask(use.query(messages.Definition, "New")).String(), "1 omitted", "use hover")
	kit.Contains(t, p.askByName(messages.Hover, "errors.New").Hover, "New(text string) error")

	p = s.withLibraries(t, s.config(t), root)
	place := p.ask(use.query(messages.Definition, "New")).Locations[0]
	kit.Contains(t, place.String(), "/src/errors/errors.go:", "func New(text string) error")
	kit.Contains(t, p.askByName(messages.Read, "errors.New").Source.Text, "// New returns an error", "\treturn &errorString{text}\n}")
	kit.Contains(t, p.ask(messages.Query{Action: messages.Read, Path: place.Path, Symbol: "errorString"}).Source.Text, "type errorString struct")
	kit.Contains(t, p.ask(messages.Query{Action: messages.Hover, Path: place.Path, Line: place.Line, Symbol: "New"}).Hover, "New returns an error")
	kit.Equal(t, "a write beside open library files", p.writeText("lib/d.go", "package lib\n").Status, messages.Checked)
}

func TestLibraryLocationsKeepThePathRules(t *testing.T) {
	t.Parallel()
	const code = "def hidden(): pass\n"
	outside := kit.Workspace(t, "-- lib/open.py --\n"+code+"-- lib/.env.py --\n"+code+"-- lib/.ssh/key.py --\n"+code+
		"-- lib/private/a.py --\n"+code+"-- elsewhere/a.py --\n"+code+"-- library/a.py --\n"+code)
	root, library := kit.Workspace(t, "-- a.py --\n"+code+"-- .env.py --\n"+code), filepath.Join(outside, "lib")
	denied := []string{
		outside + "/elsewhere/a.py", outside + "/elsewhere/absent.py", outside + "/library/a.py", library + "/../elsewhere/a.py",
		library + "/.env.py", library + "/.ssh/key.py", library + "/private/a.py", root + "/.env.py",
	}
	for i, target := range slices.Clone(denied) {
		for _, folder := range []string{root, library} {
			link := filepath.Join(folder, fmt.Sprintf("link%d.py", i))
			kit.Check(t, os.Symlink(target, link))
			if !strings.Contains(target, "absent") {
				denied = append(denied, link)
			}
		}
	}
	s := named("ty")
	config := s.config(t)
	config.ReadPaths = []string{library}
	p := s.withLibraries(t, config, root, lspfleet.WithProtectedPaths(library+"/private"))
	kit.Equal(t, "a library's source", p.ask(messages.Query{Action: messages.Read, Path: library + "/open.py", Symbol: "hidden"}).Source.Text+"\n", code)
	for _, path := range denied {
		for _, action := range []messages.Action{messages.Read, messages.Hover, messages.Symbols, messages.Diagnostics} {
			if result, err := p.session.Query(t.Context(), messages.Query{Action: action, Path: path, Symbol: "hidden"}); kit.Code(err) != messages.CodeDenied {
				t.Errorf("%s of %s gave %q and %v, want it denied", action, path, result, err)
			}
		}
	}
	p.wantStarts(1)

	_, err := s.open(t, backends[0], root, config).session.Query(t.Context(), messages.Query{Action: messages.Hover, Path: library + "/open.py", Symbol: "hidden"})
	kit.Equal(t, "a library without the key", kit.Code(err), messages.CodeDenied)
}

func TestDiagnosticsOfTwoServers(t *testing.T) {
	t.Parallel()
	s := named("ty")
	p := s.open(t, backends[0], kit.Workspace(t, `
-- pyproject.toml --
[tool.ruff]
exclude = ["made.py"]
-- typo.py --
print(absent)
-- made.py --
print(1)
`), s.config(t), named("ruff").config(t))
	both := p.problems("typo.py")
	kit.Equal(t, "the entries for one typo", len(both), 1)
	kit.Contains(t, strings.ToLower(both[0].Source), "ty", "ruff")

	excluded := p.ask(messages.Query{Action: messages.Diagnostics, Path: "made.py"})
	kit.Contains(t, excluded.String(), "no diagnostics", "ruff does not check made.py")
	kit.Equal(t, "incomplete", excluded.Incomplete, false)
	written := p.writeText("made.py", "print(2)\n")
	kit.Equal(t, "a write to it is complete", written.Complete(), true)
	kit.Contains(t, written.Files[0].Error.Message, "ruff does not check made.py")
}
