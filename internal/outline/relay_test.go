package outline

import (
	"slices"
	"strings"
	"testing"
)

func TestReach(t *testing.T) {
	for marked, want := range map[string]Reach{
		"«function X|func X() {}»":                                 Nobody,
		"const «variable X|X = () => { f(); }»":                    Nobody,
		"«class C|class C {\n«field X|X: number»\n}»":              Nobody,
		"«class X|class X {\n«field a|a: number»\n}»":              Heirs,
		"«interface X|interface X {\n«field a|a: number»\n}»":      Everybody,
		"«class X|type X = {\n«field a|a: number»\n}»":             Everybody,
		"type «function X|X func(a int)»":                          Everybody,
		"«namespace n|namespace n {\nconst «variable X|X = 1»\n}»": Everybody,
		"import X": Nobody,
	} {
		o, text := build(marked)
		if got := o.Reach(text, strings.Index(text, "X")); got != want {
			t.Errorf("X has reach %d, want %d, in %q", got, want, text)
		}
	}
}

func TestCarriers(t *testing.T) {
	for _, c := range []struct {
		marked string
		reach  Reach
		// want has the carriers of X, each a letter.
		want string
	}{
		{"«function F|func F(a X) {}»", Everybody, "F"},
		{"«function F|func F(a X) {}»", Heirs, ""},
		{"«function F|func F() { g(X) }»", Everybody, ""},
		{"«class C|class C extends X {\n«field A|A: number»\n}»", Heirs, "C"},
		{"«class C|class C {\n«method M|M(a: X) {}»\n}»", Everybody, "MC"},
		{"«namespace N|namespace N {\n«interface I|interface I {\n«field A|A: X»\n}»\n}»", Everybody, "AI"},
		{"const «variable V|V = («function <function>|(s) => s») as X»", Everybody, "V"},
		{"«class X|type X = 1»", Everybody, ""},
		{"import X\n«function F|func F() {}»", Everybody, ""},
	} {
		o, text := build(c.marked)
		var want []int
		for _, letter := range c.want {
			want = append(want, strings.IndexRune(text, letter))
		}
		if got := o.Carriers(text, strings.Index(text, "X"), c.reach); !slices.Equal(got, want) {
			t.Errorf("with reach %d, the carriers are at %v, want %v, in %q", c.reach, got, want, text)
		}
	}
}
