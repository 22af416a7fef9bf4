package scratch

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

const claimName = "claim"

// claim keeps a file open in an engine's folder. Windows lets nobody remove that while
// the host lives, and that is how an orphan is told from a live one.
func claim(path string) (*os.File, error) { return os.Create(filepath.Join(path, claimName)) }

// isClaimOf is always true, since the claim keeps the folder from being removed.
func isClaimOf(*os.File, string) bool { return true }

func removeOrphans(base string) {
	entries, _ := os.ReadDir(base)
	for _, e := range entries {
		if path := filepath.Join(base, e.Name()); e.IsDir() && strings.HasPrefix(e.Name(), workspace.ScratchPrefix) && os.Remove(filepath.Join(path, claimName)) == nil {
			_ = removeAll(path)
		}
	}
}
