package check

import (
	"errors"
	"io/fs"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file works out how to undo each of the session's changes. Every check of the baseline goes through
// them all, so it reads only those that are not as the last one found them.

// An undoing is a change, held against the disk.
type undoing struct {
	change account.Change
	// edit leads from the baseline to the file as it was read, with stamp.
	edit  imports.Edit
	stamp workspace.Stamp
	// spreads says that other files may see the edit.
	spreads bool
}

// undoings has an entry for each change of a file that the server can be shown, in order.
func (s *Setting) undoings(changes []account.Change) []*undoing {
	var earlier map[string]*undoing
	if last := s.lastUndoings.Load(); last != nil {
		earlier = *last
	}
	byPath := make(map[string]*undoing, len(changes))
	var all []*undoing
	for _, change := range changes {
		u := earlier[change.Path]
		if u == nil && !s.Config.Handles(change.Path) {
			continue
		}
		if u == nil || u.change != change || !u.isCurrent(s.Workspace) {
			u = s.readUndoing(change)
		}
		byPath[change.Path] = u
		all = append(all, u)
	}
	s.lastUndoings.Store(&byPath)
	return all
}

func (u *undoing) isCurrent(w *workspace.Workspace) bool {
	abs := w.Abs(u.change.Path)
	if u.edit.After != imports.Absent() {
		return u.stamp.IsOf(abs)
	}
	_, err := workspace.Lstamp(abs)
	return errors.Is(err, fs.ErrNotExist)
}

func (s *Setting) readUndoing(change account.Change) *undoing {
	u := &undoing{change: change}
	f, err := s.Workspace.Read(change.Path)
	if err == nil {
		u.stamp = f.Stamp()
	}
	now := imports.TextOf(f, err)
	if now == change.Latest {
		now = change.Latest // which is in memory anyway
	}
	u.edit = imports.Edit{Path: change.Path, Before: change.Baseline(now), After: now}
	u.spreads = u.edit.Before != now && (change.Spreads || !imports.Contained(lang.Imports(s.Config.Imports), u.edit))
	return u
}
