//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// again runs the package in another process, with a variable set. There it reports
// whether this is that process.
func again(t *testing.T, variable string) bool {
	if os.Getenv(fake.ClusterVariable)+os.Getenv(kit.UnconfinedVariable) != "" {
		return os.Getenv(variable) != ""
	}
	kit.Slow(t)
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=15m")
	cmd.Env = append(os.Environ(), variable+"=1")
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

func TestAllOfThisThroughACluster(t *testing.T) {
	if again(t, fake.ClusterVariable) {
		kit.Equal(t, "the rig has a client", fake.New(t, fake.Setup{}).Client != nil, true)
	}
}

func TestAllOfThisUnconfined(t *testing.T) {
	if again(t, kit.UnconfinedVariable) {
		kit.Equal(t, "the engine is unconfined", fake.New(t, fake.Setup{}).Engine.Stats().Unconfined, true)
	}
}
