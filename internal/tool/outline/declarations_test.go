package outline_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/outline"
)

var kindNumbers = map[string]lsp.SymbolKind{"namespace": 3, "class": 5, "method": 6, "property": 7, "field": 8, "function": 12, "variable": 13}

// serve stands in for a server. In marked, «kind name|…» encloses a symbol. Its
// container is the symbol around it, unless it is written «kind name@container|…».
func serve(marked string) (text string, symbols []lsp.Symbol) {
	var bounds [][2]int
	var open []int
	for marked != "" {
		if rest, ok := strings.CutPrefix(marked, "«"); ok {
			var header string
			var s lsp.Symbol
			header, marked, _ = strings.Cut(rest, "|")
			kind, name, _ := strings.Cut(header, " ")
			s.Kind = kindNumbers[kind]
			if s.Name, s.Container, _ = strings.Cut(name, "@"); s.Container == "" && len(open) > 0 {
				s.Container = symbols[open[len(open)-1]].Name
			}
			open, symbols, bounds = append(open, len(symbols)), append(symbols, s), append(bounds, [2]int{len(text)})
		} else if rest, ok := strings.CutPrefix(marked, "»"); ok {
			bounds[open[len(open)-1]][1] = len(text)
			open, marked = open[:len(open)-1], rest
		} else {
			text, marked = text+marked[:1], marked[1:]
		}
	}
	m := position.NewMapper(text)
	for i, b := range bounds {
		symbols[i].Range = lsp.Range{Start: m.Position(b[0]), End: m.Position(b[1])}
		symbols[i].Selection = symbols[i].Range
	}
	return text, symbols
}

func read(file, marked string) *outline.File {
	text, symbols := serve(marked)
	return outline.Read(file, text, symbols)
}

// samples have, for each declaration, its names, lines, extent and signature.
var samples = []struct {
	file, marked string
	want         []string
}{
	{"a.go", "// T is.\ntype «class T|T struct {\n\t«field F|F func(a int)» // why\n}»\n\n/* M\n does. */\n" +
		"«method (*T).M|func (t *T) M(\n\ta int, // first\n\tc chan<- int,\n) interface{} {\n\t«variable l|l := 1»\n}»\nconst (\n\t«variable A|A = \"{\"»\n)\n",
		[]string{"T 2-4 1-4 type T struct", "T.F 3-3 3-3 F func(a int)", "T.M 8-13 6-13 func (t *T) M(a int, c chan<- int) interface{}", `A 15-15 15-15 A = "{"`}},
	{"a.py", "«variable X|X» = [\n    1,  # ]\n]\n«class C|class C(B):\n    @property\n    def p(self):\n        return 1\n\n" +
		"    «method p|@p.setter\n    def p(«variable self|self», v: dict = {1: 2}) -> None:\n        self.«variable q@C|q» = v\n        «function inner|def inner(): pass»»»\n",
		[]string{"X 1-3 1-3 X = [1]", "C 4-12 4-12 class C(B)", "C.p 5-7 5-12 def p(self)", "C.p 9-12 5-12 def p(self, v: dict = {1: 2}) -> None", "minor C.q 11-11 11-11 q = v"}},
	{"a.ts", "/**\n * Doc.\n */\nexport const «variable f|f = async <T extends { a: 1 }>(x: T): Promise<void> => { const «variable l|l = 1» }»;\n" +
		"const «variable o|o = { «property k|k: 1», «method m|m() {}» }»;\n«variable G|type G = (a: 1) => string»;\n" +
		"«class C|class C {\n  «method constructor|constructor(«property p@C|private p: number») {}»\n  «property v|get v(): { a: 1 } { return { «property a|a: 1» } }»\n}»\n" +
		"«function describe() callback|() => { «variable n|n» }»\n",
		[]string{
			"f 4-4 1-4 export const f = async <T extends { a: 1 }>(x: T): Promise<void> =>", "o 5-5 5-5 const o", "minor o.k 5-5 5-5 k: 1", "o.m 5-5 5-5 m()",
			"G 6-6 6-6 type G = (a: 1) => string", "C 7-10 7-10 class C", "C.constructor 8-8 8-8 constructor(private p: number)", "C.p 8-8 8-8 private p: number",
			"C.v 9-9 9-9 get v(): { a: 1 }", " 11-11 11-11 () =>",
		}},
	{"a.rs", "«class impl Show for C|impl<'a> Show for C<'a> {\n    «method show|/// Shows.\n    #[inline]\n    pub fn show(&'a self, b: &'a u8) -> u8 { 1 }»\n}»\n",
		[]string{" 1-5 1-5 impl<'a> Show for C<'a>", "C.show 2-4 2-4 pub fn show(&'a self, b: &'a u8) -> u8"}},
	{"a.cpp", "int x; /* not f's */\n«function f|static int\nf(void)\n{ return '{'; }»\n«namespace n|namespace n {\n// Doc.\ntemplate <class X>\n«function g|void g(X)»;\n}»\n",
		[]string{"f 2-4 2-4 static int f(void)", "n 5-9 5-9 namespace n", "n.g 8-8 6-8 void g(X)"}},
}

