package scratch

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file marks an engine's folder as in use, and removes those that a killed host has left.

const claimName = "claim"

// claim keeps a file open in an engine's folder. Windows lets nobody remove that while
// the host lives, so a folder without one is an orphan.
func claim(path string) (*os.File, error) { return os.Create(filepath.Join(path, claimName)) }

// isClaimOf is always true, since the claim keeps the folder from being removed.
func isClaimOf(*os.File, string) bool { return true }

func removeOrphans(base string) {
	entries, _ := os.ReadDir(base)
	for _, e := range entries {
		if !e.IsDir() || !strings.HasPrefix(e.Name(), workspace.ScratchPrefix) {
			continue
		}
		path := filepath.Join(base, e.Name())
		if err := os.Remove(filepath.Join(path, claimName)); err == nil {
			_ = removeAll(path)
		}
	}
}
