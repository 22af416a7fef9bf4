package tree

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file lists all that lies at a path, with no regard to what is ignored, installed or cached. It
// keeps nothing between calls, so it is for small trees.

// A Stamped is a file, a link or a folder in one state.
type Stamped struct {
	Abs   string
	Mode  fs.FileMode
	Size  int64
	Stamp workspace.Stamp
}

// ErrTooMany ends a list that has reached its bound.
var ErrTooMany = errors.New("there are too many files")

// AppendStamps adds top and all below it to a list, each folder just before its entries. It follows no link.
func AppendStamps(ctx context.Context, list []Stamped, top string, maxEntries int, skips func(abs string) bool) ([]Stamped, error) {
	err := filepath.WalkDir(top, func(abs string, entry fs.DirEntry, err error) error {
		isSkipped := skips(abs)
		switch {
		case err != nil:
			return err
		case isSkipped && entry.IsDir():
			return fs.SkipDir
		case isSkipped:
			return nil
		case len(list) >= maxEntries:
			return ErrTooMany
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		list = append(list, Stamped{Abs: abs, Mode: info.Mode(), Size: info.Size(), Stamp: workspace.StampOf(info)})
		return ctx.Err()
	})
	return list, err
}
