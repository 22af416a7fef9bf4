package activity

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
	"github.com/lspfleet/lspfleet/test/rerun"
)

func TestTheLogGoesOnAfterAFullDisk(t *testing.T) {
	if !rerun.EnteredOwnMounts(t) {
		return
	}
	dir := t.TempDir()
	kit.Check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=128k"))
	defer func() { kit.Check(t, syscall.Unmount(dir, 0)) }()
	log := Log{filepath.Join(dir, "log")}
	kit.Write(t, dir, "other", strings.Repeat("a", 64<<10))
	var err error
	written := -1
	for ; err == nil; written++ {
		err = log.Append(Entry{Session: "before", ToModel: strings.Repeat("a", maxTextBytes)})
	}
	kit.Contains(t, fmt.Sprint(err), "no space left")

	kit.Check(t, os.Remove(filepath.Join(dir, "other")))
	kit.Check(t, log.Append(Entry{Session: "after"}))
	reader := &Reader{Log: log}
	kit.Equal(t, "entries", sessions(t, reader), strings.Repeat("before ", written)+"after")
	kit.Equal(t, "torn lines", reader.Damaged, 1)
}

func TestTheLogIsPrivateAndOnlyInRegularFiles(t *testing.T) {
	log, reader := newLog(t)
	kit.Check(t, log.Append(Entry{Session: "one"}))
	kit.Check(t, syscall.Mkfifo(log.path(2), 0o600))
	kit.Check(t, log.Append(Entry{Session: "two"}))
	kit.Check(t, os.Symlink(log.path(1), log.path(4)))
	kit.Check(t, log.Append(Entry{Session: "three"}))
	kit.Equal(t, "entries", sessions(t, reader), "one two three")
	for path, want := range map[string]os.FileMode{log.Dir: 0o700, log.path(1): 0o600, log.path(5): 0o600} {
		info, err := os.Stat(path)
		kit.Check(t, err)
		kit.Equal(t, path, info.Mode().Perm(), want)
	}
}
