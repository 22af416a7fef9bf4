package catalog

import (
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// This file finds how much memory the fleet's defaults may count on.

// machineMemoryMB is the machine's memory, or a container's share of it.
func machineMemoryMB() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info)                            // it fails only for a bad address
	total := uint64(info.Unit) * uint64(info.Totalram) //nolint:unconvert // it has 32 bits on some machines
	for _, file := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(file)
		if limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
			total = min(total, limit)
		}
	}
	return int(total >> 20)
}
