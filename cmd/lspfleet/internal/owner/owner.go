// Package owner identifies the agent that runs a hook or an MCP server, by its
// process.
package owner

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A Process is named by its id and the time of its start, which no other has. It is
// zero if it is not known, as on a system with no /proc.
type Process struct {
	PID     int    `json:"pid"`
	Started string `json:"started"`
}

var shells = []string{"sh", "ash", "bash", "busybox", "dash", "fish", "ksh", "zsh"}

// Find returns the nearest ancestor of this process that is not a shell.
func Find() Process {
	for pid := os.Getppid(); ; {
		p, parent := look(pid)
		if program, _ := os.Readlink(p.file("exe")); !slices.Contains(shells, filepath.Base(program)) {
			return p
		}
		pid = parent
	}
}

func look(pid int) (p Process, parent int) {
	stat, _ := os.ReadFile(Process{PID: pid}.file("stat"))
	// The fields from the third on follow the program's name, which may hold anything.
	fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:]))
	const parentField, startField = 4 - 3, 22 - 3
	if len(fields) <= startField {
		return Process{}, 0
	}
	parent, _ = strconv.Atoi(fields[parentField])
	return Process{pid, fields[startField]}, parent
}

func (p Process) file(name string) string { return "/proc/" + strconv.Itoa(p.PID) + "/" + name }

// Dir is the process's working folder as it is now, or "".
func (p Process) Dir() string {
	dir, _ := os.Readlink(p.file("cwd"))
	return dir
}

// HasEnded reports whether a process that was known is gone.
func (p Process) HasEnded() bool {
	now, _ := look(p.PID)
	return p.PID != 0 && now != p
}
