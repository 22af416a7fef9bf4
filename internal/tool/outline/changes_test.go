package outline

import (
	"strings"
	"testing"
)

func listChanges(file, before, after string) string {
	var lines []string
	for _, c := range Changes(file, before, after) {
		lines = append(lines, strings.TrimSuffix(c.String()+" for "+c.Replaces, " for "))
	}
	return strings.Join(lines, "\n")
}

// In each text, «old→new» marks the edit.
func TestChanges(t *testing.T) {
	for _, c := range []struct{ file, text, want string }{
		{"a.go", "package a\n\nfunc A() {}\n\nfunc B(«→n int») int {\n\treturn 1\n}\n\nfunc C() {}\n", "changed: a.go:5: func B(n int) int"},
		{"a.go", "package a\n\nfunc B() {\n\tvar x «int→string»\n\ts := `\nfunc «C→D»() {}\n`\n}\n", ""},
		{"a.go", "func (t *T) B(\n\ta int, // why\n«→\tb int,\n») {\n}\n", "changed: a.go:1: func (t *T) B(a int, b int)"},
		{"a.go", "func «Old→New»() {}\n", "removed: a.go: func Old()\nadded: a.go:1: func New() for Old"},
		{"a.go", "type T struct {\n\tA    int\n«\tLong map[int]interface{}\n→»}\n", "removed: a.go: Long map[int]interface{} (in T)"},
		{"a.go", "type T struct {\n\tA «→   »int // «a→b»\n}\n", ""},
		{"a.go", "type I interface {\n\tA()\n«→\tB() error\n»}\n", "added: a.go:3: B() error (in I)"},
		{"a.go", "const (\n\tA = iota\n«\tB\n→»)\n", "removed: a.go: B"},
		{"a.py", "class A:\n    x: «int→str»\n\n    def f(self«→, y»):\n        z = «1→2»\n",
			"changed: a.py:2: x: str (in A)\nchanged: a.py:4: def f(self, y) (in A)"},
		{"a.py", "from b import (\n    One,\n«    Two as Other,\n→»)\n", "removed: a.py: from b import (One, Two as Other)"},
		{"a.py", "if X:\n    def f(«→a»): ...\n", "changed: a.py:2: def f(a)"},
		{"a.ts", "export function f(a: number«→, b: string»): { x: 1 } {\n  return g();\n}\n",
			"changed: a.ts:1: export function f(a: number, b: string): { x: 1 }"},
		{"a.ts", "export interface P {\n  readonly a«?→»: string;\n}\n", "changed: a.ts:2: readonly a: string; (in P)"},
		{"a.ts", "export type U =\n  | 'a'\n«  | 'b'\n→»\nexport const z = 1\n", "changed: a.ts:1: export type U = | 'a'"},
		{"a.ts", "export const f = («→a: 1») => {\n  const x = «1→2»\n}\n", "changed: a.ts:1: export const f = (a: 1) =>"},
		{"a.ts", "export { a«, b→» } from './x';\n", "removed: a.ts: export { a, b } from './x';"},
		{"a.ts", "describe('a', () => {\n  it('«b→c»', () => {})\n})\n", ""},
		{"a.rs", "impl<T> A for B<T> {\n    pub fn f(&self«→, x: &'a u8») {\n    }\n}\n", "changed: a.rs:2: pub fn f(&self, x: &'a u8) (in B)"},
		{"a.rs", "pub enum E {\n    A,\n«    Big(u8),\n→»}\n", "removed: a.rs: Big(u8) (in E)"},
		{"a.h", "#define N «1→2»\nchar *f(int a«→, int b»);\nstruct s {\n  «int→long» x;\n};\n",
			"changed: a.h:1: #define N 2\nchanged: a.h:2: char *f(int a, int b)\nchanged: a.h:4: long x; (in s)"},
		{"a.txt", "func «A→B»()\n", ""},
	} {
		var before, after string
		for i, part := range strings.FieldsFunc("\x00"+c.text, func(r rune) bool { return r == '«' || r == '»' }) {
			old, now, isEdit := strings.Cut(part, "→")
			if i == 0 {
				old = old[1:]
			}
			if !isEdit {
				now = old
			}
			before += old
			after += now
		}
		for _, ending := range []string{"\n", "\r\n"} {
			if got := listChanges(c.file, strings.ReplaceAll(before, "\n", ending), strings.ReplaceAll(after, "\n", ending)); got != c.want {
				t.Errorf("%q with %q:\ngot  %q\nwant %q", c.text, ending, got, c.want)
			}
		}
	}
}

func FuzzChanges(f *testing.F) {
	f.Add("func A(a int) {\n}\ntype T struct {\n\tx int\n}\n", "class A:\n  def f(x): '''\nfrom a import (b,\n")
	f.Add("export type A =\n |", "import {\npub use a::{b\n#define x(")
	f.Fuzz(func(t *testing.T, before, after string) {
		for _, file := range []string{"a.go", "a.py", "a.ts", "a.rs", "a.c"} {
			for _, c := range Changes(file, before, after) {
				if !strings.Contains(before+after, c.Name) {
					t.Errorf("%s: no text has %q", file, c.Name)
				}
			}
		}
	})
}
