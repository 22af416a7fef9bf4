// Package supervisor holds the fleet actor, which budgets server processes, and
// the supervisor of each session, which starts its servers lazily and stops and
// discards them on any failure. Nothing is ever restarted.
//
// Each actor has a handle, whose methods run on the caller's goroutine and do all that
// needs the disk, and a protocol, which is one switch:
//
//	handle   actor         its protocol      its messages
//	Fleet    fleetActor    fleet_actor.go    fleet_messages.go
//	Session  sessionActor  session_actor.go  session_messages.go
//
// The actors keep state and time, and leave decisions to three pure packages: budget
// says who may run, account what to check and to report, and reports what a verdict means.
//
// Only the root package can use this package. Hosts use that.
package supervisor

import (
	"context"
	"crypto/rand"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict/share"
	"github.com/lspfleet/lspfleet/messages"
)

// closeTimeout bounds a wait for process trees to go. Only a process that the
// kernel cannot kill, or an approver that ignores its context, takes that long.
const closeTimeout = 30 * time.Second

// A Fleet is an engine's handle on its actors. It is safe for concurrent use.
type Fleet struct {
	host   job.Host
	system *actor.ActorSystem
	pid    *actor.PID
	// ctx ends when the fleet actor has stopped.
	ctx      context.Context
	cancel   context.CancelFunc
	routines actorkit.Group

	finder      *toolchain.Finder
	trees       tree.Watchers
	graphs      imports.Registry
	blames      blame.Registry
	subscribers subscribers
	sharedRuns  share.Pool
	// prefix keeps session ids apart between runs, in a host's own log.
	prefix                string
	lastSession, lastCall atomic.Uint64
	// builtIn counts the registry's entries that are not actors.
	builtIn int
}

// NewFleet starts an actor system with the fleet actor in it.
func NewFleet(host job.Host) *Fleet {
	f := &Fleet{host: host, system: actorkit.NewSystem(), prefix: strings.ToLower(rand.Text()[:8])}
	f.finder = lang.NewFinder()
	f.graphs.Stores = lang.Stores()
	f.ctx, f.cancel = context.WithCancel(context.Background())
	// Without a guardian, protoactor restarts a root actor that panics.
	guardian := actor.NewOneForOneStrategy(0, 0, func(any) actor.Directive { return actor.StopDirective })
	a := newFleetActor(f)
	f.pid = f.system.Root.Spawn(actor.PropsFromProducer(func() actor.Actor { return a }, actor.WithGuardian(guardian)))
	f.builtIn = actorkit.Registered(f.system) - 1
	return f
}

// Open starts a session's supervisor. parent is nil for a top-level session.
func (f *Fleet) Open(parent *Session, spec job.Session) (*Session, error) {
	s := &Session{spec: spec, fleet: f, parent: parent, done: make(chan struct{})}
	s.id = f.prefix + "-" + strconv.FormatUint(f.lastSession.Add(1), 10)
	s.isWorktree = workspace.IsWorktree(spec.Workspace.Root)
	var above *blame.Session
	if parent != nil {
		above = parent.blame
	}
	limits := spec.Catalog.Limits
	s.blame = f.blames.Open(above, blame.Options{
		Workspace: spec.Workspace, IsDetached: spec.SinceCommit,
		MaxEntries: limits.MaxWorkspaceEntries, MaxFileBytes: limits.MaxDocumentBytes, MaxTextBytes: limits.MaxBaselineBytes,
	})
	m := openSession{s, actorkit.NewReply[bool]()}
	f.send(m)
	isOpen, _ := m.reply.Wait(f.ctx)
	if !isOpen {
		return nil, fail.Closed()
	}
	return s, nil
}

// Stats is [Fleet.Load], with the actors counted.
func (f *Fleet) Stats() messages.Stats {
	stats := f.Load()
	stats.Actors = actorkit.Registered(f.system) - f.builtIn
	return stats
}

// Load takes a snapshot. That of a closed fleet is empty.
func (f *Fleet) Load() messages.Stats {
	m := askStats{actorkit.NewReply[messages.Stats]()}
	f.send(m)
	stats, _ := m.reply.Wait(f.ctx)
	stats.DroppedEvents = f.host.Events.Dropped()
	stats.Unconfined = f.host.Unconfined()
	return stats
}

// Close closes every session, and waits for all that they own to be gone.
func (f *Fleet) Close() error {
	f.send(closeFleet{})
	hasEnded := closesWithin(closeTimeout, f.ctx.Done(), nil)
	if !hasEnded {
		f.cancel()
		return errStuck()
	}
	f.routines.Close()
	return nil
}

func (f *Fleet) send(m fleetMessage) { f.system.Root.Send(f.pid, m) }

// closesWithin reports whether either channel closes in time.
func closesWithin(limit time.Duration, a, b <-chan struct{}) bool {
	timer := time.NewTimer(limit)
	defer timer.Stop()
	select {
	case <-a:
	case <-b:
	case <-timer.C:
		return false
	}
	return true
}

func errStuck() error {
	return fail.New(messages.CodeTimeout, "a server had not ended after %v; "+
		"look for a process that is stuck in the kernel, or an approver that ignores its context", closeTimeout)
}
