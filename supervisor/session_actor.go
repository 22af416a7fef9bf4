package supervisor

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// A lane is one configured server's place in a session. It outlives the
// processes that come and go in it.
type lane struct {
	server *catalog.Server
	// instance is nil between processes. A new one is made only when the last
	// is gone, since they share a scratch.
	instance *instance
	// waiting are the calls that no server has yet.
	waiting []*call

	// check and trace are the account's work that is under way, for the host's
	// call with the id callID.
	check  *call
	trace  *account.Trace
	callID uint64
	// build is the configuration in which the server checks files, once known.
	build *imports.Build

	starts    int
	crashes   int // in a row
	lastError string
}

// sessionActor is a session's supervisor. It owns the session's servers, every
// call's deadline and the account. It ends when it has been closed and its last
// process tree is gone.
type sessionActor struct {
	*Session
	// context is that of the current message.
	context actor.Context
	lanes   []lane
	// account and graph are nil until they are needed, so that an idle session is small.
	account *account.Account
	graph   *imports.Graph
	// verdicts is nil until it is needed too, and in a session with no checker.
	verdicts *verdicts
	// explained are the lasting gaps that a report has had.
	explained []messages.Gap
	// changes counts the known changes on disk.
	changes int

	// calls counts the host's calls that are waiting for an answer.
	calls      int
	waiters    []*waiter
	stoppers   []stop
	subscribed bool
	closing    bool
}

func newSessionActor(s *Session) *sessionActor {
	a := &sessionActor{Session: s, lanes: make([]lane, len(s.spec.Catalog.Servers))}
	for i, server := range s.spec.Catalog.Servers {
		a.lanes[i].server = server
	}
	return a
}

func (a *sessionActor) Receive(c actor.Context) {
	if m, ok := c.Message().(sessionMessage); ok {
		a.context = c
		actorkit.FaultPoint(actorkit.Supervisor, a.id)
		// Each message must find the steps of the last one taken: a slot that is
		// granted just after a close would else start a server that nothing ends.
		for _, next := range append(a.inbox.take(), m) {
			a.handle(next)
			a.advance()
		}
	}
}

func (a *sessionActor) handle(message sessionMessage) {
	switch m := message.(type) {
	case *call:
		a.onCall(m)
	case abandoned:
		a.abandon(m.call, m.err)
	case expired:
		a.onExpired(m.call)

	case expect:
		a.openAccount().Expect(m.path, m.text)
	case wrote:
		a.onWrote(m)
	case found:
		a.onFound(m)
	case askSeen:
		m.reply <- seen{a.openAccount().Seen(m.kind), a.restsOnResults(m.kind)}
	case *waiter:
		a.onWaiter(m)
	case waitOver:
		a.onWaitOver(m)
	case traced:
		a.onTraced(m)

	case changed:
		a.onChanged(m, false)
	case unwatched:
		a.onUnwatched()
	case invalidate:
		a.onInvalidate()

	case prepared:
		a.onPrepared(m)
	case slotGranted:
		a.onSlotGranted(m)
	case slotRefused:
		a.onSlotRefused(m)
	case slotRecalled:
		a.onSlotRecalled(m)
	case startExpired:
		a.onStartExpired(m.instance)
	case notice:
		a.onNotice(m)

	case commands:
		a.onCommands(m)
	case reassigned:
		a.changes++ // a survey that is under way has the earlier authors
		a.forgetVerdicts()
	case released:
		a.onReleased(m)
	case resumed:
		a.onResumed(m)
	case askSettled:
		m.reply <- a.settled()
	case paused:
		a.onPaused()
	case askOwnChanges:
		m.reply <- a.ownChanges()
	case surveyed:
		a.onSurveyed(m)
	case planned:
		a.onPlanned(m)
	case runExpired:
		a.onRunExpired(m.run)
	case checkerNotice:
		a.onCheckerNotice(m)

	case askStatus:
		m.reply <- a.status()
	case stop:
		a.onStop(m)
	case closeSupervisor:
		a.onClose()
	}
}

// HandleFailure is the strategy of stop and discard, for a panic in a server
// actor or in one of its children, or in a checker actor.
func (a *sessionActor) HandleFailure(_ *actor.ActorSystem, self actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, _ any) {
	self.StopChildren(child)
	for i := range a.lanes {
		if in := a.lanes[i].instance; in != nil && in.server != nil && in.server.Is(child) {
			a.send(notice{in, &job.Failure{
				Cause: messages.CausePanic,
				Err:   fail.New(messages.CodeServerFailed, "%s was discarded after a panic in lspfleet: %v", in.lane.server.Name, reason),
			}})
		}
	}
	for _, l := range a.checkerLanes() {
		if run := l.run; run != nil && run.actor != nil && run.actor.Is(child) {
			a.send(checkerNotice{run, &job.Failure{
				Cause: messages.CausePanic,
				Err:   fail.New(messages.CodeServerFailed, "it was discarded after a panic in lspfleet: %v", reason),
			}})
		}
	}
}

// advance takes whatever steps the last message has made possible.
func (a *sessionActor) advance() {
	isJudging := a.advanceCheckers()
	a.involveServers()
	running, tracing := false, false
	for i := range a.lanes {
		l := &a.lanes[i]
		a.startWork(l)
		a.advanceLane(l)
		running, tracing = running || l.instance != nil, tracing || l.trace != nil
	}
	if !running && !tracing {
		a.graph = nil // no rescan can keep it true
	}
	if interested := running || a.verdicts != nil || a.account != nil && !a.account.Empty(); interested != a.subscribed {
		a.subscribed = interested
		a.fleet.subscribers.set(a.Session, interested)
	}
	a.releaseWaiters()
	a.stoppers = slices.DeleteFunc(a.stoppers, func(m stop) bool {
		gone := !slices.ContainsFunc(m.instances, func(in *instance) bool { return in.lane.instance == in })
		if gone {
			m.reply <- a.status()
		}
		return gone
	})
	if a.closing && !running && !isJudging {
		a.context.Stop(a.context.Self())
	}
}

func (a *sessionActor) status() []messages.ServerStatus {
	all := make([]messages.ServerStatus, len(a.lanes))
	for i, l := range a.lanes {
		all[i] = messages.ServerStatus{Name: l.server.Name, State: messages.StateNotStarted, Starts: l.starts, LastError: l.lastError}
		if in := l.instance; in != nil && in.phase == ready {
			all[i].State = messages.StateReady
		} else if in != nil && in.phase != ending {
			all[i].State = messages.StateStarting
		}
	}
	return all
}

func (a *sessionActor) onStop(m stop) {
	for _, server := range m.servers {
		if in := a.lanes[server.Index].instance; in != nil && in.server != nil {
			a.retire(in, messages.CauseStopped, m.callID)
			m.instances = append(m.instances, in)
		}
	}
	a.stoppers = append(a.stoppers, m)
}

func (a *sessionActor) onClose() {
	a.closing = true
	for i := range a.lanes {
		l := &a.lanes[i]
		a.refuseWaiting(l, fail.Closed())
		a.retire(l.instance, messages.CauseClosed, 0)
	}
	for _, l := range a.checkerLanes() {
		a.endRun(l.run, messages.CauseClosed)
	}
}
