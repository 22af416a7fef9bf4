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
	{File: "a.rs", Contained: []string{
		"pub fn f<'a>(x: &'a str) -> char { «'a'|'}'» }",
		"/// «a|b»\n/* /* } */ «a|b» */ struct S;",
		"#[cfg(test)] mod t { impl<const N: usize> S<N> { #[inline] fn f(&self) { «|g(r#\"}\"\"#)» } } }",
		"trait T { fn a(); fn f() -> [u8; 2] { «a|b» } }",
		"fn f() -> ! { «a|b»() }",
	}, Spreading: []string{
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
	{File: "build.rs", Spreading: []string{"fn main() { «a|b»() }"}},
	{File: "cargo.toml", Contained: []string{"[package]\nname = 'a'\n«|description = 'b'»"}, Spreading: []string{"[dependencies]\n«a|b» = '1'"}},
}

var sample = importstest.Sample{
	Rules:    Rules,
	File:     "a.rs",
	Function: "/// Adds.\npub fn f%[1]d(list: &[i32], limit: i32) -> i32 {\n    let mut total = 0;\n    for n in list {\n        if *n < limit {\n            total += n;\n        }\n    }\n    total + %[1]d\n}\n",
}

func BenchmarkContained(b *testing.B) { sample.BenchmarkContained(b) }
