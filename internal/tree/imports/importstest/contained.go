package importstest

import (
	"slices"
	"testing"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file runs the cases that say which edits no other file can see, and makes seeds of them for a fuzzer.

// Edits are cases for one file. Each is a text in which «before|after» marks what changes.
type Edits struct {
	File                 string
	Contained, Spreading []string
}

var marker = lazy.Regexp(`(?s)«(.*?)\|(.*?)»`)

func sidesOf(marked string) (before, after string) {
	return marker.ReplaceAllString(marked, "$1"), marker.ReplaceAllString(marked, "$2")
}

// Contained runs each edit forwards, backwards, and saved as Windows does.
func Contained(t *testing.T, language imports.Language, cases []Edits) {
	for _, c := range cases {
		for _, marked := range slices.Concat(c.Contained, c.Spreading) {
			want := slices.Contains(c.Contained, marked)
			before, after := sidesOf(marked)
			for _, texts := range [][2]string{{before, after}, {after, before}, {before, savedOnWindows(after)}} {
				edit := imports.Edit{Path: c.File, Before: imports.Known(texts[0]), After: imports.Known(texts[1])}
				if imports.Contained(language, edit) != want {
					t.Errorf("%s: want %v for\n%s", c.File, want, marked)
					break
				}
			}
		}
	}
}

// Fragments reads the texts of some cases cut off, and with a byte missing, at every offset. A file may be saved at
// any point of being typed.
func Fragments(t *testing.T, rules *imports.Rules, cases []Edits) {
	for _, c := range cases {
		for _, marked := range slices.Concat(c.Contained, c.Spreading) {
			_, text := sidesOf(marked)
			for i := range len(text) {
				for _, fragment := range []string{text[:i], text[i:], text[:i] + text[i+1:]} {
					read(t, rules, c.File, text, fragment)
				}
			}
		}
	}
}

// Fuzz reads any two texts as a file of one of the cases, which are its seeds.
func Fuzz(f *testing.F, rules *imports.Rules, cases []Edits) {
	for i, c := range cases {
		for _, marked := range slices.Concat(c.Contained, c.Spreading) {
			before, after := sidesOf(marked)
			f.Add(uint8(i), before, after)
		}
	}
	f.Fuzz(func(t *testing.T, choice uint8, before, after string) {
		read(t, rules, cases[int(choice)%len(cases)].File, before, after)
	})
}

// read calls the rules themselves, since the graph would hide their panics.
func read(t *testing.T, rules *imports.Rules, file, before, after string) {
	if !rules.IsSource(file) {
		readProjectFile(rules, file, after)
		return
	}
	rules.Contained(file, before, after)
	if rules.Parse == nil {
		return
	}
	src := rules.Parse(file, after)
	if len(src.Declarations) == 0 {
		t.Fatalf("%s: nothing would tell importers of a change to %q", file, after)
	}
	layout := rules.Layout("", nil, func(string) string { return "" })
	layout.Provides(file, src)
	layout.Needs(file, src)
}

func readProjectFile(rules *imports.Rules, file, text string) {
	problems, _ := rules.Problems(file, text)
	if len(problems) == 0 && rules.Settings != nil {
		rules.Settings(file, text)
	}
	rules.Layout("", []string{file}, func(name string) string {
		if name == file {
			return text
		}
		return ""
	})
}
