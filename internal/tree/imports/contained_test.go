package imports

import (
	"regexp"
	"strings"
	"testing"
)

// change marks an edit in a text as «before|after».
var change = regexp.MustCompile(`(?s)«(.*?)\|(.*?)»`)

func editOf(file, marked string) Edit {
	return Edit{file, Known(change.ReplaceAllString(marked, "$1")), Known(change.ReplaceAllString(marked, "$2"))}
}

var containedCases = []struct {
	lang              Language
	file              string
	contained, escape []string
}{
	{Go, "a.go", []string{
		"package p\nfunc f() int { return «1|2» }",
		"package p\n// «a|b»\nfunc f() {}\n«|\n\n»var x = 1",
		"package p\nvar f = func() int { return «1|2» }",
		"package p\nfunc f() { _ = `\nfunc «a|b»() {` }\nfunc (t T) g() { «|println('}')» }",
		"package p\nimport \"C\"\nfunc f() { C.a(«1|2») }",
	}, []string{
		"package p\nfunc f() «int|uint» { return 1 }",
		"«|//go:build windows\n\n»package p",
		"package p\n//go:embed «a|b»\nvar s string",
		"package p\n// int «a|b»();\nimport \"C\"",
		"package p\nimport \"C\"\nfunc f() { C.«a|b»() }",
		"package p\nfunc f() { «|if x {» }\nfunc g() {}",
		"package p\nfunc f() { «|x := » }",
		"package p\nfunc f() { «|}; func g() {» }",
		"package p\nvar x = T{«1|2»}",
		"package p\nimport \"«a|b»\"",
		"package p\nfunc f()« {}|»",
		"package p\nconst s = `\n// «a|b»\n`",
	}},
	{Java, "A.java", []string{
		"class A { int f() throws E { return «1|2»; } }",
		"class A { /** «a|b» */ A() { «|f('}', \"}\");» } static { «|f();» } }",
		"record A(int a) { A { «|f();» } enum E { X(1) { void f() { «|g();» } }; } }",
		"class A { Class<?> c = B.class; @B(c = C.class) void f() { s = \"\"\"\n\"«a|}»\n\"\"\"; } }",
	}, []string{
		"class A { «int|long» f() { return 1; } }",
		"class A { static final int N = «1|2»; }",
		"class A { record B(int b) { «public|private» void f() {} } }",
		"class A { @B(1) interface C { «int|long» f(); } }",
		"class A { enum E { «X|Y» } }",
		"module a { exports «a|b»; }",
		"class A { void f() { «|} void g() {» } }",
		"class A { void f() { «|{» } }",
		"class A { // «|\\u000a int a;»\n}",
	}},
	{TypeScript, "a.ts", []string{
		"export function f(): number { return «1|2» }",
		"/** @param {«a|b»} x */\nexport const x =«|\n» 1 // «a|b»",
		"export const f = async <T>(a: T): Promise<{ a: T }> => { «|await a» }",
		"export const f: Handler<A> = (c) => { return «1|'1'» }",
		"class A { m(a?: 1): a is B { «|x» }\n get g(): { a: 1 }[] { «|x» } }",
		"function f(): (a: A) => { b: B } { «|x» }",
		"function f<T>(): T extends A ? { a: 1 } : `b${T}` { «|x» }",
		"const f = (): (A | B) => { «|x» }",
		"class A { n: number; m = 1; constructor() { this.n = this.m = «1|2» } }",
		"function f(): void { «|/[}'/]/.test(`${'}'}`)» }",
		"function f(): number { return a! / «1|2» / (b) / 3 }",
		"export function f() { return (): number => { return «1|2» } }",
	}, []string{
		"export function f() { return «1|'1'» }",
		"export const f = () => { return «1|'1'» }",
		"function f(): { a: «1|2» } { return x }",
		"declare function f(): () => { a: «1|2» }",
		"interface I { f(): (a) => { a: «1|2» } }",
		"type T = A extends B ? (C) : { a: «1|2» }",
		"const x = c ? f(a) : b => { return «1|'1'» }",
		"function f() { switch (a) { case g(): x\n{ return «1|'1'» } } }",
		"class A { n; constructor() { this.n = «1|'1'» } }",
		"class A { #n\n constructor() { const v = «1|'1'»; this.#n = v } }",
		"/// <reference types=\"«a|b»\" />\nexport {}",
		"/** @jsxImportSource «a|b» */\nexport {}",
		"function f(): void { «|{» }",
		"function f(): void { «|'» }",
		"class A { f(): void {«|\nprivate g() {}» } }",
		"function f() { return« |\n»1 }",
		"function f(): void { «|import('lib')» }",
		"let a: string | null; a = ''; export const g = () => a; function f(): void { «|a = null» }",
		"const s = `// «a|b»`",
		"const s = `\nfunction f(): void { «a|b» }\nexport `",
		"const a = 1\nfunction f(): void { «|/*» }\nexport const b = 1 /**/",
		"let a: string | null; a = ''\nexport const g = () => a\nfunction f(): void { «|a = null» }",
		"const x = a +«| »+ b",
	}},
	{TypeScript, "a.tsx", []string{
		"function f(): E { return <a href='x' {...p}>it's // «a|b» {x && <B<T> c={1} />}</a> }",
		"const f: <T>(a: T) => T = <T,>(a: T): T => { «|x» }",
	}, []string{
		"const a = <a>// «a|b»\n</a>",
		"const a = <a>/* {«x|y»} */</a>",
	}},
	{TypeScript, "a.js", []string{"// «a|b»\nexport const x = 1"}, []string{
		"/** @type {«A|B»} */\nexport let x",
		"«/** @type {A} */|»export let x\n«|/** @type {A} */»export let y",
		"/** @returns {number} */\nfunction f() { this.a = «1|'1'» }",
	}},
	{TypeScript, "a.vue", nil, []string{"<script>// «a|b»\n</script>"}},
	{TypeScript, "package.json", []string{`{"name": "a", "version": "«1|2»"«|, "scripts": {}»}`}, []string{
		`{"type": "«module|commonjs»"}`, `{"version": "1"«|,»}`, `{"exports": {«"a": "x", "b": "y"|"b": "y", "a": "x"»}}`,
	}},
	{TypeScript, "tsconfig.json", []string{`{«|/* why */» "files": []«|,»}`}, []string{`{"files": [«|"a"»]}`}},
	{Python, "a.py", []string{
		"def f() -> int:\n    return «1|2»\n",
		"@cache\nasync def f(\n  a,\n) -> int:\n\tif a:\n\t\treturn «1|2»\n",
		"def f() -> int: return «1|2»",
		"def e(): pass\ndef f() -> str:\n  return «|r»'''\ndef g(): pass\n'''\ndef h(): pass",
		"'''«a|b»'''\nx = 1 # «a|b»\nclass A:\n  r'«a|b»'\n  y = 1«|  # type: ignore»",
		"class A:\n  def f(self) -> None:\n    self.a.b = self.c[0] = g(k=self.d, n=«1|2»)\n    x = self.e == 1",
		"class A:\n  n: int\n  def f(self) -> None:\n    self.n = «1|2»",
		"class A:\n  def __init__(self):\n    self.n: int = «1|2»\n  def f(self) -> None:\n    self.n += «1|2»",
		"def f() -> Iterator[int]:\n  yield «1|2»",
	}, []string{
		"def f():\n    return «1|'1'»\n",
		"class A:\n  def f(self) -> None:\n    v = «1|'1'»\n    self.n = v",
		"class A:\n  def f(me) -> None:\n    a, (me.n, b) = «x|y»",
		"class A:\n  def f(self) -> None:\n    for self.n in «x|y»: pass",
		"class A:\n  def f(self) -> None:\n    with «x|y» as self.n: pass",
		"class A:\n  def f(self) -> None:\n    if x: A.n = «1|'1'»",
		"class A:\n  def f(self) -> None:\n    self.n: «int|str» = x",
		"class A:\n  def f(self) -> None:\n    self.n: Final = «1|2»",
		"class A:\n  def f(self) -> None:\n    self.n = x  # type: «int|str»",
		"def f() -> None:\n  global x\n  x = «1|'1'»",
		"async def f() -> A:\n  x()«|\n  yield»",
		"class P(Protocol):\n  def f(self) -> int:\n    «...|return 1»",
		"x = []  # type: «A|B»",
		"def f() -> None:\n  x()\n«  |»y = 1",
		"def f() -> None:\n  x(«)|»\ndef g(): pass",
		"def f() -> None:\n  x()\n«  |    »y()",
		"def f() -> None:«\n  x()|»\ny = 1",
		"x = '# «a|b»'",
		"x = '''\ndef f() -> int: «a|b»\ndef '''",
		"class A:\n  x = 1\n«  |»y = 1",
	}},
	{Python, "pyproject.toml", []string{"[project]\nname = 'a'\n«|[tool.ruff.lint]\nselect = []»"}, []string{"[project]\nrequires-python = '>=3.«9|12»'"}},
	{C, "a.c", []string{
		"int f(void) { return «1|2»; }",
		"struct p *f(void) { «|g('}', \"{\");» }",
		"#define A 1 /* «a|b» */\n// «a|b»\nint x;",
	}, []string{
		"struct s { int «a|b»; };",
		"struct ALIGN(8) { int «a|b»; } s;",
		"int a[] = (int[]){ «1|1, 2» };",
		"int f(void) {\n#define A «1|2»\n}",
		"#define F«| »(x) x",
		"// a«|\\»\nint x;",
		"int f(void) { «|{» }",
	}},
	{C, "a.cpp", []string{
		"namespace n { int A::f() const { return «1'000|2»; } }",
		"extern \"C\" { void f() { «|g(R\"x(})\")x\");» } }",
	}, []string{
		"template <class T> int f(T t) { return «1|t.n»; }",
		"constexpr int f() { return «1|2»; }",
		"auto f() { return «1|1.0»; }",
		"int f(auto t) { return «1|t.n»; }",
	}},
	{C, "a.h", []string{"/* «a|b» */ int f(void);"}, []string{"static inline int f(void) { return «1|2»; }", "int f(void) { return «1|2»; }"}},
	{Rust, "a.rs", []string{
		"pub fn f<'a>(x: &'a str) -> char { «'a'|'}'» }",
		"/// «a|b»\n/* /* } */ «a|b» */ struct S;",
		"#[cfg(test)] mod t { impl<const N: usize> S<N> { #[inline] fn f(&self) { «|g(r#\"}\"\"#)» } } }",
		"trait T { fn a(); fn f() -> [u8; 2] { «a|b» } }",
		"fn f() -> ! { «a|b»() }",
	}, []string{
		"const fn f() -> usize { «1|2» }",
		"fn f() -> impl Sized { «1|Rc::new(1)» }",
		"fn f() -> (u8, impl Sized) { «a|b» }",
		"pub async fn f() { «|let _r = Rc::new(1);» g().await }",
		"fn f() { «|impl T for S {}» }",
		"#[make_type] fn f() { «1|2» }",
		"macro_rules! m { () => { fn f() { «1|2» } } }",
		"m! { fn f() { «1|2» } }",
		"const N: usize = { «1|2» };",
		"struct S { f: fn(), «a|b»: u8 }",
		"fn f() -> A<{ «1|2» }> { a }",
		"struct S<const N: usize> where fn(): Sized { «a|b»: u8 }",
		"use proc_macro::TokenStream; fn f() -> String { «a|b» }",
		"fn f() { «|{» }",
	}},
	{Rust, "build.rs", nil, []string{"fn main() { «a|b»() }"}},
	{All, "a.lua", []string{"x = 1«\n|\r\n»"}, []string{"-- «a|b»"}},
	{None, "a.py", []string{"«a|b» = 1"}, nil},
}

