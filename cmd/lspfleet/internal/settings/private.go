package settings

import (
	"errors"
	"os"
	"path/filepath"
)

// WritePrivate replaces a file in one step, so that a reader never finds half of it. Only the user can
// read it, or a folder that is made for it.
func WritePrivate(path string, data []byte) error {
	dir := filepath.Dir(path)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	next, err := os.CreateTemp(dir, "new-*"+filepath.Ext(path))
	if err != nil {
		return err
	}
	_, err = next.Write(data)
	err = errors.Join(err, next.Close())
	if err == nil {
		err = os.Rename(next.Name(), path)
	}
	if err != nil {
		_ = os.Remove(next.Name()) // the first error is the one to report
	}
	return err
}
