package daemon

import (
	"context"
	"os"
	"runtime"
	"syscall"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file retires the daemon of the first release, which keeps no records and knows no request to stop.
//
// It has an address of its own. That release's `lspfleet mcp` lives as long as its agent, and fails every call while
// a daemon of another protocol is at its address. With none there, it does the work itself.

// formerMemory is how long that daemon keeps a session that is not used.
const formerMemory = 30 * time.Minute

func (a Address) former() Address { return Address{stem: a.formerStem, user: a.user} }

// lossNote is written when that daemon is stopped.
func (a Address) lossNote() string { return a.NotePath("the first release's daemon") }

// HasFormerSessions reports whether a session with no record may be one of that daemon's.
func (a Address) HasFormerSessions() bool {
	// The note is written before the daemon goes, so in this order one of the two is seen.
	if conn, err := a.former().dial(); err == nil {
		_ = conn.Close()
		return true
	}
	note, err := os.Stat(a.lossNote())
	return err == nil && time.Since(note.ModTime()) < formerMemory
}

// StopFormer ends that daemon and returns its process id, or else [ErrAbsent].
func (a Address) StopFormer(ctx context.Context) (pid int, err error) {
	former := a.former()
	conn, err := former.Connect(ctx)
	if err != nil {
		return 0, err
	}
	// While it has a client, it does not exit as idle and leave its id to another process.
	defer conn.Close()
	process, err := os.FindProcess(conn.PID)
	if err != nil {
		return 0, ErrAbsent
	}
	defer func() { _ = process.Release() }()
	if conn.PID <= 0 || !former.isHeldBy(conn.PID) {
		return 0, service.Errorf(messages.CodeDenied,
			"an earlier version's daemon at %s runs out of reach, as in a container; end it there", former.Socket())
	}
	if err := settings.WritePrivate(a.lossNote(), nil); err != nil {
		return 0, a.unusable(err)
	}
	// Windows has no gentler way. The servers end with the daemon there too.
	signal := os.Kill
	if runtime.GOOS != "windows" {
		signal = syscall.SIGTERM
	}
	_ = process.Signal(signal) // the wait shows whether it has worked
	return conn.PID, former.awaitLeaving(ctx, conn.PID)
}
