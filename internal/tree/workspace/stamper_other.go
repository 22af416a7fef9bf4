//go:build !linux

package workspace

import "path/filepath"

// A Stamper stamps the files of one folder.
type Stamper struct{ dir string }

// NewStamper makes the stamper of a folder.
func NewStamper(dir string) Stamper { return Stamper{dir} }

// Lstamp is [Lstamp] for a name in the folder, or for "." the folder itself.
func (d Stamper) Lstamp(name string) Stamp {
	stamp, _ := Lstamp(filepath.Join(d.dir, name))
	return stamp
}

// Close does nothing here.
func (Stamper) Close() {}
