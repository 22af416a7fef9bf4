package service

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/test/kit"
	"github.com/lspfleet/lspfleet/test/rerun"
)

func TestAFullDiskLeavesNoOutdatedRecord(t *testing.T) {
	if !rerun.EnteredOwnMounts(t) {
		return
	}
	dir := t.TempDir()
	kit.Check(t, syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=64k"))
	defer func() { kit.Check(t, syscall.Unmount(dir, 0)) }()
	path := filepath.Join(dir, "a.json")
	kit.Check(t, writeRecord(path, recordFile{Format: recordFormat}))

	err := writeRecord(path, recordFile{Format: recordFormat, Members: []memberRecord{{Record: make([]byte, 1<<20)}}})
	kit.Contains(t, fmt.Sprint(err), "no space left")
	_, err = readRecord(path)
	kit.Contains(t, fmt.Sprint(err), "damaged")
	kit.Equal(t, "files", len(newestFirst(dir)), 1)
}

func TestRecordsExpire(t *testing.T) {
	dir := t.TempDir()
	for name, age := range map[string]time.Duration{"old.json": recordLife + time.Hour, "recent.json": recordLife - time.Hour} {
		kit.Write(t, dir, name, "")
		kit.Check(t, os.Chtimes(filepath.Join(dir, name), time.Time{}, time.Now().Add(-age)))
	}
	kit.Check(t, writeRecord(filepath.Join(dir, "new.json"), recordFile{Format: recordFormat}))
	left := newestFirst(dir)
	kit.Equal(t, "files", len(left), 2)
	kit.Equal(t, "the oldest", left[1].Name(), "recent.json")
}

func TestTheFirstFormatOpens(t *testing.T) {
	dir := t.TempDir()
	// This text must never change: it is what users have stored.
	kit.Write(t, dir, "a.json", `{"format":1,"session":"hook s","owner":{"pid":7,"started":"9"},"has_ended":true,"loss":"why",
"members":[{"root":"/shop"},{"agent":"a","root":"/shop","record":"dGV4dA=="}]}`)
	file, err := readRecord(filepath.Join(dir, "a.json"))
	kit.Check(t, err)
	kit.Equal(t, "the record", fmt.Sprintf("%s %v %t %s %q", file.Session, file.Owner, file.HasEnded, file.Loss, file.Members),
		`hook s {7 9} true why [{"" "/shop" ""} {"a" "/shop" "text"}]`)
}
