package daemon

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// isHeldBy reports whether a process has the socket open. The id in a greeting from another namespace would be
// a stranger's here. The peer's credentials are no help: they are of the hook that made the socket.
func (a Address) isHeldBy(pid int) bool {
	open := map[string]bool{}
	descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
	for _, descriptor := range descriptors {
		target, _ := os.Readlink(descriptor)
		open[target] = true
	}
	const inodeField = 6
	table, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/unix", pid))
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		// The daemon may have reached the folder by another path.
		isNamed := strings.HasSuffix(line, "/"+filepath.Base(a.Socket())+"\n")
		if isNamed && len(fields) > inodeField && open["socket:["+fields[inodeField]+"]"] {
			return true
		}
	}
	return false
}
