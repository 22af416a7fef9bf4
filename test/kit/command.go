package kit

import (
	"fmt"
	"os/exec"
	"runtime/debug"
	"slices"
)

// BuildCommand builds the lspfleet command, with the race detector if the tests have it. So it
// takes their compiled packages, and only has to be linked, which is quick with no debug information.
func BuildCommand(program string) error {
	const source = "github.com/lspfleet/lspfleet/cmd/lspfleet"
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	build := exec.Command("go", "build", fmt.Sprintf("-race=%t", race), "-ldflags=-w", "-buildvcs=false", "-o", program, source)
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("building the command: %w: %s", err, out)
	}
	return nil
}
