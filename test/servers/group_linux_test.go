package servers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

// With no sandbox, only the process group is ended. gopls would start its telemetry in a session of its own.
func TestNoChildOfGoplsLeavesItsProcessGroup(t *testing.T) {
	t.Parallel()
	p := named("gopls").open(t, "unconfined", kit.Workspace(t, "-- go.mod --\nmodule m\n"))
	kit.Check(t, p.session.Start(t.Context(), "gopls"))
	server := p.engine.Stats().Servers[0].PID
	group, err := syscall.Getpgid(server)
	kit.Check(t, err)
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", server))
	if lists == nil {
		t.Fatal("the server's children cannot be listed")
	}
	for _, list := range lists {
		children, _ := os.ReadFile(list) // the thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(child)
			if its, err := syscall.Getpgid(pid); err == nil && its != group {
				command, _ := os.ReadFile("/proc/" + child + "/cmdline")
				t.Errorf("%q has left the group", command)
			}
		}
	}
}
