//go:build linux || darwin

package workspace

import "testing"

func TestDecode(t *testing.T) {
	w := fixture(t)
	for data, want := range map[string]File{
		"":                      {Encoding: UTF8},
		"café\r\n":              {Text: "café\r\n", Encoding: UTF8},
		"\ufeffcafé":            {Text: "café", Encoding: UTF8, BOM: true},
		"\ufffd":                {Text: "\ufffd", Encoding: UTF8},
		"caf\xe9 x":             {Text: "caf\ufffd x", Encoding: Legacy},
		"\ufeffcaf\xe9 x":       {Text: "caf\ufffd x", Encoding: Legacy, BOM: true},
		"\xff\xfea\x00\xe9\x00": {Text: "aé", Encoding: UTF16},
		"\xfe\xff\x00a\x00\xe9": {Text: "aé", Encoding: UTF16},
	} {
		write(t, w.Abs("a"), data)
		read, err := w.Read("a")
		must(t, err)
		decoded, err := w.Decode("a", data)
		must(t, err)
		for _, got := range []*File{read, decoded} {
			if got.Text != want.Text || got.Encoding != want.Encoding || got.BOM != want.BOM {
				t.Errorf("%q: got %+v, want %+v", data, *got, want)
			}
		}
	}
	for data, want := range map[string]string{"a\x00b": "invalid_argument", "seventeen bytes..": "limit_exceeded"} {
		if got := outcome(w.Decode("a", data)); got != want {
			t.Errorf("%q: got %s, want %s", data, got, want)
		}
	}
}
