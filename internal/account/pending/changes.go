package pending

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// This file keeps the changes of which it is not yet known which files can see them.

// A Trace asks which files can see some changes. It needs no server.
type Trace struct {
	Edits []imports.Edit
	// Watched is set if the edits are somebody else's. The question is then only
	// whether any of these files sees one.
	Watched []string
}

// OthersChanges are those that the session has not made.
type OthersChanges struct {
	Paths []string
	// IsAnything stands for changes that any file may see. Paths is then empty.
	IsAnything bool
}

const (
	// maxRounds is how often a call begins again because others keep changing files.
	// After that it takes the answers that it has, and calls them stale.
	maxRounds = 8
	// maxOthersPaths is where checking again becomes cheaper than tracing each change.
	maxOthersPaths = 1024
)

// IsTracing reports whether some change may have overtaken any answer.
func (l *List) IsTracing() bool {
	if l.trace != nil || len(l.own) > 0 {
		return true
	}
	return l.hasOthersChanges() && l.rounds < maxRounds
}

// IsStale reports whether others have changed files so often that the list has given up on them.
func (l *List) IsStale() bool { return l.hasOthersChanges() && !l.IsTracing() }

func (l *List) hasOthersChanges() bool { return l.others.IsAnything || len(l.others.Paths) > 0 }

// CountRound takes note that the work has begun again.
func (l *List) CountRound() { l.rounds++ }

// Own lists the session's edits that wait for a trace.
func (l *List) Own() []imports.Edit { return l.own }

// AddOwn takes edits of the session's. One of a file that is waiting already joins the earlier one.
func (l *List) AddOwn(edits ...imports.Edit) {
	places := map[string]int{}
	for i, e := range l.own {
		places[e.Path] = i
	}
	for _, e := range edits {
		place, isWaiting := places[e.Path]
		if isWaiting {
			l.own[place].After = e.After
		} else if e.Before != e.After || !e.Before.IsKnown() {
			l.own = append(l.own, e)
		}
	}
}

// TakeOwn removes and returns the session's edits that pass a test.
func (l *List) TakeOwn(passes func(imports.Edit) bool) []imports.Edit {
	var taken, left []imports.Edit
	for _, e := range l.own {
		if passes(e) {
			taken = append(taken, e)
		} else {
			left = append(left, e)
		}
	}
	l.own = left
	return taken
}

// AddOthers takes somebody else's change to a file.
func (l *List) AddOthers(path string) {
	if len(l.others.Paths) >= maxOthersPaths {
		l.AddAnything()
	}
	if !l.others.IsAnything && !slices.Contains(l.others.Paths, path) {
		l.others.Paths = append(l.others.Paths, path)
	}
}

// AddAnything takes somebody else's change that any file may see.
func (l *List) AddAnything() { l.others = OthersChanges{IsAnything: true} }

// TakeOthers removes and returns everybody else's changes.
func (l *List) TakeOthers() OthersChanges {
	taken := l.others
	l.others = OthersChanges{}
	return taken
}

// Trace returns the trace that is under way, or nil.
func (l *List) Trace() *Trace { return l.trace }

// BeginTrace takes note of a trace that has been handed out. One is under way at a time.
func (l *List) BeginTrace(t *Trace) { l.trace = t }

// EndTrace takes note that it has been answered.
func (l *List) EndTrace() { l.trace = nil }
