package source

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file decides whether an edit stays inside comments and the bodies of plain functions. Callers depend on the
// body of a const fn for its value, and on that of an async fn or one that returns impl Trait for whether its result
// is Send. A macro can make anything of a body.

func contained(file, before, after string) bool {
	return imports.SameSurface(file, before, after, surface)
}

func surface(file, text string) (imports.Digest, bool) {
	l := lex(text)
	defer l.Release()
	if l.IsBroken {
		return 0, false
	}
	if !runsInBuild(file, text) {
		hideBodies(l, 0, len(l.Tokens))
	}
	return l.Surface(0, len(l.Tokens)), true
}

// runsInBuild is true of a build script, and of what looks like a procedural macro.
func runsInBuild(file, text string) bool {
	signs := []string{"proc_macro", "TokenStream", "syn::", "quote!"}
	return path.Base(file) == "build.rs" || slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(text, sign) })
}

// inertAttributes are not macros.
var inertAttributes = lexer.Set{
	"inline", "cold", "test", "cfg", "allow", "warn", "deny", "forbid", "expect", "must_use", "doc", "deprecated",
	"track_caller", "no_mangle", "ignore", "should_panic", "rustfmt",
}

// An item is what has been read of one, up to its block.
type item struct {
	// keyword is fn, impl, mod or trait, or "" before one of them has come.
	keyword string
	// showsBody is set if code outside its block may depend on what is in it.
	showsBody bool
}

// hideBodies hides the bodies of the plain functions among some items.
func hideBodies(l *lexer.Lexer, from, to int) {
	var current item
	for i := from; i < to; i = l.Next(i) {
		text := l.At(i)
		switch {
		case text == ";":
			current = item{}
		case text != "{":
			current.read(l, i)
		case !current.hasBracesInHeader(l, i):
			current.hideBlock(l, i)
			current = item{}
		}
	}
}

// read takes in one token of an item's header.
func (it *item) read(l *lexer.Lexer, i int) {
	showsBody := false
	text := l.At(i)
	switch text {
	case "fn", "impl", "mod", "trait":
		showsBody = it.keyword == "fn" && text == "impl"
		it.keyword = cmp.Or(it.keyword, text)
	case "const", "async", "static", "=":
		showsBody = it.keyword == ""
	case "!":
		showsBody = it.keyword == "" && l.At(i-1) != "#"
	case "[":
		showsBody = l.At(i-1) == "#" && !inertAttributes.Has(l.At(i+1))
	case "(":
		isInType := it.keyword == "fn" && l.IsAny(i-1, "->", "<", ",", "&")
		showsBody = isInType && l.Has(i, l.Next(i), "impl")
	}
	it.showsBody = it.showsBody || showsBody
}

// hasBracesInHeader is true of a constant among generic arguments, and of a macro's input.
func (it *item) hasBracesInHeader(l *lexer.Lexer, brace int) bool {
	switch l.At(brace - 1) {
	case "<":
		return true
	case ",":
		return it.keyword != "" && l.IsAny(l.Next(brace), ">", ",")
	case "!":
		return it.keyword != "fn"
	}
	return false
}

func (it *item) hideBlock(l *lexer.Lexer, brace int) {
	switch {
	case it.showsBody || it.keyword == "":
	case it.keyword == "fn":
		l.Tokens[brace].IsHidden = !declaresForCrate(l, brace, l.Match(brace))
	default:
		hideBodies(l, brace+1, l.Match(brace))
	}
}

// declaresForCrate reports whether a body may declare something that the rest of its crate sees.
func declaresForCrate(l *lexer.Lexer, from, to int) bool {
	for i := from; i < to; i++ {
		switch l.At(i) {
		case "impl", "macro_export", "mod", "include", "no_mangle":
			return true
		}
	}
	return false
}
