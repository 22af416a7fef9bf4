package toolchain

import (
	"fmt"
	"os"
	"path/filepath"
)

// This file makes files that a program is given in place of those of a project that it
// must not run, or cannot see.

// StandIns lie beside the program's scratch, where it cannot write.
type StandIns struct {
	dir   string
	files []standIn
}

// A standIn has a text, or else is a symbolic link.
type standIn struct{ path, text, link string }

// NewStandInName is a name that no stand-in has so far.
func (k *Kit) NewStandInName() string { return fmt.Sprint(len(k.Found.StandIns.files)) }

// StandInPath is where the stand-in of a name will lie. A name may have folders in it.
func (k *Kit) StandInPath(name string) string { return filepath.Join(k.Found.StandIns.dir, name) }

// StandIn adds a file, and returns its path. [StandIns.Write] makes it.
func (k *Kit) StandIn(name, text string) string {
	file := standIn{path: k.StandInPath(name), text: text}
	k.Found.StandIns.files = append(k.Found.StandIns.files, file)
	return file.path
}

// StandInLink adds a symbolic link.
func (k *Kit) StandInLink(name, target string) {
	link := standIn{path: k.StandInPath(name), link: target}
	k.Found.StandIns.files = append(k.Found.StandIns.files, link)
}

// Write makes the files, in place of those of an earlier start.
func (s StandIns) Write() error {
	if s.files == nil {
		return nil
	}
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	for _, file := range s.files {
		if err := file.write(); err != nil {
			return err
		}
	}
	return nil
}

func (f standIn) write() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	if f.link != "" {
		return os.Symlink(f.link, f.path)
	}
	return os.WriteFile(f.path, []byte(f.text), 0o700)
}
