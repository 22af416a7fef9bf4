// Package account keeps track of what a session has changed, which checks are pending
// for that, and which of the problems that it caused have been reported.
//
// The idea is a comparison of two states. One is the workspace as it is. The other, the
// baseline, is the same workspace with this session's own writes undone and everybody
// else's left in. A problem that is in the first and not in the second is the session's.
// Servers are shown the baseline by being sent earlier texts.
//
// An [Account] has three parts, each a package that knows nothing of the other two:
//
//	texts     what each file held, in the baseline and last
//	pending   what each server has still to check
//	reported  what has been found, and how much of that the agent has heard
//
// This package joins them into a state machine with no goroutine, clock or disk. Its owner
// feeds it events, carries out the work that it hands out, and asks for reports:
//
//	events   Expect, Wrote, Foreign, Observe; Reroute          (events.go, reroute.go)
//	work     NextTrace and Traced                              (trace.go)
//	         NextCheck, and Checked or Failed                  (check.go, then judge.go)
//	reports  Open, Involve and Ready, then Deliver or Abandon  (call.go, report.go)
//
// Whatever their order, it holds to six rules:
//
//  1. A problem that the session caused is reported as new exactly once, or its file
//     is reported as not checked. Work that was interrupted is still pending.
//  2. No answer is delivered for a state that a known change has overtaken.
//  3. A problem from before the session's first change is never new.
//  4. A problem that a limit cut from a report has not been reported.
//  5. What another session's write caused is not this session's. Of calls side
//     by side, a problem goes to the one that wrote its file.
//  6. The size of a batch changes only how long it takes.
package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/account/texts"
	"github.com/lspfleet/lspfleet/messages"
)

// A Server is what the account needs to know of a language server.
type Server struct {
	Name string
	Role func(path string) Role
	// Batch bounds the written files that it is asked about at once, OthersBatch any
	// others, and MaxDependents the files of one trace.
	Batch, OthersBatch, MaxDependents int
	// HasChecker reports whether a checker judges one of the server's files. Where a change
	// reaches a whole project of more than MaxWholeProject files, most are left to that checker.
	HasChecker      func(path string) bool
	MaxWholeProject int
	// LeavesAnalysis says that the errors will do even of a written file, if that has a checker.
	LeavesAnalysis bool
	// IsLinter is set for a server that is its own judge, whatever a checker finds.
	IsLinter bool
	// SkipsWhenBroken says that a file which it skips may be due to a failure, and not to the project's wish.
	SkipsWhenBroken bool
	// ImportOf names the import that a problem says cannot be resolved, if it is
	// of that kind. Cure says what to do about such an import.
	ImportOf func(messages.Diagnostic) string
	Cure     string
	// IsCycle reports whether a problem is about a cycle of declarations. Even an edit in
	// a body can close or open one, through files that its trace does not find.
	IsCycle func(messages.Diagnostic) bool
	// IsSyntax reports whether an error is one of syntax.
	IsSyntax func(messages.Diagnostic) bool
	// BroadCodes are those of the errors that any checker of its language finds too.
	BroadCodes []string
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
	// Imported is a source that another server checks, and that this one's may import.
	Imported
	// Project is an input that configures a project, and can have errors.
	Project
	// Source is a file that the server checks.
	Source
)

// canBeUndone reports whether a server can be shown such a file in an earlier state.
func (r Role) canBeUndone() bool { return r == Source || r == Imported }

// A Change is what the session has done to one file.
type Change = texts.Change

// An Account is not safe for concurrent use. Servers are named by their index.
type Account struct {
	texts *texts.Store
	// servers have what is pending, and most of what was reported. The rest is in reported.
	servers  []*serverAccount
	reported reported.Session
	// calls are those that wait for a report.
	calls []*Call
}

// New returns an empty account, which keeps about limit bytes of texts.
func New(servers []Server, limit int) *Account {
	a := new(Account)
	a.texts = texts.New(limit, a.keptFor)
	for i, server := range servers {
		a.servers = append(a.servers, &serverAccount{
			Server: server, account: a, index: i, files: map[string]*file{}, active: map[string]*file{},
		})
	}
	return a
}

// Expects reports whether the session has given notice of a write to a file, and
// has yet to report it.
func (a *Account) Expects(path string) bool { return a.texts.IsExpected(path) }

// Empty reports whether the account holds nothing that a change could outdate.
func (a *Account) Empty() bool { return a.texts.Len() == 0 }

// Changes lists the files that differ from the baseline, or are about to.
func (a *Account) Changes() []Change {
	var changes []Change
	for r := range a.texts.Changed() {
		changes = append(changes, r.Change)
	}
	return changes
}

// HasErrors reports whether a server's errors stand against the session.
func (a *Account) HasErrors() bool {
	for _, s := range a.servers {
		for _, f := range s.active {
			if f.findings.Has(reported.Problem.IsSureError) {
				return true
			}
		}
	}
	return false
}

// isBusy reports whether any work is pending for the session's own writes.
func (a *Account) isBusy() bool {
	return slices.ContainsFunc(a.servers, func(s *serverAccount) bool { return s.pending.HasOwnWork() })
}

func union(lists ...[]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}
