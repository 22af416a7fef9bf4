package messages

import (
	"strings"
	"testing"
)

func TestResultString(t *testing.T) {
	for want, result := range map[string]Result{
		"no results": {Action: Definition},
		"(offset 9 is past the end: there are 2)": {Offset: 9, Total: 2},
		"a.go:3-4\nx\ny":                           {Source: &Source{"a.go", 3, 4, "x\ny"}, Total: 2},
		"no diagnostics":                           {Action: Diagnostics, Freshness: FreshnessPull},
		"(showing 0 of 2)":                         {Action: Diagnostics, Truncated: true, Total: 2},
		"text\n(truncated)":                        {Hover: "text", Truncated: true},
		`"a\nb":3:2: [f] g()`:                      {Locations: []Location{{Path: "a\nb", Range: start, Text: "\tg()", Name: "f"}}},
		"T:\n 3 method M":                          {Symbols: []Symbol{{Name: "M", Kind: "method", Container: "T", Range: start}}},
		"go: ready (1 start); last error: crashed": {Servers: []ServerStatus{{"go", StateReady, 1, "crashed"}}},

		"not fully checked: these imports cannot be resolved, so their uses are unchecked: a, b\nno diagnostics": {Action: Diagnostics, Freshness: FreshnessPull, Unresolved: []string{"a", "b"}},

		"(2 omitted: outside the workspace or protected)": {Omitted: 2},
		problemText: {Diagnostics: []Diagnostic{problem}, Freshness: FreshnessPushUnversioned},

		"no results\nchanged on disk since last seen: a, b\nstale: a file changed during the call; ask again\nnote: n": {Stale: true, Drifted: []string{"a", "b"}, Note: "n"},
	} {
		if got := result.String(); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestLocationsSayNothingTwice(t *testing.T) {
	at := func(path string, line int, name, text string) Location {
		return Location{Path: path, Range: Range{Line: line, Column: 2}, Name: name, Text: text}
	}
	r := Result{
		Locations: []Location{
			at("a.go", 1, "F", "\tg(g())"), at("a.go", 1, "F", "\tg(g())"), at("a.go", 2, "F", "g()"), at("a.go", 3, "F", "g()"), at("a.go", 7, "H", "g()"),
			at("b.go", 4, "", "g"), at("/lib/x/c.go", 1, "", "c"), at("/lib/x/d.go", 1, "", "d"),
		},
		Total: 12, NextOffset: 8, Truncated: true, Files: []FileCount{{"a.go", 5}, {"b.go", 1}, {"/lib/x/c.go", 1}, {"/lib/x/d.go", 3}, {"/lib/y/e.go", 2}},
	}
	const want = `a.go
 1: [F] g(g())
 2,3: g()
 7: [H] g()
b.go:4:2: g
/lib/x/c.go:1:2: c
…/d.go:1:2: d
(showing 8 of 12; next page: offset=8)
the rest: /lib/x/d.go 2, /lib/y/e.go 2`
	if got := r.String(); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestOutlineText(t *testing.T) {
	symbol := func(kind, container, name string, first, last int, signature string) Symbol {
		return Symbol{Name: name, Kind: kind, Container: container, Range: Range{Line: first}, FirstLine: first, LastLine: last, Signature: signature}
	}
	r := Result{Symbols: []Symbol{
		symbol("constant", "", "X", 1, 1, "X = 1"),
		symbol("class", "", "C", 2, 9, "class C(B)"),
		symbol("field", "C", "a", 3, 3, "a: int"),
		symbol("field", "C", "b", 4, 4, "b: int"),
		symbol("method", "C", "m", 5, 9, "async def m(self, a: dict[str, int], b: int = 1, *c: str) -> None"),
		symbol("method", "", "(*T).M", 10, 12, "func (t *T) M(a int) error"),
		symbol("method", "", "(*T).N", 13, 13, "func (t *T) N()"),
		symbol("function", "", "f", 14, 14, "func f()"),
	}}
	const rest = "\n(*T):\n 10-12 M(a int) error\n 13 N()\n14 func f()"
	if got, want := r.String(), "1 X = 1\n2-9 class C(B)\n 3 a: int\n 4 b: int\n 5-9 async m(a: dict[str, int], b: int = 1, *c: str) -> None"+rest; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	for len(r.Symbols) <= longOutline {
		r.Symbols = append(r.Symbols, r.Symbols[len(r.Symbols)-1])
	}
	if got, want := r.String(), "1 X\n2-9 class C(B)\n 3-4 a, b\n 5-9 async m(a, b, *c)"+rest; !strings.HasPrefix(got, want) {
		t.Errorf("got:\n%s\nwant it to start:\n%s", got, want)
	}
}
