//go:build linux

package e2e

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// again runs the package in another process, with a variable set, but for some tests that would prove
// nothing new there. It reports whether this is that process.
func again(t *testing.T, variable string, except []string) bool {
	if os.Getenv(fake.ClusterVariable)+os.Getenv(kit.UnconfinedVariable) != "" {
		return os.Getenv(variable) != ""
	}
	kit.Slow(t)
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.timeout=15m", "-test.skip=^("+strings.Join(except, "|")+")$")
	cmd.Env = append(os.Environ(), variable+"=1")
	if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), "PASS") {
		t.Fatalf("%v\n%s", err, output)
	}
	return false
}

// testsIn lists the tests of some files.
func testsIn(t *testing.T, files ...string) (names []string) {
	declaration := regexp.MustCompile(`(?m)^func (Test\w+)`)
	for _, file := range files {
		text, err := os.ReadFile(file + "_test.go")
		kit.Check(t, err)
		for _, match := range declaration.FindAllStringSubmatch(string(text), -1) {
			names = append(names, match[1])
		}
	}
	return names
}

func TestAllOfThisThroughACluster(t *testing.T) {
	// These are slow, and are about what passes between a worker and its server.
	except := append(testsIn(t, "protocol", "strategies"), "TestDeadlineIsForEachAnswer", "TestLoadingThatNeverEnds")
	if again(t, fake.ClusterVariable, except) {
		kit.Equal(t, "the rig has a client", fake.New(t, fake.Setup{}).Client != nil, true)
	}
}

func TestAllOfThisUnconfined(t *testing.T) {
	// These are about what is said to a server and made of its answers, which no sandbox changes.
	except := testsIn(t, "account", "freshness", "late", "precedent", "protocol", "report", "strategies")
	if again(t, kit.UnconfinedVariable, except) {
		kit.Equal(t, "the engine is unconfined", fake.New(t, fake.Setup{}).Engine.Stats().Unconfined, true)
	}
}
