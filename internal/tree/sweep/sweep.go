// Package sweep has other names for the watcher of package tree.
package sweep

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/tree"
)

type (
	Change   = tree.Change
	Tree     = tree.Watcher
	Reader   = tree.Reader
	Registry = tree.Watchers
)

// Scan is [tree.Watch].
func Scan(ctx context.Context, root string, limit int) (*Tree, []string, error) {
	w, err := tree.Watch(ctx, tree.Source{Root: root, MaxEntries: limit, Stores: tree.UsualStores})
	return w, w.Secrets(), err
}
