package outline

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/position"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var kinds = map[string]lsp.SymbolKind{"namespace": 3, "class": 5, "method": 6, "field": 8, "interface": 11, "function": 12, "variable": 13}

// parse stands in for a server. In marked, «kind name|…» encloses a declaration,
// whose name is the first occurrence of the name's last word.
func parse(marked string) (text string, symbols []lsp.Symbol) {
	var bounds []span
	var open []int
	for marked != "" {
		if rest, ok := strings.CutPrefix(marked, "«"); ok {
			var header string
			header, marked, _ = strings.Cut(rest, "|")
			kind, name, _ := strings.Cut(header, " ")
			s := lsp.Symbol{Name: name, Kind: kinds[kind]}
			if len(open) > 0 {
				s.Container = symbols[open[len(open)-1]].Name
			}
			open, symbols, bounds = append(open, len(symbols)), append(symbols, s), append(bounds, span{start: len(text)})
		} else if rest, ok := strings.CutPrefix(marked, "»"); ok {
			bounds[open[len(open)-1]].end = len(text)
			open, marked = open[:len(open)-1], rest
		} else {
			text, marked = text+marked[:1], marked[1:]
		}
	}
	m := position.NewMapper(text)
	for i, b := range bounds {
		symbols[i].Range = lsp.Range{Start: m.Position(b.start), End: m.Position(b.end)}
		symbols[i].Selection = symbols[i].Range
	}
	return text, symbols
}

func build(marked string) (*Outline, string) {
	text, symbols := parse(marked)
	return Build(text, symbols), text
}

func TestBodies(t *testing.T) {
	for _, c := range []struct{ name, marked, body string }{
		{"Go", "«function F|func F(a int) int { return a }»", " return a "},
		{"Go method", "«method (*T).M|func (t *T) M() {\n}»", "\n"},
		{"Go struct result", "«function F|func F() struct{ X int } { panic(0) }»", " panic(0) "},
		{"Go interface parameter", "«function F|func F[T interface{ M() }](x interface{}) { g() }»", " g() "},
		{"Go assembly", "«function F|func F(a int) int»", ""},
		{"Go type", "«class T|type T struct { X int }»", ""},
		{"C", "«function f|static int f(void) { return 1; }»", " return 1; "},
		{"C prototype", "«function f|int f(struct s x);»", ""},
		{"C++ default argument", "«function f|int f(S s = {1}) const { return 1; }»", " return 1; "},
		{"C++ initializers", "«method S|S() : a(1), b(2) { go(); }»", " go(); "},
		{"C++ braced initializers", "«method S|S() : a{1}, b{2} { go(); }»", " go(); "},
		{"C++ constexpr", "«function f|constexpr int f() { return 1; }»", " return 1; "},
		{"Python", "«function f|def f(a: int = {1: 2}[1]) -> int:\n    return a»\n\nx = 1\n", "\n    return a\n\n"},
		{"Python async", "«function f|async def f(): pass»", " pass"},
		{"Python class", "«class C|class C:\n    pass»", ""},
		{"Python variable", "«variable d|d = {1: 2}»", ""},
		{"TypeScript", "«function f|function f({ a }: P): { b: number } { return g(); }»", " return g(); "},
		{"TypeScript generic result", "«function f|function f(): Promise<{ b: 1 } | { c: 2 }> { g(); }»", " g(); "},
		{"TypeScript second type argument", "«function f|function f(): Map<string, { b: 1 }> { g(); }»", " g(); "},
		{"TypeScript function result", "«function f|function f(): () => { b: 1 } { g(); }»", " g(); "},
		{"TypeScript overload", "«function f|function f(): { b: 1 };»", ""},
		{"TypeScript arrow", "const «variable f|f = (a: number): number => { return a; }»;", " return a; "},
		{"TypeScript function type", "«variable F|type F = () => { b: number };»", ""},
		{"TypeScript object", "const «variable o|o = { a: 1 }»;", ""},
		{"Rust", "«function f|#[inline]\npub fn f<T>(a: [u8; 2]) -> T where T: Default { T::default() }»", " T::default() "},
		{"Rust where clause", "«function f|fn f<T>()\nwhere\n    T: Copy,\n{ g() }»", " g() "},
		{"Rust trait method", "«method f|fn f(&self) -> u8;»", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			o, text := build(c.marked)
			if body := o.decls[0].body; text[body.start:body.end] != c.body {
				t.Errorf("the body is %q, want %q", text[body.start:body.end], c.body)
			}
		})
	}
}

const (
	goSource = "package p\n\nimport \"io\"\n\n«class T|type T struct {\n\t«field X|X int»\n}»\n\n// M reads.\n" +
		"«method (T).M|func (T) M(r io.Reader) {\n\t«variable local|local := 1»\n\tuse(local)\n}»\n\n«function G|func G(a int) {\n\tuse(a)\n}»\n"
	pythonSource = "from m import kept, lost\n\n«class C|class C:\n    «method m|def m(self):\n        return 1»»\n\n" +
		"@cached\n«function g|def g(a):\n    use(a)\n    return 2»\n\n«variable LIMIT|LIMIT» = 3\n"
	cSource = "#define SIZE 4\n«function f|int f(int a);»\n«function f|int f(char *s);»\n"
)

