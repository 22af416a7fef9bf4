package delta

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lspfleet/lspfleet/messages"
)

func at(line int, message string) messages.Diagnostic {
	return messages.Diagnostic{Range: messages.Range{Line: line, Column: 1}, Severity: messages.SeverityError, Message: message}
}

// A tally sums up a pairing.
type tally struct {
	New                 []messages.Diagnostic
	Unchanged, Resolved int
}

func compare(beforeText string, before []messages.Diagnostic, afterText string, after []messages.Diagnostic) (t tally) {
	paired := map[int]bool{}
	for i, partner := range Pair(beforeText, before, afterText, after) {
		if partner == Unpaired {
			t.New = append(t.New, after[i])
		} else {
			paired[partner] = true
		}
	}
	t.Unchanged, t.Resolved = len(paired), len(before)-len(paired)
	return t
}

func TestFollow(t *testing.T) {
	follow := Follow("a\nb\nc\nd\n", "new\na\nB\nB\nc\n")
	for line, want := range map[int]int{1: 2, 2: 0, 3: 5, 4: 0} {
		if got, unedited := follow(line); unedited != (want > 0) || unedited && got != want {
			t.Errorf("line %d became %d (%v), want %d", line, got, unedited, want)
		}
	}
}

func TestMerge(t *testing.T) {
	for _, c := range [][4]string{
		{"a\nb\nc\n", "A\nb\nc\n", "a\nb\nC\n", "A\nb\nC\n"},
		{"a\nb\nc\n", "a\nwon\nc\n", "a\nlost\nc\nd\n", "a\nwon\nc\nd\n"},
		{"a\nb\nc\nd\n", "a\nd\n", "a\nb\ninside\nc\nd\n", "a\nd\n"},
		{"a\nb\n", "a\n", "a\nb\nafter\n", "a\nafter\n"},
		{"a\nb\n", "a\n", "a\nbefore\nb\n", "a\nbefore\n"},
		{"a\n", "a\nb\n", "a\nb\n", "a\nb\n"},
		{"a\n", "a\nb\nc\n", "a\nb\n", "a\nb\nc\n"},
	} {
		if got := Merge(c[0], c[1], c[2]); got != c[3] {
			t.Errorf("%q: got %q", c, got)
		}
	}
}

func TestPair(t *testing.T) {
	type list = []messages.Diagnostic
	warning := at(1, "x")
	warning.Severity = messages.SeverityWarning
	coded := func(message string) messages.Diagnostic {
		d := at(1, message)
		d.Code = "2339"
		return d
	}
	for _, c := range []struct {
		name, beforeText, afterText string
		before, after, fresh        list
	}{
		{"first problem", "a\n", "b\n", nil, list{at(1, "x")}, list{at(1, "x")}},
		{"all fixed", "a\n", "b\n", list{at(1, "x")}, nil, nil},
		{"pushed down", "a\n", "n\na\n", list{at(1, "x")}, list{at(2, "x")}, nil},
		{"moved and indented", "a\nb\nc\n", "b\nc\n\ta\n", list{at(1, "x")}, list{at(3, "x")}, nil},
		{"its line edited", "a\nb\n", "a2\nb\n", list{at(1, "x")}, list{at(1, "x")}, nil},
		{"other line endings", "a\r\nb\rc", "a\nb\nc2", list{at(3, "x")}, list{at(3, "x")}, nil},
		{"at the end of the file", "a\n", "a\nb\n", list{at(2, "x")}, list{at(3, "x")}, nil},
		{"beyond the file", "a\n", "n\na\n", list{at(9, "x")}, list{at(10, "x")}, nil},
		{"positions in the message", "a\n", "n\na\n", list{at(1, "see a.go:1:2, line 1")}, list{at(2, "see a.go:2:2, line 2")}, nil},
		{"other numbers in the message", "a\n", "a\n", list{at(1, "want 1")}, list{at(1, "want 2")}, list{at(1, "want 2")}},
		{"explained otherwise", "a\n", "n\na\n", list{at(1, "x\n  so")}, list{at(2, "x\n  thus")}, nil},
		{"edited, and explained otherwise", "a\n", "b\n", list{at(1, "x\n  so")}, list{at(1, "x\n  thus")}, list{at(1, "x\n  thus")}},
		{"members in another order", "a\n", "a\n", list{at(1, "x | y")}, list{at(1, "y | x")}, nil},
		{"other members", "a\n", "a\n", list{coded("x | y")}, list{coded("x | z")}, list{coded("x | z")}},
		{"other members before the cut", "a\n", "a\n", list{coded("x | y...")}, list{coded("x | z...")}, nil},
		{"graver", "a\n", "a\n", list{warning}, list{at(1, "x")}, list{at(1, "x")}},
		{"copied above", "b\na\n", "a\nc\nb\na\n", list{at(2, "x")}, list{at(1, "x"), at(4, "x")}, list{at(1, "x")}},
		{"fixed here, made there", "a\nb\nc\n", "a2\nb\nc2\n", list{at(1, "x")}, list{at(3, "x")}, list{at(3, "x")}},
		{"fixed here, made on the next line", "a\nb\n", "a2\nb\n", list{at(1, "x")}, list{at(2, "x")}, list{at(2, "x")}},
	} {
		got := compare(c.beforeText, c.before, c.afterText, c.after)
		kept := len(c.after) - len(c.fresh)
		if !slices.Equal(got.New, c.fresh) || got.Unchanged != kept || got.Resolved != len(c.before)-kept {
			t.Errorf("%s: got %+v, want %v new", c.name, got, c.fresh)
		}
	}
}

