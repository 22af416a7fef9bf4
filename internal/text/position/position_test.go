package position

import (
	"flag"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
)

func TestLocate(t *testing.T) {
	for _, c := range []struct {
		text         string
		line, column int
		symbol       string
		// want is a column, or part of an error.
		want string
	}{
		{"a\r\nb\rx c\n", 3, 0, "c", "3"},
		{"😀é x", 1, 0, "x", "5"},
		{"😀x", 1, 3, "", "3"},
		{"ab", 1, 3, "", "3"},
		{"", 1, 1, "", "1"},
		{"Runner.Run(Run_)", 1, 0, "Run", "8"},
		{"Runner", 1, 0, "Run", "1"},
		{"fmt.Println()", 1, 0, "fmt.Println", "5"},
		{"p->next", 1, 0, "p->next", "4"},
		{"a + a", 1, 5, "a", "5"},
		{"😀x", 1, 2, "", "inside a surrogate pair; give column 1"},
		{"ab", 1, 4, "", "up to 3"},
		{"a + b", 1, 5, "a", "not at column 5"},
		{"a + a", 1, 0, "a", "columns 1, 5; give one of them as column. Line 1 is: a + a"},
		{"a.b(a.b)", 1, 0, "a.b", "columns 3, 7"},
		{"Run(x) + Run()", 1, 0, "Run(", "columns 1, 10"},
		{"a\x1b[0m", 1, 0, "b", "Line 1 is: a[0m"},
		{"a\nb\n", 4, 1, "", "ends at line 2"},
		{"a", 0, 1, "", "outside the file"},
		{strings.Repeat("a", 1<<22), 1, 0, strings.Repeat("a", 1<<14), "occurs 256 times"},
	} {
		p, err := NewMapper(c.text).Locate(c.line, c.column, c.symbol)
		if column, notColumn := strconv.Atoi(c.want); notColumn != nil {
			if err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 1000 {
				t.Errorf("%.40q: got %v, %v; want an error with %q", c.text, p, err, c.want)
			}
		} else if err != nil || p != (lsp.Position{Line: uint32(c.line - 1), Character: uint32(column - 1)}) {
			t.Errorf("%q: got %v, %v; want column %d", c.text, p, err, column)
		}
	}
}

func TestFindWord(t *testing.T) {
	for word, want := range map[string]int{"a": 6, "éa": 2, "é": -1, "": -1, "a+": 6} {
		if got := FindWord("  éa a+b", word); got != want {
			t.Errorf("%q is at %d, want %d", word, got, want)
		}
	}
}

func TestRangeCountsFromOne(t *testing.T) {
	if got := Range(lsp.Range{End: lsp.Position{Line: 2, Character: 3}}); got != (messages.Range{Line: 1, Column: 1, EndLine: 3, EndColumn: 4}) {
		t.Error(got)
	}
}

var (
	lineEnd = regexp.MustCompile("\r\n|\r|\n")
	offered = regexp.MustCompile(`at columns ([0-9, ]+); give one of them as column\. Line`)
)

// checkAgainstModel compares a mapper with lines that are held as UTF-16.
func checkAgainstModel(fatalf func(string, ...any), text string, line, column int, symbol string) {
	m, lines := NewMapper(text), lineEnd.Split(text, -1)
	starts := []int{0}
	for _, end := range lineEnd.FindAllStringIndex(text, -1) {
		starts = append(starts, end[1])
	}
	exact := map[lsp.Position]int{}
	for n, want := range lines {
		if m.Line(n) != want {
			fatalf("line %d is %q, want %q", n, m.Line(n), want)
		}
		p := lsp.Position{Line: uint32(n)}
		for i, r := range want + "\n" {
			if exact[p] = starts[n] + i; m.Position(exact[p]) != p || m.Offset(p) != exact[p] {
				fatalf("%v and offset %d do not convert to each other", p, exact[p])
			}
			p.Character += uint32(len(utf16.Encode([]rune{r})))
		}
	}

	asked := lsp.Position{Line: uint32(line - 1), Character: uint32(column - 1)}
	at := m.Offset(asked)
	if at > len(text) || !utf8.ValidString(text[:at]) || m.Position(at).Line != min(asked.Line, uint32(len(lines)-1)) {
		fatalf("%v is clamped to %d", asked, at)
	}
	_, exists := exact[asked]
	if got, err := m.Locate(line, column, ""); (err == nil) != exists || exists && got != asked {
		fatalf("%v is located at %v, %v", asked, got, err)
	}
	if line < 1 || line > len(lines) || symbol == "" {
		return
	}

	name := symbol[LastName(symbol):]
	pointsAtName := func(p lsp.Position) bool {
		at, ok := exact[p]
		return ok && p.Line == asked.Line && strings.HasPrefix(text[at-len(symbol)+len(name):], symbol)
	}
	got, err := m.Locate(line, 0, symbol)
	switch count := strings.Count(lines[line-1], symbol); {
	case err == nil && (count == 0 || !pointsAtName(got)), err != nil && count == 1:
		fatalf("%q occurs %d times, and is located at %v, %v", symbol, count, got, err)
	case err != nil && count > 1:
		for number := range strings.SplitSeq(offered.FindStringSubmatch(err.Error())[1], ", ") {
			column, _ := strconv.Atoi(number)
			if got, err := m.Locate(line, column, symbol); err != nil || !pointsAtName(got) {
				fatalf("the offered column %d of %q leads to %v, %v", column, symbol, got, err)
			}
		}
	}
}

func TestMapperAgreesWithModel(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "2000")
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringOfN(rapid.RuneFrom([]rune("aab..  é😀\u0301\u2028\r\n")), 0, 40, -1).Draw(t, "text")
		symbol := rapid.StringOfN(rapid.RuneFrom([]rune("ab.😀")), 0, 3, -1).Draw(t, "symbol")
		checkAgainstModel(t.Fatalf, text, rapid.IntRange(0, 4).Draw(t, "line"), rapid.IntRange(0, 12).Draw(t, "column"), symbol)
	})
}

func FuzzPositions(f *testing.F) {
	f.Add("a😀b\r\nfmt.Println(fmt.Println)\rc\n", int16(2), int16(3), "fmt.Println")
	f.Add("", int16(1), int16(1), "")
	f.Add("Runner.Run(é)", int16(1), int16(-1), "Run")
	f.Fuzz(func(t *testing.T, text string, line, column int16, symbol string) {
		// Only UTF-8 reaches a mapper, and the model is quadratic.
		text = strings.ToValidUTF8(text[:min(len(text), 1024)], "")
		checkAgainstModel(t.Fatalf, text, int(line), int(column), strings.ToValidUTF8(symbol, ""))
	})
}
