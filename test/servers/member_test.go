package servers_test

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

const pythonMembers = `class Base(Exception):
    def __init__(self, a: int) -> None:
        self.a = a


class Child(Base):
    def __init__(self, a: int) -> None:
        self.b = a
`

// Each edit to a member breaks a never-opened file, on the line with "here", which
// names only the member's type.
var memberEdits = []struct{ server, project, file, text, old, now, user, use string }{
	{
		"gopls", "-- go.mod --\n" + goMod, "a.go", "package p\n\ntype Point struct {\n\tX int\n}\n", "X int", "X string",
		"b.go", "package p\n\nvar P = Point{1} // here\n",
	},
	{
		"clangd", "-- compile_flags.txt --\n-std=c++17\n", "a.hpp", "struct Point {\n  int x;\n};\n", "int x", "char *x",
		"b.cpp", "#include \"a.hpp\"\nPoint p{1}; // here\n",
	},
	{"pyright", "", "a.py", pythonMembers, "a: int) -> None:\n        self.b", "a: int, c: int) -> None:\n        self.b", "b.py", "from a import Child\n\nChild(1)  # here\n"},
	{"ty", "", "a.py", pythonMembers, "a: int) -> None:\n        self.b", "a: int, c: int) -> None:\n        self.b", "b.py", "from a import Child\n\nChild(1)  # here\n"},
	{"typescript-language-server", "-- tsconfig.json --\n" + tsconfig(`"strict":true`, ""), "a.ts", scriptMembers, "x?", "x", "b.ts", scriptUse},
	{"typescript", "-- tsconfig.json --\n" + tsconfig(`"strict":true`, ""), "a.ts", scriptMembers, "x?", "x", "b.ts", scriptUse},
}

const (
	scriptMembers = "export interface Point {\n  x?: number;\n}\n"
	scriptUse     = "import type { Point } from './a';\nexport const p: Point = {}; // here\n"
)

func TestChangedMemberBreaksTheUsersOfItsType(t *testing.T) {
	for _, e := range memberEdits {
		t.Run(e.server, func(t *testing.T) {
			t.Parallel()
			p := named(e.server).open(t, backends[0], kit.Workspace(t, e.project+"-- "+e.file+" --\n"+e.text+"-- "+e.user+" --\n"+e.use))
			p.wantNew(p.writeText(e.file, strings.Replace(e.text, e.old, e.now, 1)), p.at(e.user, "here"))
		})
	}
}
