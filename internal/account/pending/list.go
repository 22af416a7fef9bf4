// Package pending is the second part of a session's account: what one server has still to check.
//
// A change first waits for a trace, which finds the files that can see it. Each of those
// files then passes through the stages of a [Progress]:
//
//	Settled -> Waiting -> Asked -> Answered -> Settled
//	                        |        |  ^
//	                        v        v  |
//	                      Failed <- NeedsBaseline
//
// Its rules:
//
//  1. A change that a file can see sends it back to Waiting, from any stage.
//  2. Written files are checked first, then those that are likely to be broken, then the rest.
//  3. While a change is not traced, it may have overtaken any answer.
//  4. Nothing leaves the list but by an answer: a server's, or for a deferred file, a checker's.
//  5. Only a call wakes the list, so that no server is ever started again unasked.
package pending

import (
	"context"
	"errors"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// A List is the work of one server. The zero value is empty and asleep.
type List struct {
	// files are those that are not settled.
	files map[string]*Progress
	// queues give the order of the waiting files. They may hold others too.
	queues [Rest + 1][]*Progress
	// deferred are the files that are left to a checker.
	deferred map[string]Doubt

	// own are the session's edits that wait for a trace, and others everybody else's.
	own    []imports.Edit
	others OthersChanges
	// trace is the one that is under way.
	trace *Trace
	// rounds counts how often the work has begun again since the last call.
	rounds int

	mode mode
	// failure is why the list is stopped.
	failure *messages.Error
}

// A mode says whether work may be handed out.
type mode int

const (
	asleep mode = iota
	awake
	// stopped is asleep because a check has failed.
	stopped
)

// IsAwake reports whether work may be handed out.
func (l *List) IsAwake() bool { return l.mode == awake }

// IsWorking reports whether any change is still to trace, or any file to check.
func (l *List) IsWorking() bool { return l.IsTracing() || l.HasFiles(Rest) }

// HasOwnWork is [List.IsWorking], but for the traces of other people's changes that have not begun.
func (l *List) HasOwnWork() bool { return len(l.own) > 0 || l.trace != nil || l.HasFiles(Rest) }

// HasOnlyRest reports whether all that is left is files of the last rank.
func (l *List) HasOnlyRest() bool { return !l.IsTracing() && !l.HasFiles(Likely) }

// Reset is for a new call. It forgets the last failure, and how often the work has begun again.
func (l *List) Reset() {
	l.rounds = 0
	if l.mode == stopped {
		l.mode = asleep
		l.failure = nil
	}
}

// Wake lets work be handed out. It follows [List.Reset].
func (l *List) Wake() { l.mode = awake }

// Sleep hands out no more work until the next call.
func (l *List) Sleep() {
	if l.mode == awake {
		l.mode = asleep
	}
}

// Stop is [List.Sleep] after a check that failed.
func (l *List) Stop(failure *messages.Error) {
	l.mode = stopped
	l.failure = failure
}

// Failure is why the list is stopped, or nil if it is not.
func (l *List) Failure() *messages.Error { return l.failure }

// IsInterruption reports whether a failure says nothing against a server or its files.
func IsInterruption(err *messages.Error) bool {
	switch err.Code {
	case messages.CodeCancelled, messages.CodeDiscarded, messages.CodeOverloaded:
		return true
	}
	return errors.Is(err, context.DeadlineExceeded)
}
