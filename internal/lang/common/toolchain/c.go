package toolchain

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
)

// allErrors are the flags without which Clang stops at a file's 20th error, or at
// its first.
var allErrors = []string{"-ferror-limit=0", "-Wno-fatal-errors"}

// cToolchain tells clangd where the workspace's flags are, or guesses some.
func cToolchain(_ context.Context, s *search) error {
	found := projects.NewC(s.view)
	s.Environment, s.Options = found, object("fallbackFlags", slices.Concat(found.Guessed, allErrors))
	if dir := cmp.Or(s.copyDatabase(found.OnlyDatabase()), found.Database); dir != "" {
		s.Options = preset.Merge(s.Options, object("compilationDatabasePath", dir))
	}
	return nil
}

// copyDatabase makes a stand-in for a compilation database, with allErrors in each
// command, and returns its folder. clangd could add flags by itself only with its
// configuration files on, and then it would obey the workspace's too.
func (s *search) copyDatabase(database string) string {
	if database == "" || s.Workspace == nil {
		return ""
	}
	rel, _ := s.Workspace.Rel(database)
	file, err := s.Workspace.Read(rel)
	var units []struct {
		Directory string   `json:"directory"`
		File      string   `json:"file"`
		Command   string   `json:"command,omitempty"`
		Arguments []string `json:"arguments,omitempty"`
	}
	if err != nil || json.Unmarshal([]byte(file.Text), &units) != nil {
		return ""
	}
	for i, u := range units {
		// What follows "--" is taken for files.
		if u.Arguments != nil {
			end := slices.Index(append(slices.Clip(u.Arguments), "--"), "--")
			units[i].Arguments = slices.Insert(u.Arguments, end, allErrors...)
		} else {
			end := strings.Index(u.Command+" -- ", " -- ")
			units[i].Command = u.Command[:end] + " " + strings.Join(allErrors, " ") + u.Command[end:]
		}
	}
	text, _ := json.Marshal(units) // it holds only strings
	dir := s.StandIns.newPath()
	s.StandIns.files = append(s.StandIns.files, standIn{path: filepath.Join(dir, "compile_commands.json"), text: string(text)})
	return dir
}
