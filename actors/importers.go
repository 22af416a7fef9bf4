package actors

import (
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/ledger"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/position"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds the breakage that a server's references and diagnostics miss.

// lostNames lists the names under which the deleted files were imported, where
// the language imports a file by its name. Most servers resolve an import on the
// disk, so showing them a deleted file's old text finds no references.
func (s *search) lostNames() (names []string) {
	if !s.Server.Known.ImportsFiles {
		return nil
	}
	for _, e := range s.edits {
		if e.after != ledger.Absent {
			continue
		}
		name, _, _ := strings.Cut(path.Base(e.path), ".")
		if dir := path.Dir(e.path); dir != "." && slices.Contains([]string{"__init__", "index", "mod"}, name) {
			name = path.Base(dir)
		}
		names = append(names, name)
	}
	return names
}

func mentions(text string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return position.FindWord(text, name) >= 0 })
}

func wordAt(text string, offset int) string {
	rest := text[offset:]
	return rest[:len(rest)-len(strings.TrimLeftFunc(rest, position.IsWord))]
}

// addMentions adds the files whose text has one of some names.
func (s *search) addMentions(users []ledger.Baseline, names []string) []ledger.Baseline {
	if names == nil {
		return users
	}
	_ = filepath.WalkDir(s.Workspace.Root, func(abs string, e fs.DirEntry, err error) error {
		file, _ := s.Workspace.Rel(abs)
		switch {
		case err != nil || abs == s.Workspace.Root:
		case s.ctx.Err() != nil || s.outOfTime(indexShare):
			return fs.SkipAll
		case e.IsDir() && (e.Name()[0] == '.' || slices.Contains(dependencyFolders, e.Name())):
			return fs.SkipDir
		case e.Type().IsRegular() && s.Server.Handles(file) && !has(users, file):
			if f, err := s.Workspace.Load(file); err == nil && mentions(f.Text, names) && s.admits(file, len(users)) {
				users = append(users, ledger.Baseline{Path: file})
			}
		}
		return nil
	})
	return users
}

var dependencyFolders = []string{"node_modules", "site-packages", "__pycache__"}

// withoutImports takes out of a baseline the problems on lines that name a deleted
// file: the server may have found it gone even then.
func withoutImports(state *ledger.State, names []string) *ledger.State {
	if names != nil {
		lines := position.NewMapper(state.Text)
		state.Diagnostics = slices.DeleteFunc(slices.Clone(state.Diagnostics), func(d messages.Diagnostic) bool { return mentions(lines.Line(d.Line-1), names) })
	}
	return state
}

// maxUses bounds the uses in one file that are checked to resolve.
const maxUses = 32

// dangling reports the uses that resolved before the edits and no longer do, for a
// server that has no diagnostic for them.
func (s *search) dangling(f job.Finding, before *ledger.State) (found []messages.Diagnostic, err error) {
	if !s.Server.Known.Blind.Unresolved || f.File.Text != before.Text {
		return nil, nil
	}
	uses := s.uses[f.Path]
	for _, use := range uses[:min(len(uses), maxUses)] {
		at := position.Range(use)
		if slices.ContainsFunc(f.New, func(d messages.Diagnostic) bool { return d.Line == at.Line }) {
			continue
		}
		targets, err := navigation(s.task, "textDocument/definition", about(f.File, &use.Start), lsp.DecodeLocations)
		if err != nil {
			return nil, err
		}
		if len(targets) == 0 {
			found = append(found, messages.Diagnostic{
				Path: f.Path, Range: at, Severity: messages.SeverityError, Source: "lspfleet", Code: "unresolved",
				Message: "this name resolved before the write, and no longer does",
			})
		}
	}
	return found, nil
}
