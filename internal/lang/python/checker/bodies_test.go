package checker

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

func TestWhoNoticesAnEditInABody(t *testing.T) {
	const (
		result    = "def f():\n  return ONE\n"
		attribute = "class A:\n  def __init__(self):\n    self.n = ONE\n"
		strict    = mypyTable + "check_untyped_defs = true"
	)
	// The edit turns ONE into TWO, in lib.py. The file that sees it is app/use.py.
	for _, c := range []struct{ name, settings, text, want string }{
		{"the server's own checker", "", result, "noticed"},
		{"pyright", "-- pyrightconfig.json --\n{}", result, "noticed"},
		{"pyright beside mypy", mypyTable + "[tool.pyright]", result, "noticed"},
		{"pyright in the user's project", mypyTable + "-- app/pyrightconfig.json --\n{}", result, "noticed"},
		{"mypy", mypyTable, result, "unnoticed"},
		{"mypy, with CRLF", mypyTable, strings.ReplaceAll(result, "\n", "\r\n"), "unnoticed"},
		{"typed parameters", mypyTable, "def f(a: int):\n  return ONE\n", "unnoticed"},
		{"a result, where bodies are checked", strict, result, "unnoticed"},
		{"an attribute", mypyTable, attribute, "unnoticed"},
		{"an attribute, where bodies are checked", strict, attribute, "noticed"},
		{"and where a comment says so", mypyTable, "# mypy: check-untyped-defs\n" + attribute, "noticed"},
		{"an attribute of a typed method", mypyTable, strings.Replace(attribute, "(self)", "(self, a: int)", 1), "more"},
		{"an attribute's name", mypyTable, strings.Replace(attribute, "n = ONE", "ONE = 1", 1), "more"},
		{"an attribute's annotation", mypyTable, strings.Replace(attribute, " = ONE", ": ONE = 1", 1), "more"},
		{"a parameter", mypyTable, "def f(ONE):\n  return 1\n", "more"},
		{"a global", mypyTable, "def f():\n  global x\n  x = ONE\n", "more"},
		{"a variable", mypyTable, "x = ONE\n", "more"},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := planning(t, "ty", c.settings+"\n-- app/use.py --\n")
			var all []verdict.Planning
			for _, known := range checkers {
				p.Checker = config.Checker{Preset: known.name}
				all = append(all, p)
			}
			edit := imports.Edit{Path: "lib.py", Before: imports.Known(c.text), After: imports.Known(strings.Replace(c.text, "ONE", "TWO", 1))}
			got := "more"
			if notices := NoticesBodyEdits(all, []imports.Edit{edit}); notices != nil {
				got = map[bool]string{true: "noticed", false: "unnoticed"}[notices("app/use.py")]
			}
			if got != c.want {
				t.Fatalf("got %s, want %s", got, c.want)
			}
		})
	}
}
