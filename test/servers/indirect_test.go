package servers_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

var scriptProject = "-- tsconfig.json --\n" + tsconfig(`"strict":true`, "")

const pythonMembers = `class Base(Exception):
    def __init__(self, a: int) -> None:
        self.a = a


class Child(Base):
    def __init__(self, a: int) -> None:
        self.b = a
`

// A farEdit breaks a never-opened file, on the line with "here", which does not
// name what was changed.
type farEdit struct{ server, project, file, text, old, now, user, use string }

// These users name only the member's type.
var memberEdits = []farEdit{
	{
		"gopls", "-- go.mod --\n" + goMod, "a.go", "package p\n\ntype Point struct {\n\tX int\n}\n", "X int", "X string",
		"b.go", "package p\n\nvar P = Point{1} // here\n",
	},
	{
		"clangd", "", "a.hpp", "struct Point {\n  int x;\n};\n", "int x", "char *x",
		"b.cpp", "#include \"a.hpp\"\nPoint p{1}; // here\n",
	},
	{"pyright", "", "a.py", pythonMembers, "a: int) -> None:\n        self.b", "a: int, c: int) -> None:\n        self.b", "b.py", "from a import Child\n\nChild(1)  # here\n"},
	{"ty", "", "a.py", pythonMembers, "a: int) -> None:\n        self.b", "a: int, c: int) -> None:\n        self.b", "b.py", "from a import Child\n\nChild(1)  # here\n"},
	{"typescript-language-server", scriptProject, "a.ts", scriptMembers, "x?", "x", "b.ts", scriptUse},
	{"typescript", scriptProject, "a.ts", scriptMembers, "x?", "x", "b.ts", scriptUse},
}

const (
	scriptMembers = "export interface Point {\n  x?: number;\n}\n"
	scriptUse     = "import type { Point } from './a';\nexport const p: Point = {}; // here\n"
)

const (
	pythonRelay = "-- get.py --\nfrom a import Id\n\n\ndef get(i: Id) -> None:\n    pass\n"
	scriptRelay = "-- get.ts --\nimport type { Id } from './a';\ntype Key = Id;\nexport function get(key: Key): void {\n}\n"
	scriptCall  = "import { get } from './get';\nget('x'); // here\n"
)

// These users call a function, in a third file, that has the type in its signature.
var typeEdits = []farEdit{
	{
		"gopls", "-- go.mod --\n" + goMod + "-- get.go --\npackage p\n\nfunc Get(r Reader) {\n}\n",
		"a.go", "package p\n\ntype Reader interface {\n}\n", "{\n", "{\n\tRead()\n", "b.go", "package p\n\nfunc f() { Get(1) } // here\n",
	},
	{
		"clangd", "-- get.hpp --\n#include \"a.hpp\"\nint get(Id id);\n",
		"a.hpp", "typedef int Id;\n", "int ", "char *", "b.cpp", "#include \"get.hpp\"\nint n = get(1); // here\n",
	},
	{"pyright", pythonRelay, "a.py", "Id = str\n", "str", "int", "b.py", "from get import get\n\nget('x')  # here\n"},
	{"ty", pythonRelay, "a.py", "Id = str\n", "str", "int", "b.py", "from get import get\n\nget('x')  # here\n"},
	{"typescript-language-server", scriptProject + scriptRelay, "a.ts", "export type Id = string;\n", "string", "number", "b.ts", scriptCall},
	{"typescript", scriptProject + scriptRelay, "a.ts", "export type Id = string;\n", "string", "number", "b.ts", scriptCall},
	{
		"rust-analyzer", "-- Cargo.toml --\n" + manifest("p") + "-- src/lib.rs --\nmod a;\nmod b;\npub fn get(_id: a::Id) {}\n",
		"src/a.rs", "pub type Id = u8;\n", "u8", "bool", "src/b.rs", "pub fn f() {\n    crate::get(1u8); // here\n}\n",
	},
}

const (
	pythonBase = "class Base:\n    def __init__(self, a: int) -> None:\n        self.a = a\n"
	pythonHeir = "-- heir.py --\nfrom a import Base\n\n\nclass Heir(Base):\n    pass\n"
	pythonMake = "from heir import Heir\n\nHeir(1)  # here\n"
	scriptBase = "export class Base {\n  constructor(a: number) {\n  }\n}\n"
	scriptHeir = "-- heir.ts --\nimport { Base } from './a';\nexport class Heir extends Base {}\n"
	scriptMake = "import { Heir } from './heir';\nnew Heir(1); // here\n"
)

// These users make a value of a type, in a third file, that extends the changed one.
var baseEdits = []farEdit{
	{
		"gopls", "-- go.mod --\n" + goMod + "-- heir.go --\npackage p\n\ntype Heir Base\n",
		"a.go", "package p\n\ntype Base struct {\n\tX int\n}\n", "X int", "X string", "b.go", "package p\n\nvar H = Heir{1} // here\n",
	},
	{
		"clangd", "-- heir.hpp --\n#include \"a.hpp\"\nstruct Heir : Base {};\n",
		"a.hpp", "struct Base {\n  int x;\n};\n", "int x", "char *x", "b.cpp", "#include \"heir.hpp\"\nHeir h{{1}}; // here\n",
	},
	{"pyright", pythonHeir, "a.py", pythonBase, "a: int", "a: int, b: int", "b.py", pythonMake},
	{"ty", pythonHeir, "a.py", pythonBase, "a: int", "a: int, b: int", "b.py", pythonMake},
	{"typescript-language-server", scriptProject + scriptHeir, "a.ts", scriptBase, "number", "string", "b.ts", scriptMake},
	{"typescript", scriptProject + scriptHeir, "a.ts", scriptBase, "number", "string", "b.ts", scriptMake},
}

func TestChangedClassBreaksTheUsersOfItsHeirs(t *testing.T) { testFarEdits(t, baseEdits) }

func TestChangedMemberBreaksTheUsersOfItsType(t *testing.T) { testFarEdits(t, memberEdits) }

func TestChangedTypeBreaksCallersThroughASignature(t *testing.T) { testFarEdits(t, typeEdits) }

func testFarEdits(t *testing.T, edits []farEdit) {
	for _, e := range edits {
		t.Run(e.server, func(t *testing.T) {
			t.Parallel()
			p := named(e.server).open(t, backends[0], kit.Workspace(t, e.project+"-- "+e.file+" --\n"+e.text+"-- "+e.user+" --\n"+e.use))
			// clangd indexes only what this lists.
			kit.Write(t, p.root, "compile_commands.json", fmt.Sprintf(`[{"directory":%q,"file":"b.cpp","command":"c++ b.cpp"}]`, p.root))
			p.wantNew(p.writeText(e.file, strings.Replace(e.text, e.old, e.now, 1)), p.at(e.user, "here"))
		})
	}
}
