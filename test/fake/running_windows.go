package fake

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/test/fake/script"
)

// Running lists the processes of the fakes with a tag, and their children. Each keeps a
// file open, which nobody can remove while it lives.
func Running(tag string) (pids []int) {
	stem := script.SignOfLife(Program(), tag)
	files, _ := filepath.Glob(stem + "*")
	for _, file := range files {
		if err := os.Remove(file); err != nil && !errors.Is(err, fs.ErrNotExist) {
			pid, _ := strconv.Atoi(strings.TrimPrefix(file, stem))
			pids = append(pids, pid)
		}
	}
	return pids
}

// CountsProcesses is for Linux's cgroups.
func CountsProcesses(string) bool { return false }
