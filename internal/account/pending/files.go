package pending

import (
	"slices"
)

// This file moves files through the stages of their checks, and keeps them in order.

// A Stage is how far a file's check has come.
type Stage int

// The stages.
const (
	// Settled has nothing pending.
	Settled Stage = iota
	// Waiting has yet to be given to the server.
	Waiting
	// Asked is in the check that is under way.
	Asked
	// Answered waits until it is known that no change has overtaken the answer.
	Answered
	// NeedsBaseline has problems, and waits to hear which of them it had before.
	NeedsBaseline
	// Failed was in a check that the server did not survive.
	Failed
)

// A Rank says how soon a file is checked.
type Rank int

// The ranks.
const (
	Written Rank = iota
	// Likely mentions a word that changed, or has a problem of the session's.
	Likely
	Rest
)

// A Doubt is a reason why the baseline cannot say whether a file's problem is old.
type Doubt int

// The doubts, the gravest last.
const (
	NoDoubt Doubt = iota
	// DoubtAuthor is for a file that sees a change which may be somebody else's.
	DoubtAuthor
	// DoubtInput is for a file that sees a change which cannot be undone.
	DoubtInput
	// DoubtText is for a written file whose earlier text is unknown.
	DoubtText
)

// maxFailures is how many failed checks a file may be in before only a review, or a
// change that it sees, has it tried again. It may be what the server dies of.
const maxFailures = 2

// A Progress is one file's place in a list.
type Progress struct {
	path  string
	stage Stage
	rank  Rank
	doubt Doubt
	// failures counts the failed checks in a row that it was in.
	failures int
}

// NewProgress returns that of a settled file.
func NewProgress(path string) Progress { return Progress{path: path} }

// Stage is how far the file's check has come.
func (p *Progress) Stage() Stage { return p.stage }

// Rank is how soon the file is checked.
func (p *Progress) Rank() Rank { return p.rank }

// Doubt is the gravest of those that came with the changes which the file sees.
func (p *Progress) Doubt() Doubt { return p.doubt }

// IsOpen reports whether the file's check is still to come, or is under way.
func (p *Progress) IsOpen() bool { return p.stage != Settled && p.stage != Failed }

// MayRetry reports whether the file has failed, and the next write is to try it again.
func (p *Progress) MayRetry() bool { return p.stage == Failed && p.failures < maxFailures }

// HasFailed reports whether the file's last check failed.
func (p *Progress) HasFailed() bool { return p.failures > 0 }

// ForgetFailures is for a file that has been written, and so may do better.
func (p *Progress) ForgetFailures() { p.failures = 0 }

// Ask moves a waiting file into a check.
func (p *Progress) Ask() { p.stage = Asked }

// Answer takes note that the server has said what was asked about the file.
func (p *Progress) Answer() { p.stage = Answered }

// NeedBaseline has an answered file wait for its problems in the baseline.
func (p *Progress) NeedBaseline() { p.stage = NeedsBaseline }

// Fail takes note that the server did not survive the file's check.
func (p *Progress) Fail() {
	p.stage = Failed
	p.failures++
}

// Add has a file checked, again if need be. It never lowers the rank of a check that is open.
func (l *List) Add(p *Progress, rank Rank, doubt Doubt) {
	if p.IsOpen() {
		rank = min(rank, p.rank)
	}
	if p.stage != Waiting || p.rank != rank {
		l.queues[rank] = append(l.queues[rank], p)
	}
	p.stage = Waiting
	p.rank = rank
	p.doubt = max(p.doubt, doubt, l.deferred[p.path])
	delete(l.deferred, p.path)
	if l.files == nil {
		l.files = map[string]*Progress{}
	}
	l.files[p.path] = p
}

// Settle takes a file off the list, once its answer has been judged.
func (l *List) Settle(p *Progress) {
	*p = NewProgress(p.path)
	delete(l.files, p.path)
}

// HasFiles reports whether the check of a file of some rank, or of a sooner one, is open.
func (l *List) HasFiles(last Rank) bool {
	for _, p := range l.files {
		if p.IsOpen() && p.rank <= last {
			return true
		}
	}
	return false
}

// In lists the files in a stage, by their paths.
func (l *List) In(stage Stage) []string {
	var paths []string
	for _, p := range l.files {
		if p.stage == stage {
			paths = append(paths, p.path)
		}
	}
	slices.Sort(paths)
	return paths
}

// Next lists the first waiting files of a rank that pass a test, up to a limit.
func (l *List) Next(rank Rank, limit int, passes func(path string) bool) []string {
	waits := func(p *Progress) bool { return p.stage == Waiting && p.rank == rank }
	for len(l.queues[rank]) > 0 && !waits(l.queues[rank][0]) {
		l.queues[rank] = l.queues[rank][1:]
	}
	var paths []string
	for _, p := range l.queues[rank] {
		if !waits(p) || !passes(p.path) || slices.Contains(paths, p.path) {
			continue
		}
		paths = append(paths, p.path)
		if len(paths) == limit {
			break
		}
	}
	return paths
}
