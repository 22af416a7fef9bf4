package supervisor

import (
	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/blame/record"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/budget"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has all that a supervisor is sent.

// A sessionMessage is one of the types below, a [*call] or a [*waiter].
type sessionMessage interface{ forSession() }

// These come from the host's calls.
type (
	// expect gives the text of a file that is about to be written.
	expect struct {
		path string
		text imports.Text
	}
	// wrote reports the session's own writes. The waiter is nil if the caller
	// has given up already.
	wrote struct {
		changes []change
		writes  []account.Write
		waiter  *waiter
	}
	// askSeen asks for the texts that the next report would rest on.
	askSeen struct {
		kind  account.Kind
		reply actorkit.Reply[seen]
	}
	// waitOver says that a waiter's time has run out, or with an error, that its
	// context has ended.
	waitOver struct {
		waiter *waiter
		err    *messages.Error
	}
	// patienceOver says that a write is to be answered as soon as it has errors to report.
	patienceOver struct{ waiter *waiter }
	// abandoned says that the context of a call has ended.
	abandoned struct {
		call *call
		err  *messages.Error
	}
	askStatus struct {
		reply actorkit.Reply[[]messages.ServerStatus]
	}
	// stop ends some servers, and is answered when they are gone.
	stop struct {
		servers   []*catalog.Server
		callID    uint64
		reply     actorkit.Reply[[]messages.ServerStatus]
		instances []*instance
	}
	// rerouted says that some project prefers another server than it did.
	rerouted struct{}
	// unwatched says that files may have changed while no server was there to hear of it.
	unwatched  struct{}
	invalidate struct{}
	// commands says that the session's commands begin, or are over for this turn.
	commands struct{ begin bool }
	// found has changes that a look has found.
	found struct {
		kind    blame.Kind
		edits   []imports.Edit
		changes []change
	}
	// reassigned says that changes have passed to another author.
	reassigned struct{}
	// released has the files in which a review has found no change of the session's left.
	released struct{ paths []string }
	// resumed has what the verdicts of an earlier session had settled.
	resumed    struct{ verdicts record.Verdicts }
	askSettled struct{ reply actorkit.Reply[settled] }
)

// seen is what the next report would rest on: some texts, and perhaps a verdict.
type seen struct {
	files      []*workspace.File
	hasVerdict bool
}

// These come from the fleet and from other sessions, through the inbox.
type (
	// changed is what some session has written, or has found changed.
	changed struct {
		from    *Session
		changes []change
	}
	// The answers about a ticket, which may have been given up since.
	slotGranted  struct{ ticket *budget.Ticket }
	slotRefused  struct{ ticket *budget.Ticket }
	slotRecalled struct {
		ticket *budget.Ticket
		cause  messages.Cause
	}
	closeSupervisor struct{}
	// posted only has the supervisor look into its inbox.
	posted struct{}
)

// A change is a change on disk. Its text is known if a session reported writing it.
type change struct {
	tree.Change
	text imports.Text
}

// These come from the session's own servers, goroutines and timers.
type (
	prepared struct {
		instance *instance
		install  toolchain.Install
		err      *messages.Error
	}
	// serverNotice is news from an instance's server actor.
	serverNotice struct {
		instance *instance
		news     job.Notice
	}
	// traced says which files can see some changes.
	traced struct {
		server *serverState
		reach  account.Reach
		build  *imports.Build
	}
	// expired comes from a call's timer, which may have been reset since.
	expired      struct{ call *call }
	startExpired struct{ instance *instance }
)

// These come from the session's checkers, and from what prepares their runs.
type (
	paused        struct{}
	askOwnChanges struct{ reply actorkit.Reply[ownChanges] }
	// surveyed holds unless the count of changes has grown since. It has no survey if there is
	// nothing to judge.
	surveyed struct {
		count  int
		survey *survey
	}
	// planned has a run's jobs, and the results of those that cannot run.
	planned struct {
		run     *checkerRun
		jobs    []verdict.Job
		results []*verdict.Result
		err     error
	}
	runExpired    struct{ run *checkerRun }
	checkerNotice struct {
		run  *checkerRun
		news job.Notice
	}
)

func (*call) forSession()           {}
func (*waiter) forSession()         {}
func (expect) forSession()          {}
func (wrote) forSession()           {}
func (askSeen) forSession()         {}
func (waitOver) forSession()        {}
func (patienceOver) forSession()    {}
func (abandoned) forSession()       {}
func (askStatus) forSession()       {}
func (stop) forSession()            {}
func (rerouted) forSession()        {}
func (unwatched) forSession()       {}
func (invalidate) forSession()      {}
func (changed) forSession()         {}
func (slotGranted) forSession()     {}
func (slotRefused) forSession()     {}
func (slotRecalled) forSession()    {}
func (closeSupervisor) forSession() {}
func (posted) forSession()          {}
func (prepared) forSession()        {}
func (serverNotice) forSession()    {}
func (traced) forSession()          {}
func (expired) forSession()         {}
func (startExpired) forSession()    {}
func (commands) forSession()        {}
func (found) forSession()           {}
func (reassigned) forSession()      {}
func (released) forSession()        {}
func (resumed) forSession()         {}
func (askSettled) forSession()      {}
func (paused) forSession()          {}
func (askOwnChanges) forSession()   {}
func (surveyed) forSession()        {}
func (planned) forSession()         {}
func (runExpired) forSession()      {}
func (checkerNotice) forSession()   {}
