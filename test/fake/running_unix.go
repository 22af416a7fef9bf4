//go:build unix

package fake

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
)

// This file finds a test's fakes among the machine's processes, by the tag in their arguments.

// Running lists the processes of the fakes with a tag, and their children.
func Running(tag string) (pids []int) {
	quoted, _ := json.Marshal(tag)
	for pid, args := range commandLines() {
		if bytes.HasPrefix(args, []byte(Program())) && bytes.Contains(args, quoted) {
			pids = append(pids, pid)
		}
	}
	return pids
}

func commandLines() map[int][]byte {
	lines := map[int][]byte{}
	if runtime.GOOS != "linux" {
		table, _ := exec.Command("ps", "-A", "-ww", "-o", "pid=", "-o", "args=").Output()
		for line := range bytes.Lines(table) {
			number, args, _ := bytes.Cut(bytes.TrimSpace(line), []byte(" "))
			pid, _ := strconv.Atoi(string(number))
			lines[pid] = args
		}
		return lines
	}
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			lines[pid], _ = os.ReadFile("/proc/" + e.Name() + "/cmdline")
		}
	}
	return lines
}

// CountsProcesses reports whether the kernel counts the processes of a running fake
// in a cgroup of its own.
func CountsProcesses(tag string) bool {
	for _, pid := range Running(tag) {
		cgroups, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cgroup", pid))
		for line := range strings.Lines(string(cgroups)) {
			fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
			controllers, path := fields[1], fields[2]
			_, err := os.Stat(filepath.Join("/sys/fs/cgroup", controllers, path, "pids.max"))
			if err == nil && strings.Contains(line, "lspfleet-sandbox-") {
				return true
			}
		}
	}
	return false
}