func TestContained(t *testing.T) {
	for _, c := range containedCases {
		for want, texts := range map[bool][]string{true: c.contained, false: c.escape} {
			for _, text := range texts {
				edit := editOf(c.file, text)
				undone := Edit{c.file, edit.After, edit.Before}
				resaved := Edit{c.file, edit.Before, Known("\ufeff" + strings.ReplaceAll(unixLines(edit.After.content), "\n", "\r\n"))}
				for _, e := range []Edit{edit, undone, resaved} {
					if Contained(c.lang, e) != want {
						t.Errorf("%s: want %v for\n%s", c.file, want, text)
						break
					}
				}
			}
		}
	}
}

func TestNothingUnknownIsContained(t *testing.T) {
	for _, before := range []Text{Unknown(), Absent()} {
		if Contained(Python, Edit{"a.py", before, Known("")}) || Contained(Python, Edit{"a.py", Known(""), before}) {
			t.Errorf("%+v is taken for an empty file", before)
		}
	}
}

// A file may be saved at any point of being typed.
func TestEveryFragmentIsRead(t *testing.T) {
	for _, c := range containedCases {
		rules := languages[c.lang]
		if rules == nil || !rules.isSource(c.file) {
			continue
		}
		for _, marked := range append(c.contained, c.escape...) {
			text := editOf(c.file, marked).After.content
			for i := range len(text) {
				for _, fragment := range []string{text[:i], text[i:], text[:i] + text[i+1:]} {
					rules.contained(c.file, fragment, text)
					if len(rules.parse(c.file, fragment).declarations) == 0 {
						t.Fatalf("%s: nothing would tell importers of a change to %q", c.file, fragment)
					}
				}
			}
		}
	}
}

func TestIsInput(t *testing.T) {
	for lang, names := range map[Language]string{
		Go:         "a/go.mod go.work go.sum a.h",
		TypeScript: "tsconfig.build.json package.json a/data.JSON",
		Python:     "pyproject.toml ty.toml",
		C:          "build/compile_commands.json .clangd a.inl",
		Rust:       "Cargo.toml Cargo.lock",
	} {
		for name := range strings.FieldsSeq(names) {
			if !IsInput(lang, name) || IsInput(None, name) {
				t.Errorf("%s should be an input of %s, and not of a linter", name, lang)
			}
		}
		if IsInput(lang, "README.md") {
			t.Errorf("README.md is an input of %s", lang)
		}
	}
}
