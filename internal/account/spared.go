package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
)

// This file has the end of a turn take the checkers' time, however much a server has still to do.
//
// While a review is open, a server checks only what some call waits for, so that it takes no time from
// the checkers. The review waits for the files that their verdict does not settle, and for no others.

func anyFile(string) bool { return true }

// neededBy returns the test for the files on which a call needs the server's word.
func (s *serverAccount) neededBy(c *Call) func(path string) bool {
	spares := c.ruling.Spares
	if spares == nil || s.IsLinter {
		return anyFile
	}
	for _, f := range s.active {
		// It may be an old error, which has moved here from another changed file.
		if f.text.Differs() && f.findings.Has(reported.Problem.IsVisibleError) && !spares(f.path) {
			return func(path string) bool { return !spares(path) || s.account.texts.IsChanged(path) }
		}
	}
	return func(path string) bool { return !spares(path) }
}

// wanted returns the test for the files that may be checked now.
func (s *serverAccount) wanted() func(path string) bool {
	calls := s.account.calls
	if !slices.ContainsFunc(calls, func(c *Call) bool { return c.kind == Review }) {
		return anyFile
	}
	var needs []func(string) bool
	for _, c := range calls {
		if c.awaits[s.index] {
			needs = append(needs, s.neededBy(c))
		}
	}
	return func(path string) bool {
		return slices.ContainsFunc(needs, func(isNeeded func(string) bool) bool { return isNeeded(path) })
	}
}

// isWorkingFor reports whether the server has work left that a call needs.
func (s *serverAccount) isWorkingFor(c *Call) bool {
	if c.ruling.Spares == nil || s.pending.IsTracing() {
		return s.pending.IsWorking()
	}
	isNeeded := s.neededBy(c)
	for _, f := range s.active {
		if f.progress.IsOpen() && isNeeded(f.path) {
			return true
		}
	}
	return false
}

// filesFor lists the active files that a call's report speaks of.
func (s *serverAccount) filesFor(c *Call) []*file {
	// Moves are else followed at the end of a pass, and spared files keep that from coming.
	if c.ruling.Spares != nil && c.awaits[s.index] && !s.isWorkingFor(c) {
		s.followMoves()
	}
	isNeeded := s.neededBy(c)
	return slices.DeleteFunc(s.sortedActive(), func(f *file) bool { return f.progress.IsOpen() && !isNeeded(f.path) })
}

// deferBacklog follows a review. It leaves to the checkers the waiting files that they have judged, if
// those are so many that the next writes would have to wait for them. A few may still have warnings to give.
func (s *serverAccount) deferBacklog(ruling Ruling) {
	waiting := s.filesAt(s.pending.In(pending.Waiting))
	if ruling.Spares == nil || s.IsLinter || len(waiting) <= s.MaxWholeProject {
		return
	}
	for _, f := range waiting {
		isInUse := s.account.hasWaitingWriter(f) || s.check != nil && slices.Contains(s.check.files, f)
		if isInUse || f.findings.Counts() || !ruling.isFinalFor(f.path) {
			continue
		}
		s.pending.Defer(f.path, f.progress.Doubt())
		s.pending.Settle(&f.progress)
		f.findings.HasOpenWrite = false
		delete(s.active, f.path)
	}
}
