//go:build unix

package scratch

import (
	"os"
	"path/filepath"
	"testing"
)

func TestARemovedStoreIsMadeAndClaimedAgain(t *testing.T) {
	base, key := filepath.Join(t.TempDir(), "base"), Key{name: "server", label: "label"}
	s := open(t, base, t.TempDir())
	warm, _ := prepared(t, s, key, true)
	write(t, warm.Path()+"/cached", "text")
	must(t, warm.Freeze())
	d, _ := prepared(t, s, key, false)

	must(t, os.RemoveAll(base))
	template, err := d.Prepare(key, false)
	must(t, err)
	open(t, base, "") // This removes what is not claimed.
	if !exists(d.Path()+"/tmp") || contents(t, template)["cached"] != "text" {
		t.Errorf("the new store has %v", contents(t, base))
	}
}

func TestALinkInPlaceOfARemovedStoreIsRefused(t *testing.T) {
	s, elsewhere := open(t, t.TempDir(), ""), t.TempDir()
	must(t, os.Remove(s.path))
	must(t, os.Symlink(elsewhere, s.path))
	_, err := s.NewDir().Prepare(Key{}, false)
	if written := contents(t, elsewhere); err == nil || len(written) > 0 {
		t.Errorf("the error is %v, and %v was written", err, written)
	}
}
