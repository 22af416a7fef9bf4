//go:build linux && (amd64 || arm64)

package view_test

import (
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict/view"
	"github.com/lspfleet/lspfleet/test/kit"
)

// settle waits until a further change to a file would show in its stamp.
func (f *fixture) settle(name string) {
	stamp, err := workspace.Lstamp(f.path(name))
	kit.Check(f.t, err)
	kit.Eventually(f.t, "the file to settle", func() bool { return stamp.SettledAt(time.Now()) })
}

// second is the time that a program sees on main.txt.
func (f *fixture) second() int64 {
	second, err := strconv.ParseInt(strings.TrimSpace(f.shell("stat -c %Y main.txt")), 10, 64)
	kit.Check(f.t, err)
	return second
}

func givesEachTextItsOwnTime(f *fixture) {
	seen := map[int64]bool{f.second(): true}
	wantNewTime := func(after string) int64 {
		f.t.Helper()
		cached := time.Now().Unix()
		second := f.second()
		if second <= cached || seen[second] {
			f.t.Errorf("after %s the time is %d; a cache may be from %d, and has seen %v", after, second, cached, seen)
		}
		seen[second] = true
		return second
	}
	f.spec.Layer = []view.File{text("main.txt", "one\n")}
	wantNewTime("a layer")
	f.spec.Layer = []view.File{text("main.txt", "two\n")}
	wantNewTime("another layer")
	f.spec.Layer = nil
	wantNewTime("the layer's end")

	f.spec.Changed = []string{"main.txt"}
	f.write("work/main.txt", "edit\n")
	wantNewTime("an edit")

	old, past := f.write("old", "move\n"), time.Now().Add(-time.Hour)
	kit.Check(f.t, os.Chtimes(old, past, past))
	kit.Check(f.t, os.Rename(old, f.path("work/main.txt")))
	f.settle("work/main.txt")
	moved := wantNewTime("a move")
	kit.Equal(f.t, "the time after no change", f.second(), moved)
}

func TestAChangedFileKeepsATimeThatCanBeTrusted(t *testing.T) {
	kit.Slow(t)
	for _, s := range []setting{namespaces, unconfined} {
		t.Run(s.name, func(t *testing.T) {
			f := newFixture(t, s)
			f.spec.Changed = []string{"main.txt"}
			info, err := os.Stat(f.path("work/main.txt"))
			kit.Check(t, err)
			kit.Eventually(t, "the file to be a second old", func() bool { return time.Since(info.ModTime()) > time.Second })
			kit.Equal(t, "its time", f.second(), info.ModTime().Unix())
		})
	}
}
