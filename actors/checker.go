package actors

import (
	"context"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/verdict/runner"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file is the checker actor, which knows whether a checker has started, and how
// urgent its processes are. Its one goroutine does all that waits: it runs the jobs in turn,
// and ends with the last or with its context.

// A Checker is the supervisor's handle on a checker actor. Its methods do not block.
type Checker struct {
	job.Trial
	ctx  context.Context
	kill context.CancelFunc
	root *actor.RootContext
	pid  *actor.PID
}

// SpawnChecker starts a checker actor as a child of the current actor. However that ends,
// the supervisor is sent [job.Gone] once no process is left.
func SpawnChecker(ctx context.Context, parent actor.Context, trial job.Trial) *Checker {
	c := &Checker{Trial: trial, root: parent.ActorSystem().Root}
	c.ctx, c.kill = context.WithCancel(ctx)
	c.pid = parent.Spawn(actorkit.Props(&checkerActor{trial: trial, isUrgent: !trial.LowPriority}))
	if !trial.Routines.Go(c.run) {
		trial.Notify(job.Gone{})
	}
	return c
}

// Is reports whether pid is this checker's actor.
func (c *Checker) Is(pid *actor.PID) bool { return c.pid.Equal(pid) }

// Hurry says that somebody now waits for the verdict.
func (c *Checker) Hurry() { c.root.Send(c.pid, hurry{}) }

// Kill ends the processes and stops the actor.
func (c *Checker) Kill() {
	c.kill()
	c.root.Stop(c.pid)
}

// The messages of the checker actor, beside [job.Measured].
type (
	hurry          struct{}
	askUrgent      struct{ reply actorkit.Reply[bool] }
	processStarted struct{ process sandbox.Process }
)

// An owner passes what the goroutine does on to the actor.
type owner struct{ *Checker }

func (o owner) Started(process sandbox.Process) { o.root.Send(o.pid, processStarted{process}) }
func (o owner) Measured(memoryBytes int64) {
	o.root.Send(o.pid, job.Measured{MemoryBytes: memoryBytes})
}

func (o owner) IsUrgent(ctx context.Context) (bool, error) {
	m := askUrgent{actorkit.NewReply[bool]()}
	o.root.Send(o.pid, m)
	return m.reply.Wait(ctx)
}

type checkerActor struct {
	trial    job.Trial
	isUrgent bool
	// hasStarted is set once the supervisor has heard of the first process.
	hasStarted bool
}

func (a *checkerActor) Receive(c actor.Context) {
	if !actorkit.Lifecycle(c) {
		actorkit.FaultPoint(actorkit.Checker, a.trial.SessionID)
	}
	switch m := c.Message().(type) {
	case askUrgent:
		m.reply <- a.isUrgent
	case processStarted:
		a.onProcessStarted(m.process)
	case hurry:
		a.isUrgent = true
	case job.Measured:
		a.trial.Notify(m)
	}
}

func (a *checkerActor) onProcessStarted(process sandbox.Process) {
	if !a.hasStarted {
		a.hasStarted = true
		a.trial.Notify(job.Started{PID: process.PID()})
	}
}

func (c *Checker) run() {
	defer c.Notify(job.Gone{})
	defer c.containPanic()
	commands := runner.Runner{Trial: c.Trial, Owner: owner{c}}
	for i, next := range c.Jobs {
		result := c.Judge(c.ctx, next, c.Histories[i], commands.Run)
		if err := c.LookAgain(); err != nil {
			result = c.Failed(next, err)
		}
		if c.ctx.Err() != nil {
			return
		}
		c.Notify(job.Judged{Result: result})
	}
}

// containPanic makes a panic a failure of this checker, and not the end of the host.
func (c *Checker) containPanic() {
	if reason := recover(); reason != nil {
		err := fail.New(messages.CodeServerFailed, "it was discarded after a panic in lspfleet: %v", reason)
		c.Notify(&job.Failure{Cause: messages.CausePanic, Err: err})
	}
}
