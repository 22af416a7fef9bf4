package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file keeps the callers that wait for a report, and says when each may have it.

// A Kind is the kind of a [Call].
type Kind int

// The kinds.
const (
	// AfterWrite waits for what its writes need, or until there are errors to report.
	AfterWrite Kind = iota
	// Flush waits for all that is pending.
	Flush
	// Review also tries again what has failed, and lists what was reported before.
	Review
)

// A Call is a caller that waits for a report.
type Call struct {
	kind  Kind
	wrote map[string]bool
	// awaits says of each server whether the call waits for it.
	awaits  []bool
	ruling  Ruling
	isQuiet bool
}

// Awaits reports whether the call waits for a server.
func (c *Call) Awaits(server int) bool { return c.awaits[server] }

// Open begins a call, with no server involved yet. paths are the writes that it reports.
// It must end in [Account.Deliver] or [Account.Abandon].
func (a *Account) Open(kind Kind, paths []string) *Call {
	c := &Call{kind: kind, wrote: map[string]bool{}, awaits: make([]bool, len(a.servers))}
	for _, path := range paths {
		c.wrote[path] = true
	}
	if kind == Review {
		a.texts.CancelNotices()
	}
	a.calls = append(a.calls, c)
	return c
}

func (a *Account) close(c *Call) {
	a.calls = slices.DeleteFunc(a.calls, func(other *Call) bool { return other == c })
}

// Involve lets one server's work go ahead, and has a call wait for it if there is reason to.
func (a *Account) Involve(c *Call, server int) {
	s := a.servers[server]
	isConcerned := s.concerns(c)
	failure := s.pending.Failure()
	if !isConcerned && failure != nil && !pending.IsInterruption(failure) {
		return
	}
	if isConcerned {
		s.retryFailed(c.kind)
	}
	s.pending.Reset()
	hasStalled := !s.pending.IsAwake() && s.isWorkingFor(c)
	if isConcerned || c.kind == Flush || hasStalled || s.pending.IsTracing() {
		c.awaits[server] = true
		s.pending.Wake()
		s.takeUpDeferred()
	}
}

// concerns reports whether a call is a review, or has written a file that the server reads.
func (s *serverAccount) concerns(c *Call) bool {
	for path := range c.wrote {
		f := s.active[path]
		if f != nil && f.role >= Input {
			return true
		}
	}
	return c.kind == Review
}

func (s *serverAccount) retryFailed(kind Kind) {
	for _, f := range s.filesAt(s.pending.In(pending.Failed)) {
		if kind == Review || f.progress.MayRetry() {
			s.schedule(f, pending.Rest, pending.NoDoubt)
		}
	}
}

func (s *serverAccount) isAwaited() bool {
	return slices.ContainsFunc(s.account.calls, func(c *Call) bool { return c.awaits[s.index] })
}

// IsDone reports whether a call has nothing more to wait for.
func (a *Account) IsDone(c *Call) bool {
	if c.isQuiet {
		return a.hasCheckedWritten(c)
	}
	return !slices.ContainsFunc(a.servers, c.waitsOn)
}

// Ready reports whether a call can do without the rest of its work. A write need not wait
// for the files that are unlikely to be broken, if there are errors to report already.
func (a *Account) Ready(c *Call) bool {
	if a.IsDone(c) {
		return true
	}
	hasLikelyWork := func(s *serverAccount) bool { return c.waitsOn(s) && !s.pending.HasOnlyRest() }
	return c.kind == AfterWrite && !slices.ContainsFunc(a.servers, hasLikelyWork) && a.hasErrorsToReport()
}

func (c *Call) waitsOn(s *serverAccount) bool {
	return c.awaits[s.index] && s.pending.IsAwake() && s.isWorkingFor(c)
}

// hasErrorsToReport reports whether the files just checked give the agent work to do,
// whatever else is found.
func (a *Account) hasErrorsToReport() bool {
	for _, s := range a.servers {
		for _, f := range s.active {
			isWork := func(p reported.Problem) bool {
				isFoundAgain := f.findings.News.IsChecked && p.Blame == reported.Own
				return p.IsVisibleError() && !p.IsInDoubt() && (!p.IsReported || isFoundAgain)
			}
			if s.isCurrent(f) && f.findings.Has(isWork) {
				return true
			}
		}
	}
	return false
}

// isForAnother reports whether what a file holds is for another call than c: one that
// wrote it, or one that is about to say so.
func (a *Account) isForAnother(c *Call, f *file) bool {
	if c.wrote[f.path] {
		return false
	}
	latest, _ := f.text.Latest.Content()
	isWriteOnItsWay := f.text.Expected && f.findings.Seen != nil && f.findings.Seen.Text != latest
	return isWriteOnItsWay && c.kind == AfterWrite || a.hasWaitingWriter(f)
}

// hasWaitingWriter reports whether an open call has written a file.
func (a *Account) hasWaitingWriter(f *file) bool {
	return slices.ContainsFunc(a.calls, func(c *Call) bool { return c.wrote[f.path] })
}

// Seen lists the texts that the next report of some kind would rest on, so that
// the caller can look whether they are still those on disk.
func (a *Account) Seen(kind Kind) []*workspace.File {
	matters := func(p reported.Problem) bool { return p.Counts() && (!p.IsReported || kind != AfterWrite) }
	var files []*workspace.File
	for _, s := range a.servers {
		for _, f := range s.active {
			hasAnswer := f.isIn(pending.Settled) && f.findings.Seen != nil
			if hasAnswer && (f.findings.HasOpenWrite || f.findings.Has(matters)) {
				files = append(files, f.findings.Seen)
			}
		}
	}
	return files
}
