// Package script is the fake server's one argument. It is apart from package
// fake so that the server links none of the engine, and starts quickly.
package script

import (
	"fmt"
	"hash/crc32"
	"path/filepath"
)

// A Mode is a way to deliver diagnostics.
type Mode string

// The modes.
const (
	Pull        Mode = ""
	Push        Mode = "push"
	Unversioned Mode = "unversioned"
	// Registered offers pulls by dynamic registration only.
	Registered Mode = "registered"
)

// Modes lists the modes that need no configuration.
var Modes = []Mode{Pull, Push, Unversioned}

// A Script is how the fake behaves throughout its life.
type Script struct {
	// Tag tells this test's processes from those of others.
	Tag  string
	Mode Mode
	// Source labels its diagnostics.
	Source string
	// Banner is printed before the first frame.
	Banner string
	// OnStart and OnShutdown are commands to run before answering initialize
	// and shutdown.
	OnStart, OnShutdown string
	// OnFix is one to run before answering a question about quick fixes.
	OnFix string
	// Loading names a gate. Until it opens, the fake reports work in progress
	// and gives empty answers.
	Loading string
	// Quiet keeps it from pushing for a file that was clean and still is.
	Quiet bool
	// Terse has it push only a list that differs from its last, and so none for a
	// file that was always clean. To a pull it says that all is well.
	Terse bool
	// Blind has it miss the generic planted fault.
	Blind bool
	// StaysInGroup keeps its children in its process group, which is all that the
	// unconfined backend ends on Unix.
	StaysInGroup bool
	// Capabilities, if set, is the JSON that it offers in place of its own.
	Capabilities string
}

// SignOfLife is the path, less a process id, of the file that each fake with a tag keeps
// open on Windows.
func SignOfLife(program, tag string) string {
	return filepath.Join(filepath.Dir(program), fmt.Sprintf("%x.", crc32.ChecksumIEEE([]byte(tag))))
}
