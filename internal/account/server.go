package account

import (
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/account/texts"
)

// This file is where the three parts meet: for one server, and for one file of that server's.

// A serverAccount is one server's share of the account.
type serverAccount struct {
	Server
	account *Account
	index   int

	pending pending.List
	notes   reported.Notes
	// check is the one that has been handed out.
	check *Check
	// undisturbed counts the files that were checked since the last write or failure.
	undisturbed int

	files map[string]*file
	// active are the files that wait for a check or a report, or that hold a
	// problem of the session's.
	active map[string]*file
	// isUsed is set once the session has written one of the server's files.
	isUsed bool

	// epoch counts the times that the baseline may have changed, and othersChanges the
	// times that somebody else is known to have changed it.
	epoch, othersChanges int
	// ownChanges counts the times that the session has changed what the server reads.
	ownChanges int
}

// A file is a path as one server sees it.
type file struct {
	path string
	role Role
	// isRead is set once an input is known to be read by some source.
	isRead bool

	text     *texts.Record
	progress pending.Progress
	findings reported.Findings

	// answer is the server's latest, until it has been judged. That compares it with the baseline.
	answer   *Finding
	baseline *baseline
	// isJudged is set once its problems are known, as of the server's counts of changes.
	isJudged                  bool
	othersChanges, ownChanges int
}

// file returns the file at a path, which it makes if there is none.
func (s *serverAccount) file(path string) *file {
	f := s.files[path]
	if f == nil {
		f = &file{path: path, role: s.Role(path), text: s.account.texts.Get(path), progress: pending.NewProgress(path)}
		s.files[path] = f
	}
	return f
}

func (s *serverAccount) filesAt(paths []string) []*file {
	var files []*file
	for _, path := range paths {
		files = append(files, s.files[path])
	}
	return files
}

func (s *serverAccount) sortedActive() []*file {
	return slices.SortedFunc(maps.Values(s.active), byPath)
}

func byPath(x, y *file) int { return strings.Compare(x.path, y.path) }

func (f *file) isIn(stage pending.Stage) bool { return f.progress.Stage() == stage }

// schedule has a file checked, again if need be, and drops any answer that waits.
func (s *serverAccount) schedule(f *file, rank pending.Rank, doubt pending.Doubt) {
	if f.role < Project {
		return // it has passed to another server while a trace was under way
	}
	isAwaited := f.findings.HasOpenWrite && !f.isIn(pending.Failed)
	if isAwaited || f.findings.Counts() {
		rank = min(rank, pending.Likely)
	}
	s.pending.Add(&f.progress, rank, doubt)
	f.answer = nil
	s.active[f.path] = f
}

// isCurrent reports whether a file's problems are those of the workspace as it is.
func (s *serverAccount) isCurrent(f *file) bool {
	return f.isIn(pending.Settled) && !s.pending.IsTracing()
}

// changes lists what must be undone to show the server the baseline.
func (s *serverAccount) changes() []Change {
	var changes []Change
	for r := range s.account.texts.Changed() {
		if s.file(r.Path).role.canBeUndone() {
			changes = append(changes, r.Change)
		}
	}
	return changes
}

// isUntouched reports whether the server's sources are as they are in the baseline.
func (s *serverAccount) isUntouched() bool {
	for r := range s.account.texts.Changed() {
		if s.file(r.Path).role.canBeUndone() {
			return false
		}
	}
	return true
}
