package scratch

import (
	"os"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/test/rerun"
)

func TestAWatchRemembersAFullDisk(t *testing.T) {
	if !rerun.EnteredOwnMounts(t) {
		return
	}
	// Under each of these, one more file leaves too little.
	for _, options := range []string{"size=16m", "size=32m,nr_inodes=69"} {
		disk := t.TempDir()
		must(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, options))
		t.Cleanup(func() { must(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
		d, _ := prepared(t, open(t, disk, ""), Key{}, false)
		watch := d.Watch()
		t.Cleanup(watch.Stop)
		must(t, watch.Err())

		temporary := filepath.Join(d.Path(), "file")
		write(t, temporary, "text")
		if d.CheckSpace() == nil {
			t.Fatalf("with %s, the disk does not count as full", options)
		}
		for !watch.hasSeenFull() {
			runtime.Gosched()
		}
		must(t, os.Remove(temporary))
		must(t, d.CheckSpace())
		if watch.Err() == nil {
			t.Errorf("with %s, the watch has forgotten", options)
		}
	}
}

func (w *Watch) hasSeenFull() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.full != nil
}
