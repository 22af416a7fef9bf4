package daemon

import (
	"cmp"
	"os"
	"runtime/debug"
	"sync"

	"golang.org/x/mod/semver"
)

// This file tells when a daemon is out of date. There are two ways, and neither lets two programs take turns
// at ending each other's daemon:
//
//   - A daemon ends by itself once its program's file is replaced or removed.
//   - A hook stops the daemon of an older program. The order of programs is total, so the older never does the same.

// A build places a program among those that speak its protocol.
type build struct {
	Version string `json:"version"`
	// Modified is the time of the program's file in nanoseconds. It orders builds of one version.
	Modified int64 `json:"modified"`
}

// A program is this process's own file, as it was when first looked at.
type program struct {
	build
	path string
	// file is nil if it cannot be told from another.
	file os.FileInfo
}

var ownProgram = sync.OnceValue(func() (p program) {
	if info, ok := debug.ReadBuildInfo(); ok {
		p.Version = info.Main.Version
	}
	p.path, _ = os.Executable() // the look at "" fails
	file, err := os.Stat(p.path)
	if err != nil {
		return p
	}
	p.Modified = file.ModTime().UnixNano()
	// Windows reads a file's identity only at the first comparison, and may fail to.
	if os.SameFile(file, file) {
		p.file = file
	}
	return p
})

func (p program) isReplaced() bool {
	if p.file == nil {
		return false
	}
	now, err := os.Stat(p.path)
	return err != nil || !os.SameFile(now, p.file) || now.Size() != p.file.Size() || !now.ModTime().Equal(p.file.ModTime())
}

// isOlderThan takes a build with no version, such as "(devel)", for older than any with one.
func (g greeting) isOlderThan(other greeting) bool {
	order := cmp.Or(
		cmp.Compare(g.Protocol, other.Protocol),
		semver.Compare(g.Build.Version, other.Build.Version),
		cmp.Compare(g.Build.Modified, other.Build.Modified),
	)
	return order < 0
}

// IsOlder reports whether the daemon is of an older program than this one.
func (c *Conn) IsOlder() bool {
	return c.hello.isOlderThan(greeting{Protocol: protocol, Build: ownProgram().build})
}

// Suits reports whether the daemon understands this program, and answers as well as it would.
func (c *Conn) Suits() bool { return c.hello.Protocol == protocol && !c.IsOlder() }
