package job

import (
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/internal/verdict/share"
	"github.com/lspfleet/lspfleet/internal/verdict/view"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file has what a supervisor and a checker actor say to each other.

// A Trial is all that a checker actor needs for its one life, in which it runs some jobs
// one after another.
type Trial struct {
	*verdict.Trial
	SessionID string
	Jobs      []verdict.Job
	// Histories has an entry for each job.
	Histories []verdict.History

	Backend sandbox.Backend
	// Hidden are the secrets, as the sandbox takes them.
	Hidden []sandbox.Secret
	// Scratch holds Views, and outlives the actor.
	Scratch    *scratch.Dir
	Views      *view.Store
	UserCaches bool
	// Shared is its part in the runs that the fleet's sessions share.
	Shared *share.Member
	// LowPriority is for a run that nobody waits for.
	LowPriority bool

	// LookAgain tells the supervisor of any change on disk that nobody has reported.
	LookAgain func() error
	// Routines is where the goroutine that owns the processes runs.
	Routines *actorkit.Group
	// Notify tells the supervisor something. It does not block.
	Notify func(Notice)
}

// Judged is a job's result, which holds unless the supervisor has heard of a change.
type Judged struct{ Result *verdict.Result }

// Measured is the size of a process tree at work: a server's, or one of a checker's.
type Measured struct{ MemoryBytes int64 }

func (Judged) notice()   {}
func (Measured) notice() {}
