// Package account keeps track of what a session has changed, which checks it
// owes for that, and which of the problems that it caused it has been told of.
//
// The idea is a comparison of two worlds. One is the workspace as it is. The
// other, the origin, is the same workspace with this session's own writes undone
// and everybody else's left in. A problem that is in the first and not in the
// second is the session's. Servers are shown the origin by being sent earlier
// texts, and only for files that have problems.
//
// An [Account] is a state machine with no goroutine, clock or disk. Its owner
// feeds it events, carries out the work that it hands out, and asks for reports:
//
//	events:   Expect, Wrote, Foreign, Observe
//	work:     NextTrace and Traced; NextCheck and Checked or Failed
//	reports:  Open, Ready, and Deliver or Abandon
//
// Whatever their order, it holds to six rules:
//
//  1. A problem that the session caused is told as new exactly once, or its file
//     is reported as not checked. Work that was interrupted is still owed.
//  2. No answer is delivered for a state that a known change has overtaken.
//  3. A problem from before the session's first change is never new.
//  4. A problem that a limit cut from a report has not been told.
//  5. What another session's write caused is not this session's. Of calls side
//     by side, a problem goes to the one that wrote its file.
//  6. The size of a batch changes only how long it takes.
package account

import (
	"container/list"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// A Server is what the account needs to know of a language server.
type Server struct {
	Name string
	Role func(path string) Role
	// Batch bounds the written files of one check, OthersBatch the files of any
	// other, and MaxDependents those of one trace.
	Batch, OthersBatch, MaxDependents int
	// IsLinter is set for a server that is its own judge, whatever a checker finds.
	IsLinter bool
	// ImportOf names the import that a problem says cannot be resolved, if it is
	// of that kind. Cure says what to do about such an import.
	ImportOf func(messages.Diagnostic) string
	Cure     string
}

// A Role is what a file is to a server.
type Role int

// The roles.
const (
	Unrelated Role = iota
	// MaybeInput is a file that a source might embed or include.
	MaybeInput
	// Input is a file that the build reads, and the server does not check.
	Input
	// Project is an input that configures a project, and can have errors.
	Project
	// Source is a file that the server checks. Only a source can be shown to it
	// in an earlier state.
	Source
)

// An Account is not safe for concurrent use. Servers are named by their index.
type Account struct {
	books []*book
	calls []*Call

	records map[string]*record
	// changed are the records whose files differ from the origin, or are about to.
	changed map[string]*record
	// recent orders the records by use, so that the oldest can be forgotten.
	recent       list.List
	bytes, limit int

	// confirmed are the problems of the checkers' last verdicts.
	confirmed []*problem

	// said are the caveats that have been explained.
	said map[string]bool
	// errorsTold is set from a report that tells of an error until one says that
	// the last is gone.
	errorsTold bool
}

// New returns an empty account, which keeps about limit bytes of texts.
func New(servers []Server, limit int) *Account {
	a := &Account{limit: limit, records: map[string]*record{}, changed: map[string]*record{}, said: map[string]bool{}}
	for i, s := range servers {
		a.books = append(a.books, &book{Server: s, account: a, index: i, active: map[string]*file{}})
	}
	return a
}

// Expect takes the text of a file that the session is about to write.
func (a *Account) Expect(path string, text imports.Text) {
	a.expect(path, text)
	a.trim()
}

func (a *Account) expect(path string, text imports.Text) {
	r := a.record(path)
	if r.Expected {
		return // whatever has happened since the first notice is the session's doing
	}
	if r.Latest.IsKnown() && r.Latest != text {
		a.Foreign(path)
	}
	r.Start, r.Latest, r.Expected = r.Origin(text), text, true
	a.update(r)
}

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

// Wrote takes the session's own writes. Their checks begin with the next [Account.Open].
func (a *Account) Wrote(writes []Write) {
	edits := make([]imports.Edit, len(writes))
	for i, w := range writes {
		if w.Before.IsKnown() && !a.Expects(w.Path) {
			a.expect(w.Path, w.Before)
			a.ForgetOrigin() // with no notice, a server may have been shown the new text as part of it
		}
		r := a.record(w.Path)
		edits[i] = imports.Edit{Path: w.Path, Before: r.Latest, After: w.Text}
		if !r.Expected && r.Latest != w.Text {
			a.ForgetOrigin() // a server may have been shown this text as part of it
		}
		if r.Start.Exists() && r.Latest == imports.Absent() {
			a.ForgetOrigin() // while the file was gone, no server could be shown all of it
		}
		if !r.Start.IsKnown() {
			r.Start = w.Text
		}
		r.Latest, r.Expected, r.isUnsure = w.Text, false, w.IsUnsure
		a.update(r)
	}
	a.followRenames(edits)
	for _, b := range a.books {
		b.wrote(edits)
	}
}

// Foreign takes note that files were changed by somebody else, or with no report.
func (a *Account) Foreign(paths ...string) {
	for _, b := range a.books {
		b.takeForeign(paths)
	}
}

// ForeignWrite takes a write that another session reported, whose problems that
// session is told of.
func (a *Account) ForeignWrite(w Write) {
	if r := a.records[w.Path]; r != nil && r.Latest.IsKnown() && w.Text.IsKnown() && r.Latest != w.Text {
		// Lines that both have edited pass to the other session, but not before
		// this one has had its own edit of them checked.
		r.Start, r.Latest = r.undo(w.Text, a.Busy()), w.Text
		a.update(r)
	}
	a.Foreign(w.Path)
}

// Reworked takes a person's edit of a file that the session has changed. Lines that both have
// edited stay the session's, as they must after a formatter. A change that was taken back is gone.
func (a *Account) Reworked(w Write) {
	if r := a.records[w.Path]; r != nil && !r.Expected && r.Latest.IsKnown() && w.Text.IsKnown() {
		r.Start, r.Latest = r.Origin(w.Text), w.Text
		a.update(r)
	}
	a.Foreign(w.Path)
}

// Release takes note that a file's changes are no longer the session's.
func (a *Account) Release(path string) {
	if r := a.changed[path]; r != nil && !r.Expected {
		r.Start = r.Latest
		a.update(r)
		a.Foreign(path)
	}
}

// Anything takes note that any file may have changed.
func (a *Account) Anything() {
	for _, b := range a.books {
		b.takeAnything()
	}
}

// ForgetOrigin takes note that what is known of the origin's problems may be out
// of date, as it is when changes can go unnoticed for a while.
func (a *Account) ForgetOrigin() {
	for _, b := range a.books {
		b.epoch++
	}
}

// Expects reports whether the session has given notice of a write to a file, and
// has yet to report it.
func (a *Account) Expects(path string) bool {
	return a.records[path] != nil && a.records[path].Expected
}

// Busy reports whether any work is owed for the session's own writes.
func (a *Account) Busy() bool {
	for _, b := range a.books {
		if len(b.untraced) > 0 || b.trace != nil || b.outstanding(rest) {
			return true
		}
	}
	return false
}

// Empty reports whether the account holds nothing that a change could outdate.
func (a *Account) Empty() bool { return len(a.records) == 0 }
