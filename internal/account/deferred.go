package account

import (
	"fmt"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file leaves work to the checkers. A server goes through a project a few files at a time,
// so where a change reaches all of a large one, the checker's run costs less. The server then
// checks only the files that are likely to be broken, and the report says so. The others are
// deferred: a review has the server check those that the verdict turns out not to settle.

// aboutDeferred is what the gap for the deferred files is about.
const aboutDeferred = "left to the checker"

// leaveToChecker defers the files that a checker judges, and returns the others. An active
// file is not deferred, since a report would rest on an answer that the edit has overtaken.
func (s *serverAccount) leaveToChecker(paths []string, edit imports.Edit, doubt pending.Doubt) []string {
	var kept, left []string
	for _, path := range paths {
		if s.active[path] == nil && s.HasChecker(path) {
			left = append(left, path)
		} else {
			kept = append(kept, path)
		}
	}
	isUndone := edit.Before.IsKnown() && !s.account.texts.HasChanges()
	if isUndone {
		s.pending.DropDeferred(func(string) bool { return true })
		s.notes.CloseGap(aboutDeferred)
		return kept
	}
	for _, path := range left {
		s.pending.Defer(path, doubt)
	}
	if len(left) > 0 {
		s.notes.AddGap(aboutDeferred, deferredNote(len(left)))
	}
	return kept
}

func deferredNote(files int) string {
	if files == 1 {
		return "1 more file is left to the project's checker"
	}
	return fmt.Sprintf("%d more files are left to the project's checker", files)
}

// unsettled lists the deferred files that a ruling has no last word on.
func (s *serverAccount) unsettled(ruling Ruling) []string {
	return slices.DeleteFunc(s.pending.Deferred(), ruling.settles)
}

// LeavesUnchecked reports whether a ruling has no last word on some file that a server left to a checker.
func (a *Account) LeavesUnchecked(server int, ruling Ruling) bool {
	return len(a.servers[server].unsettled(ruling)) > 0
}

// takeUpDeferred schedules the deferred files that a review needs the server's word on.
func (s *serverAccount) takeUpDeferred() {
	for _, c := range s.account.calls {
		if c.kind == Review && c.awaits[s.index] {
			s.scheduleDependents(nil, s.unsettled(c.ruling), pending.NoDoubt)
		}
	}
}

// updateDeferredGap gives a review the gap only if some deferred file has had nobody's word.
func (s *serverAccount) updateDeferredGap(ruling Ruling) {
	unsettled := s.unsettled(ruling)
	if len(unsettled) > 0 {
		s.notes.AddGap(aboutDeferred, deferredNote(len(unsettled)))
	} else {
		s.notes.CloseGap(aboutDeferred)
	}
}

// dropSoundDeferred follows a review. A file with problems stays, for a later turn in which
// the checker fails.
func (s *serverAccount) dropSoundDeferred(ruling Ruling) {
	broken := map[string]bool{}
	for _, p := range ruling.Problems {
		broken[p.Path] = true
	}
	s.pending.DropDeferred(func(path string) bool { return !broken[path] && ruling.isFinalFor(path) })
}
