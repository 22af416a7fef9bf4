package source

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/imports/importstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestReach(t *testing.T) { importstest.Reach(t, Rules) }

func TestContained(t *testing.T) { importstest.Contained(t, imports.LanguageOf(Rules), edits) }

func TestEveryFragmentIsRead(t *testing.T) { importstest.Fragments(t, Rules, edits) }

func FuzzSource(f *testing.F) { importstest.Fuzz(f, Rules, edits) }

var edits = []importstest.Edits{
	{File: "a.ts", Contained: []string{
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
	}, Spreading: []string{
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
	{File: "a.tsx", Contained: []string{
		"function f(): E { return <a href='x' {...p}>it's // «a|b» {x && <B<T> c={1} />}</a> }",
		"const f: <T>(a: T) => T = <T,>(a: T): T => { «|x» }",
	}, Spreading: []string{
		"const a = <a>// «a|b»\n</a>",
		"const a = <a>/* {«x|y»} */</a>",
	}},
	{File: "a.js", Contained: []string{"// «a|b»\nexport const x = 1"}, Spreading: []string{
		"/** @type {«A|B»} */\nexport let x",
		"«/** @type {A} */|»export let x\n«|/** @type {A} */»export let y",
		"/** @returns {number} */\nfunction f() { this.a = «1|'1'» }",
	}},
	{File: "a.vue", Spreading: []string{"<script>// «a|b»\n</script>"}},
	{File: "package.json", Contained: []string{`{"name": "a", "version": "«1|2»"«|, "scripts": {}»}`}, Spreading: []string{
		`{"type": "«module|commonjs»"}`, `{"version": "1"«|,»}`, `{"exports": {«"a": "x", "b": "y"|"b": "y", "a": "x"»}}`,
	}},
	{File: "tsconfig.json", Contained: []string{`{«|/* why */» "files": []«|,»}`}, Spreading: []string{`{"files": [«|"a"»]}`}},
}

var sample = importstest.Sample{
	Rules:    Rules,
	File:     "a.ts",
	Function: "/** Adds. */\nexport function f%[1]d(list: number[], limit: number): number {\n  let total = 0\n  for (const n of list) {\n    if (n < limit) {\n      total += n\n    }\n  }\n  return total + %[1]d\n}\n",
	Import:   "import { f%[2]d } from '../p%[1]d/f0'\nexport const use%[3]d = 1\n",
	Project:  "-- tsconfig.json --\n{}\n",
}

func BenchmarkContained(b *testing.B) { sample.BenchmarkContained(b) }

func BenchmarkReach(b *testing.B) { sample.BenchmarkReach(b) }
