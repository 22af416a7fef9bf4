package servers_test

import (
	"fmt"
	"strings"
)

// A module is a source file in no particular language. One whose name starts
// with "lib" can be imported.
type module struct {
	name  string
	funcs []function
}

// A function takes integers, a and then b, and returns the sum of its terms. Each
// term has a line of its own.
type function struct {
	name   string
	params int
	terms  []term
}

// A term is a call, or else a name or a number.
type term struct {
	module, name string
	args         int
}

func mod(name string, funcs ...function) module { return module{name, funcs} }

func fn(name string, params int, terms ...term) function { return function{name, params, terms} }

func call(module, name string, args int) term { return term{module, name, args} }

func number(n int) term { return term{name: fmt.Sprint(n)} }

// undefined is an error in every language, and to every server.
func undefined(tag string) term { return term{name: "missing_" + tag} }

// A language spells modules. Its fields are formats.
type language struct {
	// path takes a module's name. header is that of an importable one, if it differs.
	path, header string
	// opening takes the module's name, and use that of another.
	opening, use string
	// begin takes a function's name and parameters, and add a term.
	begin, param, add, end string
	// qualify takes a module's name and a function's.
	qualify string
	comment string
	// project gives the other files of a project in the folder dir.
	project func(dir string, modules []module) map[string]string
	// extras is a file with the interface Shape, and Square, which implements it.
	extras string
	// oddities continues extras with what has no declaration, or a strange one.
	oddities string
	// wide is a first line, with Target declared and used after an emoji.
	wide string
}

func (l *language) file(module string) string {
	format := l.path
	if l.header != "" && strings.HasPrefix(module, "lib") {
		format = l.header
	}
	return spell(format, module)
}

// spell fills in a format whose operands are $1 and $2.
func spell(format string, operands ...string) string {
	for i, operand := range operands {
		format = strings.ReplaceAll(format, fmt.Sprintf("$%d", i+1), operand)
	}
	return format
}

func (l *language) text(m module) string {
	var uses, body strings.Builder
	for _, f := range m.funcs {
		params := []string{spell(l.param, "a"), spell(l.param, "b")}[:f.params]
		body.WriteString("\n\n" + spell(l.begin, f.name, strings.Join(params, ", ")))
		for _, t := range append([]term{{name: "a"}, {name: "b"}}[:f.params], f.terms...) {
			value := t.name
			if t.module != "" {
				value = spell(l.qualify, t.module, t.name) + "(" + strings.Join([]string{"1", "2"}[:t.args], ", ") + ")"
				if use := spell(l.use, t.module); !strings.Contains(uses.String(), use) {
					uses.WriteString(use)
				}
			}
			body.WriteString(spell(l.add, value))
		}
		body.WriteString(l.end)
	}
	return spell(l.opening, m.name) + uses.String() + body.String()
}

var golang = &language{
	path: "$1/$1.go", opening: "package $1\n\n", use: "import \"example.com/p/$1\"\n",
	begin: "func $1($2) int {\n\tsum := 0\n", param: "$1 int", add: "\tsum += $1\n", end: "\treturn sum\n}\n",
	qualify: "$1.$2", comment: "//",
	project: func(string, []module) map[string]string {
		return map[string]string{"go.mod": goMod}
	},
	extras: `package extras

// Shape has an area.
type Shape interface {
	Area() int
}

type Square struct{}

func (Square) Area() int { return len("four") }
`,
	oddities: "func f[T any](e error) (x T) { L: for range 1 { _, _ = e.Error(), nil; switch y := any(true).(type) { case int: _ = y; break L } }; return absent.x }\n",
	wide:     `package wide; const Target = 1; var S, N = "😀", Target`,
}

var cpp = &language{
	path: "$1.cpp", header: "$1.hpp", opening: "// $1\n", use: "#include \"$1.hpp\"\n",
	begin: "inline int $1($2) {\n  int sum = 0;\n", param: "int $1", add: "  sum += $1;\n", end: "  return sum;\n}\n",
	qualify: "$2", comment: "//",
	project: func(dir string, modules []module) map[string]string {
		var commands []string
		for _, m := range modules {
			if !strings.HasPrefix(m.name, "lib") {
				commands = append(commands, fmt.Sprintf(`{"directory":%q,"file":"%s.cpp","command":"c++ -c %[2]s.cpp"}`, dir, m.name))
			}
		}
		return map[string]string{"compile_commands.json": "[" + strings.Join(commands, ",\n") + "]\n"}
	},
	extras: `// Shape has an area.
struct Shape {
  virtual int Area() = 0;
};

struct Square : Shape {
  int Area() override { return sizeof("four"); }
};
`,
	oddities: "#define M 1\nauto x = absent(M, nullptr);\n",
	wide:     `const int Target = 1; const char *s = "😀"; int n = Target;`,
}

var python = &language{
	path: "$1.py", opening: "# $1\n", use: "import $1\n",
	begin: "def $1($2) -> int:\n    total = 0\n", param: "$1: int", add: "    total += $1\n", end: "    return total\n",
	qualify: "$1.$2", comment: "#",
	project: func(string, []module) map[string]string {
		return map[string]string{"pyproject.toml": "[project]\nname = \"p\"\nversion = \"1\"\n[tool.ruff.lint]\nselect = [\"F\"]\n"}
	},
	extras: `# Shape has an area.
class Shape:
    def Area(self) -> int:
        return 0


class Square(Shape):
    def Area(self) -> int:
        return len("four")
`,
	oddities: "x = absent.y(None, 1)\n",
	wide:     `Target = 1; s, n = "😀", Target`,
}

var typescript = &language{
	path: "$1.ts", opening: "// $1\n", use: "import * as $1 from \"./$1\";\n",
	begin: "export function $1($2): number {\n  let sum = 0;\n", param: "$1: number", add: "  sum += $1;\n", end: "  return sum;\n}\n",
	qualify: "$1.$2", comment: "//",
	project: func(string, []module) map[string]string {
		return map[string]string{"tsconfig.json": tsconfig(`"strict":true`, "")}
	},
	extras: `// Shape has an area.
export interface Shape {
  Area(): number;
}

export class Square implements Shape {
  Area(): number { return "four".length; }
}
`,
	oddities: "let x = absent.y(null, 1);\n",
	wide:     `export const Target = 1, s = "😀", n = Target;`,
}

func tsconfig(options, rest string) string {
	return `{"compilerOptions":{"target":"es2020","lib":["es2020"],"module":"esnext","moduleResolution":"bundler","jsx":"preserve",` + options + "}" + rest + "}\n"
}

var rust = &language{
	path: "src/$1.rs", opening: "// $1\n", use: "use crate::$1;\n",
	begin: "pub fn $1($2) -> i32 {\n    let mut sum = 0;\n", param: "$1: i32", add: "    sum += $1;\n", end: "    sum\n}\n",
	qualify: "$1::$2", comment: "//",
	project: func(_ string, modules []module) map[string]string {
		root := "#![allow(non_snake_case, non_upper_case_globals)]\n"
		for _, m := range modules {
			root += "pub mod " + m.name + ";\n"
		}
		return map[string]string{"Cargo.toml": manifest("p"), "src/lib.rs": root}
	},
	extras: `// Shape has an area.
pub trait Shape {
    fn Area(&self) -> usize;
}

pub struct Square;

impl Shape for Square {
    fn Area(&self) -> usize { return "four".len(); }
}
`,
	oddities: "fn f() { absent::y(1); }\n",
	wide:     `pub const Target: i32 = 1; pub const N: (&str, i32) = ("😀", Target);`,
}

func manifest(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
}
