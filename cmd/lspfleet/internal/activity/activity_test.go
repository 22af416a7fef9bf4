package activity

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newLog(t *testing.T) (Log, *Reader) {
	log := Log{t.TempDir() + "/log"}
	return log, &Reader{Log: log}
}

// sessions names the entries that a reader has not returned before.
func sessions(t *testing.T, r *Reader) string {
	t.Helper()
	entries, err := r.Next()
	kit.Check(t, err)
	var names []string
	for _, e := range entries {
		names = append(names, e.Session)
	}
	return strings.Join(names, " ")
}

func appendText(t *testing.T, path, text string) {
	t.Helper()
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	kit.Check(t, err)
	_, err = file.WriteString(text)
	kit.Check(t, err)
	kit.Check(t, file.Close())
}

func TestTheFirstFormatOpens(t *testing.T) {
	log, reader := newLog(t)
	// That file must never change: it is what users have stored.
	stored, err := os.ReadFile("testdata/format1.jsonl")
	kit.Check(t, err)
	kit.Write(t, log.Dir, "000007.jsonl", string(stored))
	got, err := reader.Next()
	kit.Check(t, err)
	at := time.Date(2026, 12, 31, 10, 0, 0, 0, time.UTC)
	want := []Entry{{
		Format: 1, Time: at, Config: "/home/me/.config/lspfleet/config.toml", Agent: "claude", Session: "s", Subagent: "a",
		Workspace: "/shop", Event: Write, Paths: []string{"/shop/a.go"}, WaitedSeconds: 0.25, Status: messages.Checked, Checked: true,
		Errors: 2, Standing: 1, Overruled: 3, Gaps: []Gap{{messages.GapReach, "why", "how"}}, ToModel: "said",
	}, {
		Format: 1, Time: at.Add(time.Second), Agent: "claude", Session: "s", Event: TurnEnd, WaitedSeconds: 2,
		ToModel: "again", ToUser: "notice", SentBack: true, Failure: "cause",
	}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestABadLineSpoilsNoOther(t *testing.T) {
	log, reader := newLog(t)
	kit.Check(t, log.Append(Entry{Session: "one"}))
	appendText(t, log.path(1), `{"format":2,"time":7}`+"\n"+`{"format":1,"sess`)
	kit.Equal(t, "before a line has its end", sessions(t, reader), "one")
	appendText(t, log.path(1), `ion":"two"}`+"\n"+`{"format":1,"session":"torn`)
	kit.Check(t, log.Append(Entry{Session: "three"}))
	kit.Equal(t, "after it", sessions(t, reader), "two three")
	kit.Equal(t, "damaged and later", [2]int{reader.Damaged, reader.Later}, [2]int{1, 1})
}

func TestTheLogIsBoundedAndAReaderKeepsItsPlace(t *testing.T) {
	log, reader := newLog(t)
	kit.Check(t, log.Append(Entry{Session: "first"}))
	kit.Equal(t, "the first", sessions(t, reader), "first")
	for newest := 1; newest < 2*maxFiles; newest++ {
		appendText(t, log.path(newest), strings.Repeat(" ", maxFileBytes))
		kit.Check(t, log.Append(Entry{Session: "next"}))
		appendText(t, log.path(newest), "\n"+`{"format":1,"session":"slow"}`+"\n")
		kit.Equal(t, "across two files", sessions(t, reader), "slow next")
	}
	numbers, err := log.numbers()
	kit.Check(t, err)
	kit.Equal(t, "files", fmt.Sprint(numbers), "[9 10 11 12 13 14 15 16]")

	for _, name := range []string{"a long name", "short"} {
		kit.Check(t, os.RemoveAll(log.Dir))
		kit.Check(t, log.Append(Entry{Session: name}))
		kit.Equal(t, "after the log was removed", sessions(t, reader), name)
	}
}

func TestAHugeEntryIsCut(t *testing.T) {
	log, reader := newLog(t)
	huge := strings.Repeat("\x01", maxFileBytes)
	e := Entry{Config: huge, Agent: huge, Session: "s", Subagent: huge, Workspace: huge, ToModel: huge, ToUser: huge, Failure: huge}
	for range 1000 {
		e.Paths = append(e.Paths, huge)
		e.Gaps = append(e.Gaps, Gap{Text: huge, Cure: huge})
	}
	kit.Check(t, log.Append(e))
	info, err := os.Stat(log.path(1))
	kit.Check(t, err)
	kit.Equal(t, "it takes less than half a file", info.Size() < maxFileBytes/2, true)
	kit.Equal(t, "entries", sessions(t, reader), "s")
}

func TestWritersSideBySideLoseNothing(t *testing.T) {
	log, reader := newLog(t)
	const writers, each = 8, 40
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			for range each {
				if err := log.Append(Entry{Session: "s", ToModel: strings.Repeat("a", maxTextBytes)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	read := 0
	kit.Eventually(t, "all are read", func() bool {
		read += len(strings.Fields(sessions(t, reader)))
		return read >= writers*each
	})
	group.Wait()
	kit.Equal(t, "entries and damaged lines", [2]int{read, reader.Damaged}, [2]int{writers * each, 0})
	kit.Equal(t, "it was rotated", len(reader.places) > 1, true)
}

func TestASummaryCountsEachErrorOnceAndKeepsOpenGaps(t *testing.T) {
	const checked = messages.Checked
	gap := func(code messages.GapCode) []Gap { return []Gap{{Code: code}} }
	var entries []Entry
	for _, step := range []struct {
		name           string
		entry          Entry
		writes, errors int
		gaps           string
	}{
		{"a write", Entry{Event: Write, Status: checked, Checked: true, Errors: 2, Gaps: gap(messages.GapReach)}, 1, 2, "reach"},
		{"a slow one", Entry{Event: Write, Status: messages.Pending, Standing: 2, Gaps: gap(messages.GapPending)}, 1, 2, "reach pending"},
		{"no report", Entry{Event: BeforeCommand}, 1, 2, "reach pending"},
		{"its answer", Entry{Event: Command, Status: checked, Checked: true, Errors: 1, Standing: 2}, 2, 3, "reach"},
		{"a failure", Entry{Event: Write, Failure: "why"}, 2, 3, "reach unavailable"},
		{"a subagent's end", Entry{Event: TurnEnd, Subagent: "a", Status: checked, Errors: 1}, 2, 4, "reach unavailable"},
		{"a review with one more", Entry{Event: TurnEnd, Status: checked, Checked: true, Errors: 4, Gaps: gap(messages.GapLost)}, 2, 5, "lost"},
		{"one that overrules", Entry{Event: TurnEnd, Status: checked, Errors: 3, Overruled: 1}, 2, 4, ""},
	} {
		step.entry.Session = "s"
		step.entry.WaitedSeconds = 0.5
		entries = append(entries, step.entry)
		s := Summarize(entries)[0]
		var codes []string
		for _, gap := range s.OpenGaps {
			codes = append(codes, string(gap.Code))
		}
		kit.Equal(t, step.name, [2]int{s.WritesChecked, s.ErrorsCaught}, [2]int{step.writes, step.errors})
		kit.Equal(t, step.name, strings.Join(codes, " "), step.gaps)
	}
	all := Summarize(append(entries, Entry{Failure: "no session"}, Entry{Session: "other", Event: SessionEnd}))
	kit.Equal(t, "sessions", len(all), 2)
	kit.Equal(t, "waited and failed", fmt.Sprint(all[0].WaitedSeconds, all[0].FailedCalls), "4 1")
	kit.Equal(t, "ended", [2]bool{all[0].Ended, all[1].Ended}, [2]bool{false, true})
}
