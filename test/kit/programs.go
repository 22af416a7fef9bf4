package kit

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// This file finds the real servers and checkers, and says when a test may do without them.

// Slow skips a test under -short, which is for the loop of a person at work.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip("it is slow, or needs a real server or checker")
	}
}

// ToolsDir is the folder that .ci/install fills.
func ToolsDir() string {
	cache, _ := os.UserCacheDir()
	return filepath.Join(cache, "lspfleet-tools")
}

// Program finds a pinned program, or else one on PATH. If there is none it skips
// the test, or in CI fails it. Under -short it always skips.
func Program(t testing.TB, name string) string {
	t.Helper()
	Slow(t)
	for _, candidate := range []string{filepath.Join(ToolsDir(), "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil && !isImpostor(path) {
			return path
		}
	}
	Missing(t, name)
	return ""
}

// isImpostor reports whether a program has a server's name but is no server: the
// shim that rustup leaves for a missing component, or tsc before TypeScript 7.
func isImpostor(path string) bool {
	name := filepath.Base(path)
	if name != "rust-analyzer" && name != "tsc" || strings.HasPrefix(path, ToolsDir()) {
		return false
	}
	version, err := exec.Command(path, "--version").Output()
	return err != nil || regexp.MustCompile(`^Version [1-6]\.`).Match(version)
}

// Missing skips a test for want of something, or in CI fails it.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is not installed; run .ci/install", what)
	}
	t.Skipf("%s is not installed; run .ci/install", what)
}
