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

// TestAllOfThisThroughACluster runs the package again, with a hub between each session
// and its engine.
func TestAllOfThisThroughACluster(t *testing.T) {
	if os.Getenv(fake.ClusterVariable) != "" {
		kit.Equal(t, "the rig has a client", fake.New(t, fake.Setup{}).Client != nil, true)
		return
	}
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=15m")
	cmd.Env = append(os.Environ(), fake.ClusterVariable+"=1")
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
}