// A row is a line and the message of its problem, if it has one.
type row struct {
	text, problem string
	fresh         bool
}

func file(rows []row, ending string) (text string, all, fresh []messages.Diagnostic) {
	for i, r := range rows {
		text += r.text + ending
		if r.problem != "" {
			all = append(all, at(i+1, r.problem))
			if r.fresh {
				fresh = append(fresh, at(i+1, r.problem))
			}
		}
	}
	return text, all, fresh
}

func seed() {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "500")
}

func TestExactlyTheNewProblemsAreNew(t *testing.T) {
	seed()
	rapid.Check(t, func(t *rapid.T) {
		var rows []row
		serial := 0
		insert := func(fresh bool) {
			serial++
			r := row{fmt.Sprint("call", serial), rapid.SampledFrom([]string{"", "x", "y"}).Draw(t, "problem"), fresh}
			if r.problem == "" {
				r.text = rapid.SampledFrom([]string{"", "}", r.text}).Draw(t, "filler")
			}
			rows = slices.Insert(rows, rapid.IntRange(0, len(rows)).Draw(t, "at"), r)
		}
		for range rapid.IntRange(1, 15).Draw(t, "lines") {
			insert(false)
		}
		endings := rapid.SampledFrom([]string{"\n", "\r\n", "\r"})
		beforeText, before, _ := file(rows, endings.Draw(t, "ending"))
		for range rapid.IntRange(0, 8).Draw(t, "edits") {
			i := rapid.IntRange(0, len(rows)-1).Draw(t, "row")
			switch r := rows[i]; rapid.IntRange(0, 2).Draw(t, "edit") {
			case 0:
				insert(true)
			case 1:
				rows = slices.Insert(slices.Delete(rows, i, i+1), rapid.IntRange(0, len(rows)-1).Draw(t, "to"), r)
			case 2:
				rows[i].text = "\t" + r.text
			}
		}
		afterText, after, fresh := file(rows, endings.Draw(t, "ending"))
		if got := compare(beforeText, before, afterText, after); !slices.Equal(got.New, fresh) || got.Unchanged != len(before) || got.Resolved != 0 {
			t.Fatalf("%q to %q: got %+v, want %v new", beforeText, afterText, got, fresh)
		}
	})
}

func TestCountsAddUpForAnyEdit(t *testing.T) {
	seed()
	texts := rapid.StringOfN(rapid.RuneFrom([]rune("ab \r\n\n")), 0, 20, -1)
	lists := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) messages.Diagnostic {
		return at(rapid.IntRange(1, 8).Draw(t, "line"), rapid.SampledFrom([]string{"x", "y"}).Draw(t, "message"))
	}), 0, 8)
	rapid.Check(t, func(t *rapid.T) {
		before, after := lists.Draw(t, "before"), lists.Draw(t, "after")
		got := compare(texts.Draw(t, "old"), before, texts.Draw(t, "new"), after)
		if len(got.New)+got.Unchanged != len(after) || got.Resolved+got.Unchanged != len(before) {
			t.Fatalf("got %+v", got)
		}
		for _, message := range []string{"x", "y"} {
			count := func(list []messages.Diagnostic) int { return strings.Count(fmt.Sprint(list), ": "+message) }
			if count(got.New) < count(after)-count(before) {
				t.Fatalf("a new %q is hidden: %+v", message, got)
			}
		}
	})
}
