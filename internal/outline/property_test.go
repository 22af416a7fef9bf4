package outline

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lsp"
)

const seeds = 2000

// A dialect spells a class of methods, and statements for their bodies.
type dialect struct {
	open, method, close string
	statements          []string
}

var dialects = map[string]dialect{
	"braces": {
		"«class C|class C {\n", "  «method m%[1]d|m%[1]d(%[2]s) {\n%[3]s  }»\n\n", "}»\n«variable z|let z = 1»\n",
		[]string{"    f();\n", "    if (a) {\n      g();\n    }\n", "    // é😀\n", "\n", "    s = `x`;\n", "    /* c */\n"},
	},
	"indentation": {
		"«class C|class C:\n", "    «method m%[1]d|def m%[1]d(%[2]s):\n%[3]s        pass»\n\n", "    «field y|y = 1»»\n«variable z|z = 1»\n",
		[]string{"        f()\n", "        if a:\n            g({1: 2})\n", "        # é😀\n", "\n", "        '''doc'''\n"},
	},
}

type method struct{ params, body string }

func (d dialect) body(r *rand.Rand) (body string) {
	for range r.IntN(4) {
		body += d.statements[r.IntN(len(d.statements))]
	}
	return body
}

func (d dialect) spell(methods []method) string {
	marked := d.open
	for i, m := range methods {
		marked += fmt.Sprintf(d.method, i, m.params, m.body)
	}
	return marked + d.close
}

// Through a chain of edits, Follow agrees with Build, follows most edits to a body,
// and never one to a signature.
func TestFollowAgreesWithBuild(t *testing.T) {
	for name, d := range dialects {
		t.Run(name, func(t *testing.T) {
			bodyEdits, followed := 0, 0
			for seed := range uint64(seeds / 10) {
				r := rand.New(rand.NewPCG(seed, 0))
				methods := []method{{"a", d.body(r)}, {"a", d.body(r)}, {"a", d.body(r)}}
				o, text := build(d.spell(methods))
				for range 10 {
					m, signature := &methods[r.IntN(len(methods))], r.IntN(4) == 0
					if m.body = d.body(r); signature {
						m.params += ", b"
					}
					want, edited := build(d.spell(methods))
					got, ok := o.Follow(text, edited)
					if ok && (signature || !reflect.DeepEqual(got, want)) {
						t.Fatalf("seed %d: from\n%s\nto\n%s\nFollow gave %+v, but Build %+v", seed, text, edited, got, want)
					}
					if names, changed := Compare(o, text, want, edited); changed != signature || signature && (len(names) != 2 || names[1] != len("class ")) {
						t.Fatalf("seed %d: from\n%s\nto\n%s\nCompare gave %v, %t", seed, text, edited, names, changed)
					}
					if !signature {
						bodyEdits++
					}
					if ok {
						followed++
					}
					o, text = want, edited
				}
			}
			if followed < bodyEdits*3/4 {
				t.Errorf("only %d of %d edits to a body were followed", followed, bodyEdits)
			}
		})
	}
}

// A server may send any ranges, and a write may be any text.
func TestAnyInputStaysInBounds(t *testing.T) {
	pieces := strings.Split("def |f|(|)|{|}|:|\n|\r\n|    |😀|=>|@|#define |\"\"\"|/*|`|,|<|;", "|")
	for seed := range uint64(seeds * 2) {
		r := rand.New(rand.NewPCG(seed, 0))
		noise := func(n int) (s string) {
			for range r.IntN(n) {
				s += pieces[r.IntN(len(pieces))]
			}
			return s
		}
		text, symbols := parse([]string{goSource, pythonSource, cSource, noise(40)}[r.IntN(4)])
		for range r.IntN(4) {
			at := func() lsp.Position { return lsp.Position{Line: r.Uint32N(12), Character: r.Uint32N(20)} }
			symbols = append(symbols, lsp.Symbol{Name: noise(3), URI: noise(2), Kind: kinds["function"], Range: lsp.Range{Start: at(), End: at()}, Selection: lsp.Range{Start: at(), End: at()}})
		}
		o := Build(text, symbols)
		for range 5 {
			from := r.IntN(len(text) + 1)
			edited := text[:from] + noise(4) + text[min(len(text), from+r.IntN(6)):]
			next, ok := o.Follow(text, edited)
			if !ok {
				next = Build(edited, symbols)
			}
			for _, d := range next.decls {
				if d.start < 0 || d.start > d.at || d.at > len(edited) || d.body.start > d.body.end || max(d.end, d.body.end) > len(edited) {
					t.Fatalf("seed %d: %+v is out of bounds in %q", seed, d, edited)
				}
			}
			names, _ := Compare(o, text, next, edited)
			for _, at := range names {
				if at < 0 || at > len(text) {
					t.Fatalf("seed %d: the name at %d is outside %q", seed, at, text)
				}
			}
			o, text = next, edited
		}
	}
}
