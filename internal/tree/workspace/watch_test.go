//go:build linux || darwin

package workspace

import (
	"os"
	"testing"
)

func TestWatch(t *testing.T) {
	for name, noticed := range map[string]string{
		"store/package/a": "store", "store/.cache/a": "", "store/__pycache__/a": "", "store/old/b": "",
		"record": "record", "later/a": "later", "other": "",
	} {
		w := fixture(t)
		write(t, w.Abs("store/old/a"), "")
		write(t, w.Abs("record"), "")
		watch := NewWatch([]string{w.Abs("store"), w.Abs("record"), w.Abs("later")})
		write(t, w.Abs(name), "text")
		if got, _ := w.Rel(watch.Changed()); got != noticed {
			t.Errorf("after %s was written, %q is said to have changed", name, got)
		}
		must(t, os.RemoveAll(w.Abs("store")))
		if watch.Changed() == "" {
			t.Error("a folder went unnoticed")
		}
	}
}