func TestDeclarations(t *testing.T) {
	for _, c := range samples {
		for _, ending := range []string{"\n", "\r\n"} {
			f := read(c.file, strings.ReplaceAll(c.marked, "\n", ending))
			var got []string
			for _, d := range f.Declarations {
				first, last := f.Extent(d)
				got = append(got, fmt.Sprintf("%s%s %d-%d %d-%d %s", map[bool]string{true: "minor "}[d.Minor], strings.Join(d.Names, "."), d.FirstLine, d.LastLine, first, last, d.Signature))
			}
			if !slices.Equal(got, c.want) {
				t.Errorf("%s with %q:\n%s\nwant:\n%s", c.file, ending, strings.Join(got, "\n"), strings.Join(c.want, "\n"))
			}
		}
	}
}

func TestAbridge(t *testing.T) {
	const method, arrow = "func (t *T) M(first, second int) map[string]int", "const f = <T extends Long>(a: Array<T>, g: () => void): void =>"
	for _, c := range []struct {
		signature, name string
		limit           int
		want            string
	}{
		{method, "(*T).M", 40, method},
		{method, "(*T).M", 30, "func (t *T) M(…) map[string]int"},
		{arrow, "f", 50, "const f = <…>(a: Array<T>, g: () => void): void =>"},
		{arrow, "f", 30, "const f = <…>(…): void =>"},
	} {
		if got := outline.Abridge(c.signature, c.name, c.limit); got != c.want {
			t.Errorf("within %d: got %q, want %q", c.limit, got, c.want)
		}
	}
}

func TestLongSignature(t *testing.T) {
	for _, c := range [][3]string{
		{"a.py", "    def f(\n        a: int,  # b\n    ) -> int: ...\nx = 1", "def f(a: int) -> int"},
		{"a.go", "func f(\n\ta int,\n) error {\n}", "func f(a int) error"},
		{"a.c", "int f(int a,\n      int b);\nint g(void) {}", "int f(int a, int b)"},
		{"a.go", "func f(a int) {", ""},
		{"a.py", "f = g(\n1)", ""},
	} {
		if got := outline.LongSignature(c[0], c[1], position.FindWord(c[1], "f")); got != c[2] {
			t.Errorf("%q gave %q, want %q", c[1], got, c[2])
		}
	}
}

func TestUsesAreInCode(t *testing.T) {
	for file, text := range map[string]string{
		"a.go": "// f\n/* f */ \"f\\\"f\" `\nf` ff f()",
		"a.py": "# f\n'''\nf''' 'f' a // f()",
		"a.rs": "\"f\" &'a f() &'a",
		"a.ts": "<p>it's</p>\n'f' f()",
	} {
		if got, want := outline.Uses(file, text, "f", 8), []int{strings.Index(text, "f()")}; !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", file, got, want)
		}
	}
}

// A server may say anything about any text.
func TestAnyTextAndSymbolsGiveLinesInOrder(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"f", "def ", "def f(", "(", ")", "{", "}", "<", ">", "=>", "\n", "\r", " ", "\t", "'", `"`, "\\", "`", `"""`, "/*", "*/", "//", "#", "@", "#[", ":", "😀"}
	noise := func(n int) (s string) {
		for range r.IntN(n) {
			s += pieces[r.IntN(len(pieces))]
		}
		return s
	}
	at := func() lsp.Position { return lsp.Position{Line: r.Uint32N(14), Character: r.Uint32N(20)} }
	for range 5000 {
		c := samples[r.IntN(len(samples))]
		text, symbols := serve(c.marked)
		cut := r.IntN(len(text))
		text = strings.ToValidUTF8(text[:cut]+noise(12)+text[cut+r.IntN(len(text)-cut):], "")
		for range r.IntN(4) {
			symbols = append(symbols, lsp.Symbol{Name: noise(3), Kind: lsp.SymbolKind(r.IntN(15)), Range: lsp.Range{Start: at(), End: at()}, Selection: lsp.Range{Start: at(), End: at()}})
		}
		f := outline.Read(c.file, text, symbols)
		_, _, _ = f.At(at()), f.Around(at()), f.Subtype(at())
		_, _ = outline.LongSignature(c.file, text, r.IntN(len(text)+1)), outline.Uses(c.file, text, "f", 8)
		for _, d := range f.Declarations {
			first, last := f.Extent(d)
			if short := outline.Abridge(d.Signature, d.Name, 5); first < 1 || first > d.FirstLine || d.FirstLine > d.LastLine || last < first || strings.ContainsAny(short, "\r\n") {
				t.Fatalf("%+v has the extent %d-%d in %q", d, first, last, text)
			}
		}
	}
}
