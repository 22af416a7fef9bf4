package plain

import "testing"

func TestUntrustedText(t *testing.T) {
	for _, c := range []struct{ in, text, line, path string }{
		{"é 😀", "é 😀", "é 😀", "é 😀"},
		{"a\r\n\tb", "a\n\tb", "a \tb", `"a\r\n\tb"`},
		{"\x1b[0m\x00\x7f\u009b", "[0m", "[0m", `"\x1b[0m\x00\x7f\u009b"`},
		{"a\u202eb\u2066", "ab", "ab", `"a\u202eb\u2066"`},
		{"a\u2028b\u2029", "ab", "ab", `"a\u2028b\u2029"`},
		{"a\x9b", "a\ufffd", "a\ufffd", `"a\x9b"`},
	} {
		if text, line, path := Text(c.in), Line(c.in, 20), Path(c.in); text != c.text || line != c.line || path != c.path {
			t.Errorf("%q: got %q, %q, %q", c.in, text, line, path)
		}
	}
}

func TestCutCountsCharacters(t *testing.T) {
	for limit, want := range map[int]string{1: "…", 2: "é…", 3: "é😀…", 4: "é😀ab", 8: "é😀ab"} {
		if got, cut := Cut("é😀ab", limit); got != want || cut != (limit < 4) {
			t.Errorf("%d: got %q, %t", limit, got, cut)
		}
	}
}
