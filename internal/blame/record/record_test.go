package record

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/verdict"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// sample has something in every field.
func sample() Record {
	one, two := git.NameOf("one"), git.NameOf("two")
	at := time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	return Record{
		Root: "/home/me/shop",
		Session: blame.Saved{
			HasLooked: true, Commit: one, Differing: map[string]tree.Content{"a.go": tree.Holding("new\xff"), "gone\xff.go": {}},
			Refs: git.Refs{At: at, Head: one, Merging: two, Branches: []git.ID{two}, Elsewhere: []git.ID{one}, Stashes: []git.ID{two}},
			Steps: []blame.SavedStep{
				{Author: blame.Own, Number: 3, Edits: []tree.Edit{{Path: "a.go", Before: tree.Stored(two), After: tree.Holding("new\xff")}}},
				{Author: blame.Others, Number: 5, Edits: []tree.Edit{{Path: "link", After: tree.Content{Exists: true, IsLink: true, Modified: 7}}}},
			},
			Expected: map[string]blame.Notice{"empty.go": {Before: tree.Holding(""), Number: 2}},
			Made:     []git.Commit{{ID: one, Parents: []git.ID{two}}},
			Bases:    []git.ID{two}, Handed: []blame.Handed{{ID: two, IsStash: true, IsMove: true, Number: 4}},
			InTurn: true, TurnBegan: at, Commands: []int{6}, Company: 1, Clock: 6, Loss: "why",
		},
		Verdicts: Verdicts{
			Projects: []Project{{"go", ".", verdict.History{
				Old: verdict.Tally{"a": 1}, Caused: verdict.Tally{"b": 2}, Standing: verdict.Tally{"b": 1}, Suspected: verdict.Tally{"c": 1},
				Broken: "a.go", IgnoredChanges: 1, Unreachable: "why",
			}}},
			IgnoredChanges: []verdict.IgnoredChange{{Path: "node_modules/a.ts", Installed: true}},
		},
	}
}

func encode(t testing.TB, r Record) []byte {
	t.Helper()
	data, err := Encode(r)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestARecordOpensWhole(t *testing.T) {
	// This file must never change: it is what users have stored.
	first, err := os.ReadFile("testdata/version1.record")
	if err != nil {
		t.Fatal(err)
	}
	for _, data := range [][]byte{first, encode(t, sample())} {
		if got, err := Decode(data); err != nil || !reflect.DeepEqual(got, sample()) {
			t.Errorf("got %+v, %v from %s", got, err, data)
		}
	}
}

func TestEveryCutAndEveryFlipIsNoticed(t *testing.T) {
	data := encode(t, sample())
	for i := range data {
		flipped := bytes.Clone(data)
		flipped[i] ^= 1
		for _, damaged := range [][]byte{data[:i], flipped} {
			if _, err := Decode(damaged); err == nil {
				t.Fatalf("it opens with damage at byte %d", i)
			}
		}
	}
	if _, err := Decode([]byte("lspfleet-record 2 and the rest in any form")); !errors.Is(err, ErrLater) {
		t.Errorf("a later version: %v", err)
	}
}

func TestARecordCannotNameWhatASessionMayNotRead(t *testing.T) {
	for _, path := range []string{"../outside.go", "/etc/passwd", ".env", "a/../.env", ""} {
		r := sample()
		r.Session.Differing[path] = tree.Holding("text")
		if _, err := Decode(encode(t, r)); err == nil {
			t.Errorf("it opens with %q", path)
		}
	}
	r := sample()
	r.Session.Commit = "--output=made"
	if _, err := Decode(encode(t, r)); err == nil {
		t.Error("it opens with a flag for a commit")
	}
}

func TestEarlierTextsHaveTheFirstClaimToRoom(t *testing.T) {
	large := func(letter string) tree.Content { return tree.Holding(strings.Repeat(letter, maxTextBytes*2/3)) }
	r := sample()
	r.Session.Steps[0].Edits[0] = tree.Edit{Path: "a.go", Before: large("a"), After: large("b")}
	got, err := Decode(encode(t, r))
	if err != nil {
		t.Fatal(err)
	}
	e := got.Session.Steps[0].Edits[0]
	if e.Before.Text == nil || e.After.Text != nil || !e.After.Same(large("b")) {
		t.Errorf("it keeps %d and %d bytes, and the name %q", e.Before.Bytes(), e.After.Bytes(), e.After.ID)
	}
}

func FuzzDecode(f *testing.F) {
	_, body, _ := bytes.Cut(encode(f, sample()), []byte("\n"))
	f.Add(body)
	f.Fuzz(func(t *testing.T, body []byte) {
		r, err := Decode(append(fmt.Appendf(nil, header, version, sha256.Sum256(body)), body...))
		if err != nil {
			return
		}
		if _, err := Decode(encode(t, r)); err != nil {
			t.Errorf("what was read cannot be saved and read again: %v", err)
		}
	})
}

func TestAnErrorOfTheSessionsIsWorthARecordThoughItsChangesAreGone(t *testing.T) {
	var r Record
	if !r.IsEmpty() {
		t.Error("a new session needs a record")
	}
	r.Verdicts.Projects = []Project{{History: verdict.History{Caused: verdict.Tally{"id": 1}}}}
	if r.IsEmpty() {
		t.Error("the error would be lost")
	}
}
