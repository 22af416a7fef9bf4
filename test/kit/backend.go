package kit

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
)

// UnconfinedVariable, if set, has the suites run their servers with no sandbox.
const UnconfinedVariable = "LSPFLEET_TEST_UNCONFINED"

// Unconfined reports whether they do, as they must on other systems than Linux.
func Unconfined() bool { return runtime.GOOS != "linux" || os.Getenv(UnconfinedVariable) != "" }

// Backends are those to test with, the default first.
func Backends() []string {
	if Unconfined() {
		return []string{"unconfined"}
	}
	return []string{"namespaces", "landlock"}
}

// Bubblewrap is the manual's example of a wrapper.
func Bubblewrap(t testing.TB) lspfleet.SandboxConfig {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	page, err := os.ReadFile(filepath.Join(here, "../../../docs/sandbox.md"))
	Check(t, err)
	_, example, _ := strings.Cut(string(page), "```toml\n")
	example, _, _ = strings.Cut(example, "```")
	cfg, err := lspfleet.ParseConfig([]byte(example))
	Check(t, err)
	cfg.Sandbox.Wrapper[0] = Program(t, "bwrap")
	return cfg.Sandbox
}
