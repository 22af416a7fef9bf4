//go:build linux

package checker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/kit"
)

// beginWithServer has a server, which brings the checkers. One of those is the first on PATH.
func beginWithServer(t *testing.T, dir, server, program, checker string) turn {
	t.Helper()
	path := filepath.Dir(pinned(t, checker)) + ":" + os.Getenv("PATH")
	const format = "[limits]\nwrite_wait_seconds = 120\n[[lsp_servers]]\npreset = %q\ncommand = %q\nenv = {PATH = %q}\n"
	cfg, err := lspfleet.ParseConfig(fmt.Appendf(nil, format, server, kit.Program(t, program), path))
	kit.Check(t, err)
	return turn{t, dir, kit.Session(t, kit.Engine(t, cfg), dir)}
}

// says writes a file, and takes the severity and the line of each problem in the report.
func (u turn) says(name, text, want string) {
	u.Helper()
	kit.Check(u, u.session.BeforeWrite(u.Context(), name))
	kit.Write(u, u.dir, name, text)
	report, err := u.session.AfterWrite(u.Context(), name)
	kit.Check(u, err)
	var got []string
	for _, d := range report.Diagnostics {
		got = append(got, fmt.Sprint(d.Severity, " ", d.Line))
	}
	kit.Equal(u, "the problems in "+report.String(), strings.Join(got, ", "), want)
}

// Each line from the 10th to the 15th is an error to mypy, and none after those.
const mixedErrors = `import absent
import shop

class Cart:
    def size(self) -> int:
        return 1

def typed(cart: Cart) -> int:
    shop.f(1)
    print(nope)
    shop.gone()
    shop.f()
    shop.f("1")
    cart.lines()
    return "many"

shop.f()  # type: ignore[call-arg]

def untyped():
    shop.f("1")
    print(nope)
`

func TestAServerKeepsToWhatMypyWouldSay(t *testing.T) {
	for server, program := range map[string]string{"ty": "ty", "pyright": "pyright-langserver"} {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			dir := kit.Workspace(t, "-- mypy.ini --\n[mypy]\nfiles = main.py, shop.py\n[mypy-absent]\nignore_missing_imports = True\n"+
				"-- pyproject.toml --\n[project]\nname = 'shop'\nrequires-python = '>=3.9'\n-- shop.py --\ndef f(x: int) -> None: ...\n-- main.py --\n")
			u := beginWithServer(t, dir, server, program, "mypy")
			u.says("main.py", mixedErrors, "error 10, error 11, error 12, error 13, error 14, error 15, warning 21")
			u.says("tests/test_shop.py", "import shop\nshop.f('1')\nshop.f()\n", "warning 3")
			u.says("newer.py", "import tomllib\nmatch tomllib:\n    case _: pass\n", "")
			u.expect("main.py:10", "main.py:11", "main.py:12", "main.py:13", "main.py:14", "main.py:15", "tests/test_shop.py:3")
		})
	}
}

func TestPyrightKeepsToItsInclude(t *testing.T) {
	t.Parallel()
	dir := kit.Workspace(t, "-- pyproject.toml --\n[tool.pyright]\ninclude = ['src']\n-- src/a.py --\n")
	u := beginWithServer(t, dir, "pyright", "pyright-langserver", "pyright")
	const text = "count: list[int] = ['']\nprint(nope)\n"
	u.says("src/a.py", text, "error 1, error 2")
	u.says("scripts/a.py", text, "warning 2")
}
