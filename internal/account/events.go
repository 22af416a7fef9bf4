package account

import (
	"io/fs"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/account/texts"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file takes the news of changes on disk. Each event moves the texts, and then
// gives each server the work that follows from it.

// A Write is the text that a file was left with. It is unknown if the file
// cannot be read.
type Write struct {
	Path string
	Text imports.Text
	// Before, if it is known, stands in for a notice that did not come.
	Before imports.Text
	// IsUnsure says that it may be somebody else's.
	IsUnsure bool
}

// Expect takes the text of a file that the session is about to write.
func (a *Account) Expect(path string, text imports.Text) {
	a.expect(path, text)
	for _, s := range a.servers {
		if s.Role(path) >= Input {
			s.noteWrite(path)
		}
	}
	a.trim()
}

func (a *Account) expect(path string, text imports.Text) {
	hasDrifted := a.texts.Expect(path, text)
	if hasDrifted {
		a.Foreign(path)
	}
}

// Wrote takes the session's own writes. Their checks begin with the next call.
func (a *Account) Wrote(writes []Write) {
	edits := make([]imports.Edit, len(writes))
	for i, w := range writes {
		edits[i] = a.write(w)
	}
	renames := a.texts.FollowRenames(edits)
	for _, s := range a.servers {
		for _, rename := range renames {
			s.rename(rename)
		}
		s.takeEdits(edits)
	}
}

func (a *Account) write(w Write) imports.Edit {
	r := a.texts.Get(w.Path)
	// With no notice, a server may have been shown the new text as part of the baseline.
	isSurprise := !r.Expected && (w.Before.IsKnown() || r.Latest != w.Text)
	if w.Before.IsKnown() {
		a.expect(w.Path, w.Before)
	}
	// While a file was gone, no server could be shown all of the baseline.
	wasDeleted := r.Start.Exists() && r.Latest == imports.Absent()
	if isSurprise || wasDeleted {
		a.ForgetBaseline()
	}
	edit := imports.Edit{Path: w.Path, Before: r.Latest, After: w.Text}
	a.texts.Write(w.Path, w.Text, w.IsUnsure)
	return edit
}

// rename has a file take its problems with it, so that they are not new.
func (s *serverAccount) rename(rename texts.Rename) {
	old := s.files[rename.Old]
	if old == nil || s.Role(rename.New) != Source {
		return
	}
	f := s.file(rename.New)
	f.findings.Problems, old.findings.Problems = old.findings.Problems, f.findings.Problems
	f.findings.Seen, old.findings.Seen = old.findings.Seen, f.findings.Seen
	f.isJudged, old.isJudged = old.isJudged, f.isJudged
	if !rename.IsInBaseline {
		return
	}
	f.baseline, old.baseline = old.baseline, f.baseline
	if s.check != nil && s.check.InBaseline {
		s.check.isSpoilt = true // its answer may go to the wrong one of the two
	}
}

// takeEdits has the written files checked, and their edits traced.
func (s *serverAccount) takeEdits(all []imports.Edit) {
	edits := slices.DeleteFunc(slices.Clone(all), func(e imports.Edit) bool {
		role := s.Role(e.Path)
		return role == Unrelated || role == MaybeInput && !s.isUsed
	})
	if len(edits) == 0 {
		return
	}
	s.ownChanges++
	// A trace leaves out the files that it is about, though they may see each other.
	for _, e := range s.pending.Own() {
		f := s.file(e.Path)
		if f.role >= Project {
			s.schedule(f, pending.Written, pending.NoDoubt)
		}
	}
	for i, e := range edits {
		s.takeWrite(e)
		if s.file(e.Path).text.Spreads && e.Before.Exists() && e.After != emptyText() {
			edits[i].Before = emptyText()
		}
	}
	s.pending.AddOwn(edits...)
	if edits[0].Before.IsKnown() && s.isUntouched() {
		s.notes.CloseReportedGaps()
	}
}

// emptyText, as the earlier text of an edit, has all of a file's declarations count as changed.
func emptyText() imports.Text { return imports.Known("") }

func (s *serverAccount) takeWrite(e imports.Edit) {
	f := s.file(e.Path)
	f.findings.HasOpenWrite = true
	f.progress.ForgetFailures()
	f.isRead = false
	s.active[f.path] = f
	s.notes.Drifted = slices.DeleteFunc(s.notes.Drifted, func(path string) bool { return path == f.path })
	s.noteWrite(f.path)
	if f.role < Project {
		return
	}
	neverExisted := e.Before == imports.Absent() && e.After == imports.Absent()
	if neverExisted && f.isIn(pending.Settled) {
		f.findings.Err = fail.New(messages.CodeInvalidArgument,
			"%q: %w, nor did it before; give the path that was written, relative to the workspace root", f.path, fs.ErrNotExist)
		return
	}
	doubt := pending.NoDoubt
	if !e.Before.IsKnown() {
		doubt = pending.DoubtText
	} else if f.text.IsUnsure {
		doubt = pending.DoubtAuthor
	}
	s.isUsed = true
	s.schedule(f, pending.Written, doubt)
}

// Foreign takes note that a file was changed by somebody else, or with no report.
func (a *Account) Foreign(path string) {
	for _, s := range a.servers {
		role := s.Role(path)
		if role < Input {
			continue
		}
		s.countOthersChange()
		if len(s.active) == 0 {
			continue
		}
		if role == Project {
			s.pending.AddAnything()
		} else {
			s.pending.AddOthers(path)
		}
	}
}

// Anything takes note that any file may have changed.
func (a *Account) Anything() {
	for _, s := range a.servers {
		s.countOthersChange()
		if len(s.active) > 0 {
			s.pending.AddAnything()
		}
	}
}

func (s *serverAccount) countOthersChange() {
	s.epoch++
	s.othersChanges++
}

// ForeignWrite takes a write that another session reported. Its problems are that session's.
func (a *Account) ForeignWrite(w Write) {
	// Lines that both have edited pass to the other session, but not before
	// this one has had its own edit of them checked.
	overlap := texts.ToOthers
	if a.isBusy() {
		overlap = texts.ToSession
	}
	a.texts.WriteByOthers(w.Path, w.Text, overlap)
	a.Foreign(w.Path)
}

// Reworked takes a person's edit of a file that the session has changed.
func (a *Account) Reworked(w Write) {
	a.texts.Rework(w.Path, w.Text)
	a.Foreign(w.Path)
}

// Release takes note that a file's changes are no longer the session's.
func (a *Account) Release(path string) {
	wasChanged := a.texts.Release(path)
	if wasChanged {
		a.Foreign(path)
	}
}

// ForgetBaseline takes note that what is known of the baseline's problems may be out
// of date, as it is when changes can go unnoticed for a while.
func (a *Account) ForgetBaseline() {
	for _, s := range a.servers {
		s.epoch++
	}
}

// Observe takes the problems that a query has found in a file. They serve as the
// file's earlier state, should the session write it with no notice.
func (a *Account) Observe(server int, found Finding) {
	s := a.servers[server]
	f := s.file(found.File.Path)
	mayBeAffected := s.active[f.path] != nil || s.pending.IsDeferred(f.path)
	if !a.texts.IsChanged(f.path) && !mayBeAffected {
		a.texts.Observe(f.path, found.text())
		s.keepProblems(f, reported.AsOld(found.Diagnostics), found.File)
		if s.isUntouched() {
			f.baseline = newBaseline(&found, s.epoch)
		}
	}
	a.texts.Update(f.text)
	a.trim()
}