// edits replace the first occurrence of some text. names are those whose users may
// be broken.
var edits = []struct {
	name, source, old, now string
	follows, changed       bool
	names                  []string
}{
	{name: "body", source: goSource, old: "use(a)", now: "if a > 0 {\n\t\tuse(a)\n\t}", follows: true},
	{name: "local", source: goSource, old: ":= 1", now: ":= 2.5", follows: true},
	{name: "comment", source: goSource, old: "M reads", now: "M scans"},
	{name: "spacing", source: goSource, old: "(a int)", now: "(a  int)"},
	{name: "parameter", source: goSource, old: "a int", now: "a, b int", changed: true, names: []string{"G"}},
	{name: "rename", source: goSource, old: "G|func G", now: "H|func H", changed: true, names: []string{"G"}},
	{name: "method", source: goSource, old: "r io.Reader", now: "", changed: true, names: []string{"M", "T"}},
	{name: "field type", source: goSource, old: "X int", now: "X uint", changed: true, names: []string{"X", "T"}},
	{name: "new field", source: goSource, old: "X int»", now: "X int»\n\t«field Y|Y int»", changed: true, names: []string{"T"}},
	{name: "function split", source: goSource, old: "use(a)\n", now: "use(a)\n}»\n«function H|func H() {\n", changed: true},
	{name: "Python body", source: pythonSource, old: "return 2", now: "use(a)\n    return 4", follows: true},
	{name: "Python last method", source: pythonSource, old: "return 1", now: "return 1 + 1", follows: true},
	{name: "Python dedent", source: pythonSource, old: "use(a)\n    return 2»", now: "use(a)»\n«variable y|y» = 2", changed: true},
	{name: "Python method", source: pythonSource, old: "m(self)", now: "m(self, a)", changed: true, names: []string{"m", "C"}},
	{name: "in a namespace", source: "«namespace n|namespace n {\n«function f|int f(int a);»\n}»\n", old: "int a", now: "long a", changed: true, names: []string{"f"}},
	{name: "decorator", source: pythonSource, old: "@cached", now: "@property", changed: true, names: []string{"g"}},
	{name: "value", source: pythonSource, old: "= 3", now: `= "3"`, changed: true, names: []string{"LIMIT"}},
	{name: "re-export", source: pythonSource, old: ", lost", now: "", changed: true, names: []string{"lost"}},
	{name: "macro", source: cSource, old: "SIZE 4", now: "SIZE 8", changed: true, names: []string{"SIZE"}},
	{name: "overload", source: cSource, old: "char *s", now: "long n", changed: true, names: []string{"f", "f"}},
}

func TestCompareAndFollow(t *testing.T) {
	for _, e := range edits {
		t.Run(e.name, func(t *testing.T) {
			before, text := build(e.source)
			after, edited := build(strings.Replace(e.source, e.old, e.now, 1))
			offsets, changed := Compare(before, text, after, edited)
			var names []string
			for _, at := range offsets {
				names = append(names, strings.FieldsFunc(text[at:], func(r rune) bool { return !position.IsWord(r) })[0])
			}
			if changed != e.changed || !slices.Equal(names, e.names) {
				t.Errorf("Compare gave %q, %t; want %q, %t", names, changed, e.names, e.changed)
			}
			followed, follows := before.Follow(text, edited)
			if follows != e.follows {
				t.Fatalf("Follow gave %t", follows)
			}
			if follows && !reflect.DeepEqual(followed, after) {
				t.Errorf("Follow gave %+v, but Build %+v", followed, after)
			}
		})
	}
}

// The protocol lets a flat list give ranges that cover only the names.
func TestSignatureBelowABareNameIsItsOwn(t *testing.T) {
	flat := func(marked string) (*Outline, string) {
		text, symbols := parse(marked)
		for i := range symbols {
			symbols[i].URI = "file:///a.go"
		}
		return Build(text, symbols), text
	}
	const marked = "func «function F|F»(\n\ta int,\n) {\n}\nfunc «function G|G»() {}\n\nexport old\n"
	old, oldText := flat(marked)
	for _, c := range []struct{ from, to, want string }{
		{"a int,\n", "a int,\n\tb int,\n", "F"}, {"() {}", "(b int) {}", "G"}, {"export old", "export new", "old"},
	} {
		now, nowText := flat(strings.Replace(marked, c.from, c.to, 1))
		if names, _ := Compare(old, oldText, now, nowText); !slices.Equal(names, []int{strings.Index(oldText, c.want)}) {
			t.Errorf("with %q, the changed names are at %v, want only %s", c.to, names, c.want)
		}
	}
}

func TestFollowRefusesWhatSwallowsTheRest(t *testing.T) {
	for source, openers := range map[string][]string{goSource: {"/*", "`", "{", "}"}, pythonSource: {`"""`, "'''"}} {
		o, text := build(source)
		for _, opener := range openers {
			if _, ok := o.Follow(text, strings.Replace(text, "use(a)", "use("+opener+"a)", 1)); ok {
				t.Errorf("an unmatched %s passed for an edit in a body", opener)
			}
		}
	}
}
