package ledger

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
)

func checked(text string) *State { return &State{Text: text, Checked: true} }

func TestBaselineMovesOnlyWithADeliveredReport(t *testing.T) {
	key := Key{Path: "a"}
	for _, c := range []struct {
		// Each step is a verb and a text. The ledger starts with "1", checked.
		steps, own, users string
		checked           bool
	}{
		{"expect:1", "1", "1", true},
		{"expect:2", "2", "2", false},
		{"doubt expect:1", "1", "1", false},
		{"doubt observe:1 expect:1", "1", "1", true},
		{"owe expect:2", "1", "1", true},
		{"owe observe:2", "1", "1", true},
		{"expect:1 observe:2", "1", "1", true},
		{"expect:2 observe:2", "2", "2", true},
		{"observe:2", "2", "2", true},
		{"dependent:2", "1", "1", true},
		{"owe part:2", "2", "1", true},
		{"owe part:2 expect:3 observe:3", "2", "1", true},
		{"expect:1 owe whole:2 observe:3", "3", "3", true},
	} {
		l := New(1 << 20)
		l.Settle(key, checked("1"), true)
		for step := range strings.FieldsSeq(c.steps) {
			switch verb, text, _ := strings.Cut(step, ":"); verb {
			case "doubt":
				l.Doubt()
			case "owe":
				l.Owe(key)
			case "expect":
				l.Expect(key, &State{Text: text})
			case "observe", "dependent":
				l.Observe(key, &State{Text: text, Checked: true, Unseen: verb == "dependent"})
			default:
				l.Settle(key, checked(text), verb == "whole")
			}
		}
		if b := l.Baseline(key); b.Own.Text != c.own || b.Users.Text != c.users || b.Own.Checked != c.checked {
			t.Errorf("%s: got %+v and %+v", c.steps, b.Own, b.Users)
		}
	}
}

func known(l *Ledger, server, limit int) (paths string) {
	for _, b := range l.Known(server, limit) {
		paths += b.Path
	}
	return paths
}

func TestOldestFilesAreForgotten(t *testing.T) {
	l := New(2500)
	for _, path := range []string{"a", "b", "a", "c"} {
		l.Settle(Key{Path: path}, checked(strings.Repeat("x", 1000)), true)
	}
	l.Settle(Key{Path: "huge"}, checked(strings.Repeat("x", 2500)), true)
	if got := known(l, 0, 9); got != "ca" || l.Baseline(Key{Path: "b"}).Own != nil || l.bytes != 2*(overheadBytes+1001) {
		t.Errorf("it keeps %q in %d bytes", got, l.bytes)
	}
}

func TestKnownBoundsCleanAndBrokenFilesApart(t *testing.T) {
	l := New(1 << 20)
	broken := &State{Checked: true, Diagnostics: make([]messages.Diagnostic, 1)}
	for i, state := range []*State{broken, broken, checked(""), checked(""), Absent, {}} {
		l.Settle(Key{0, "abcdef"[i : i+1]}, state, true)
	}
	l.Owe(Key{0, "g"})
	l.Settle(Key{1, "h"}, broken, true)
	if got := known(l, 0, 1); got != "db" {
		t.Errorf("got %q", got)
	}
}
