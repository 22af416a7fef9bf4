package toolchain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
)

// StandIns are files that a server is given in place of those of a project that it
// must not run, or cannot see. They lie beside its scratch, where it cannot write.
type StandIns struct {
	dir   string
	files []standIn
}

// A standIn has a text, or else is a symbolic link.
type standIn struct{ path, text, link string }

// Write makes the files, in place of those of an earlier start.
func (s StandIns) Write() error {
	if s.files == nil {
		return nil
	}
	err := os.RemoveAll(s.dir)
	for _, f := range s.files {
		if err = cmp.Or(err, os.MkdirAll(filepath.Dir(f.path), 0o700)); f.link != "" {
			err = cmp.Or(err, os.Symlink(f.link, f.path))
		} else {
			err = cmp.Or(err, os.WriteFile(f.path, []byte(f.text), 0o700))
		}
	}
	return err
}

func (s *StandIns) newPath() string { return filepath.Join(s.dir, fmt.Sprint(len(s.files))) }

// interpreter adds a script that answers for a virtualenv's Python. pyright asks
// one for its version and its search path, and has no setting for the first.
func (s *StandIns) interpreter(v projects.Virtualenv, paths []string) string {
	script := standIn{path: s.newPath(), text: "#!/bin/sh\ncase $* in\n"}
	if v.Version != "" {
		script.text += `*version_info*) echo '[` + strings.Replace(v.Version, ".", ",", 1) + `,0,"final",0]' ;;` + "\n"
	}
	// In JSON a quote has an escape, and so no name can end the shell's quoting.
	answer := strings.ReplaceAll(string(preset.Merge(object("path", paths), object("prefix", v.Dir))), "'", `\u0027`)
	script.text += `*prefix*) printf %s '` + answer + "' ;;\n*) exit 1 ;;\nesac\n"
	s.files = append(s.files, script)
	return script.path
}

// virtualenv adds one with the packages of v, and a home that can be seen. Without
// that, ty drops the virtualenv and all of the project's settings.
func (s *StandIns) virtualenv(v projects.Virtualenv) string {
	dir := s.newPath()
	s.files = append(s.files,
		standIn{path: filepath.Join(dir, "pyvenv.cfg"), text: "home = /usr/bin\nversion = " + v.Version + "\n"},
		standIn{path: filepath.Join(dir, "lib"), link: filepath.Join(v.Dir, "lib")})
	return dir
}
