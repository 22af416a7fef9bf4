package account

import (
	"fmt"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file finds which files a change is to have checked. It hands out a trace, which the
// import graph answers, and schedules the files of the answer.

// A Trace asks which files can see some changes. It needs no server.
type Trace = pending.Trace

// A Reach answers a [Trace].
type Reach struct {
	imports.Reach
	// Spreads is set unless the edits provably concern no other file, or none of
	// the watched ones.
	Spreads bool
	// IsInBodies says that other files see the edits only by what is inferred from the bodies of
	// functions. Unnoticed are then the files whose checkers infer none of that.
	IsInBodies bool
	Unnoticed  map[string]bool
	// Err says why the files could not be found.
	Err error
}

// NextTrace hands out the next trace for a server, or nil. One is under way at a
// time, beside at most one check.
func (a *Account) NextTrace(server int) *Trace {
	s := a.servers[server]
	if !s.pending.IsAwake() || s.pending.Trace() != nil || !s.pending.IsTracing() {
		return nil
	}
	if len(s.pending.Own()) > 0 {
		s.traceOwn()
	} else {
		s.traceOthers()
	}
	return s.pending.Trace()
}

// traceOwn begins a trace of the first edit, and of those whose reach is treated like its.
// An input goes alone, so that its report can say whether anything reads it.
func (s *serverAccount) traceOwn() {
	firstEdit := s.pending.Own()[0]
	first := s.file(firstEdit.Path)
	edits := s.pending.TakeOwn(func(e imports.Edit) bool {
		f := s.file(e.Path)
		areSources := first.role.canBeUndone() && f.role == first.role
		isAlike := e.Before.IsKnown() == firstEdit.Before.IsKnown() && f.text.IsUnsure == first.text.IsUnsure
		return f == first || areSources && isAlike
	})
	s.pending.BeginTrace(&Trace{Edits: edits})
}

// traceOthers begins a trace of everybody else's changes, unless its answer is plain.
func (s *serverAccount) traceOthers() {
	others := s.pending.TakeOthers()
	watched := s.watched()
	if others.IsAnything || len(watched) == 0 {
		s.startAgain()
		s.judgeAnswers()
		return
	}
	t := new(Trace)
	for _, f := range watched {
		t.Watched = append(t.Watched, f.path)
	}
	for _, path := range others.Paths {
		t.Edits = append(t.Edits, imports.Edit{Path: path})
	}
	s.pending.BeginTrace(t)
}

// watched lists the files whose answers a later report will rest on.
func (s *serverAccount) watched() []*file {
	return slices.DeleteFunc(s.sortedActive(), func(f *file) bool { return !f.isWatched() })
}

func (f *file) isWatched() bool {
	switch f.progress.Stage() {
	case pending.Waiting, pending.Failed:
		return false
	case pending.Settled:
		return f.role >= Project && (f.findings.HasOpenWrite || f.findings.Counts())
	}
	return true
}

// startAgain checks again whatever a later report will rest on.
func (s *serverAccount) startAgain() {
	s.pending.CountRound()
	for _, f := range s.watched() {
		rank := pending.Rest
		if f.findings.HasOpenWrite {
			rank = pending.Written
		}
		s.schedule(f, rank, pending.NoDoubt)
	}
}

// Traced takes the answer to a server's trace. If that has Rebuild set, the check
// that is under way counts for nothing, and the server can be replaced.
func (a *Account) Traced(server int, reach Reach) {
	s := a.servers[server]
	t := s.pending.Trace()
	s.pending.EndTrace()
	if t.Watched == nil {
		s.takeReach(t.Edits[0], reach)
	} else if reach.Spreads || reach.Err != nil {
		s.startAgain()
	}
	if reach.Rebuild {
		s.epoch++
		s.check = nil
		s.startAgain()
	}
	s.judgeAnswers()
}

// takeReach schedules the files that can see the session's edits. The first edit stands for them all.
func (s *serverAccount) takeReach(edit imports.Edit, reach Reach) {
	f := s.file(edit.Path)
	isSource := f.role.canBeUndone()
	isSeen := len(reach.Likely)+len(reach.Rest)+len(reach.Unjudged) > 0
	// An imported source has its status from its own server.
	f.isRead = isSeen && f.role != Imported
	mayAffectOthers := isSeen || reach.Err != nil || f.role == Source && reach.Spreads
	if !mayAffectOthers {
		return
	}
	s.notes.HasSpread = true
	if reach.Err != nil {
		s.notes.AddGap("trace", "the files that can see the change could not be found: "+reach.Err.Error())
		s.startAgain()
	}
	isUndone := isSource && edit.Before.IsKnown() && s.isUntouched()
	if !isUndone {
		for _, u := range reach.Unjudged {
			s.notes.AddGap(u.Path, fmt.Sprintf("%s may be affected, and was not checked: %s", plain.Path(u.Path), u.Reason))
		}
	}

	likely, rest := reach.Likely, reach.Rest
	if isSource && !edit.Before.IsKnown() {
		likely = s.checkedBefore(likely, edit)
		rest = s.checkedBefore(rest, edit)
	}
	doubt := doubtAfter(f, edit)
	if reach.IsInBodies {
		likely, rest = s.narrowBodyEdit(reach, edit, doubt)
	} else if reach.IsWholeProject && len(likely)+len(rest) > s.MaxWholeProject {
		rest = s.leaveToChecker(rest, edit, doubt)
	}
	s.scheduleDependents(likely, rest, doubt)
	s.takeUpDeferred()
}

// doubtAfter is the doubt that an edit of a file casts on the files that see it.
func doubtAfter(f *file, edit imports.Edit) pending.Doubt {
	if !f.role.canBeUndone() || !edit.Before.IsKnown() {
		return pending.DoubtInput
	}
	if f.text.IsUnsure {
		return pending.DoubtAuthor
	}
	return pending.NoDoubt
}

// checkedBefore is for an edit with no earlier text. Only a file that was checked before can show what is new.
func (s *serverAccount) checkedBefore(paths []string, edit imports.Edit) []string {
	known := slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		f := s.files[path]
		return f == nil || !f.isJudged && f.isIn(pending.Settled)
	})
	if len(known) < len(paths) {
		s.notes.AddGap("no earlier text",
			"with no earlier text of "+plain.Path(edit.Path)+", only files that were checked before were checked again")
	}
	return known
}

func (s *serverAccount) scheduleDependents(likely, rest []string, doubt pending.Doubt) {
	for i, path := range slices.Concat(likely, rest) {
		if i == s.MaxDependents {
			s.notes.AddGap("max_dependents",
				fmt.Sprintf("more than %d other files may be affected (max_dependents); run a build to check the rest", s.MaxDependents))
			s.startAgain()
			return
		}
		rank := pending.Rest
		if i < len(likely) {
			rank = pending.Likely
		}
		s.schedule(s.file(path), rank, doubt)
	}
}
