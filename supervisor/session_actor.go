package supervisor

import (
	"slices"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/reports"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is a session's supervisor. It owns the session's servers and checkers, every call's
// deadline, and the account. A message only records what has happened. After each one, advance
// takes the steps that have become possible. It ends when it has been closed and its last
// process tree is gone.

type sessionActor struct {
	*Session
	// context is that of the current message.
	context actor.Context
	servers []serverState
	// account, graph and verdicts are nil until they are needed, so that an idle session is small.
	account   *account.Account
	graph     *imports.Graph
	verdicts  *verdicts
	explained reports.Explained
	// releaseGraph lets go of graph.
	releaseGraph func()
	// changes counts the known changes on disk.
	changes int
	// hasHadNotice says that a write has been announced.
	hasHadNotice bool

	// calls counts the host's calls that are waiting for an answer.
	calls        int
	waiters      []*waiter
	stops        []stop
	isSubscribed bool
	isClosing    bool
}

// A serverState is what a supervisor keeps for one configured server. It outlives the
// server's processes.
type serverState struct {
	config *catalog.Server
	// instance is nil between processes. A new one is made only when the last
	// is gone, since they share a scratch.
	instance *instance
	// waiting are the calls that no instance has yet.
	waiting []*call

	// check and trace are the account's work that is under way, for the host's
	// call with the id callID.
	check  *call
	trace  *account.Trace
	callID uint64
	// preload is the latest. A check waits for its end.
	preload *call
	// build is the configuration in which the server checks files, once known.
	build *imports.Build

	starts    int
	crashes   int // in a row
	lastError string
}

func newSessionActor(s *Session) *sessionActor {
	a := &sessionActor{Session: s, servers: make([]serverState, len(s.spec.Catalog.Servers))}
	for i, server := range s.spec.Catalog.Servers {
		a.servers[i].config = server
	}
	return a
}

// Receive takes what has been left in the inbox first, and then the message.
func (a *sessionActor) Receive(c actor.Context) {
	m, ok := c.Message().(sessionMessage)
	if !ok {
		return
	}
	a.context = c
	actorkit.FaultPoint(actorkit.Supervisor, a.id)
	// Each message must find the steps of the last one taken: a slot that is
	// granted just after a close would else start a server that nothing ends.
	for _, next := range append(a.inbox.take(), m) {
		a.receive(next)
		a.advance()
	}
}

// receive is the supervisor's protocol. session_messages.go says what each message means.
func (a *sessionActor) receive(message sessionMessage) {
	switch m := message.(type) {
	// A query, from its start to its end.
	case *call:
		a.onCall(m)
	case abandoned:
		a.abandon(m.call, m.err)
	case expired:
		a.onExpired(m.call)

	// A write, from its notice to its report.
	case expect:
		a.usePreloads(m)
		a.openAccount().Expect(m.path, m.text)
	case askSeen:
		m.reply <- a.seen(m.kind)
	case wrote:
		a.onWrote(m)
	case *waiter:
		a.onWaiter(m)
	case traced:
		a.onTraced(m)
	case patienceOver:
		m.waiter.endPatience()
	case waitOver:
		a.onWaitOver(m)

	// Changes that no write of this session's has reported.
	case found:
		a.onFound(m)
	case changed:
		a.onChanged(m, false)
	case reassigned:
		a.onReassigned()
	case released:
		a.onReleased(m)
	case rerouted:
		a.onRerouted()
	case unwatched:
		a.onUnwatched()

	// The fleet's answers, for a server or a checker.
	case slotGranted:
		a.onSlotGranted(m)
	case slotRefused:
		a.onSlotRefused(m)
	case slotRecalled:
		a.onSlotRecalled(m)

	// A server's life.
	case prepared:
		a.onPrepared(m)
	case startExpired:
		a.onStartExpired(m.instance)
	case serverNotice:
		a.receiveFromServer(m.instance, m.news)

	// A verdict, step by step.
	case commands:
		a.onCommands(m)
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
		a.receiveFromChecker(m.run, m.news)

	// The session as a whole.
	case resumed:
		a.onResumed(m)
	case askSettled:
		m.reply <- a.settled()
	case askStatus:
		m.reply <- a.status()
	case stop:
		a.onStop(m)
	case invalidate:
		a.onInvalidate()
	case closeSupervisor:
		a.onClose()
	}
}

// receiveFromServer is the protocol of a server actor with its supervisor.
func (a *sessionActor) receiveFromServer(in *instance, news job.Notice) {
	switch m := news.(type) {
	case job.Started:
		a.onStarted(in, m)
	case job.Progress:
		a.onProgress(in, m)
	case job.Measured:
		a.onServerMeasured(in, m)
	case job.Working:
		in.workedAt = time.Now()
	case job.Drift:
		a.onDrift(in, m)
	case job.Done:
		a.onDone(in, m)
	case job.Breach:
		a.onBreach(in, m)
	case *job.Failure:
		a.onFailure(in, m)
	case job.Finished:
		in.actor.Kill()
	case job.Gone:
		a.onGone(in, m)
	}
}

// receiveFromChecker is the protocol of a checker actor with its supervisor.
func (a *sessionActor) receiveFromChecker(run *checkerRun, news job.Notice) {
	switch m := news.(type) {
	case job.Started:
		a.onCheckerStarted(run, m)
	case job.Measured:
		a.onMeasured(run, m)
	case job.Judged:
		a.onJudged(run, m)
	case *job.Failure:
		a.failRun(run, m.Cause, m.Err)
	case job.Gone:
		a.onCheckerGone(run)
	}
}

// HandleFailure is the strategy of stop and discard, for a panic in a server
// actor or in one of its children, or in a checker actor.
func (a *sessionActor) HandleFailure(
	_ *actor.ActorSystem, self actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, reason, _ any,
) {
	self.StopChildren(child)
	failure := func(name string) *job.Failure {
		err := fail.New(messages.CodeServerFailed, "%s was discarded after a panic in lspfleet: %v", name, reason)
		return &job.Failure{Cause: messages.CausePanic, Err: err}
	}
	for i := range a.servers {
		in := a.servers[i].instance
		if in != nil && in.actor != nil && in.actor.Is(child) {
			a.send(serverNotice{in, failure(in.server.config.Name)})
		}
	}
	for _, checker := range a.checkers() {
		run := checker.run
		if run != nil && run.actor != nil && run.actor.Is(child) {
			a.send(checkerNotice{run, failure("it")})
		}
	}
}

// advance takes whatever steps the last message has made possible.
func (a *sessionActor) advance() {
	isJudging := a.advanceCheckers()
	a.involveServers()
	isServing, isTracing := false, false
	for i := range a.servers {
		server := &a.servers[i]
		a.startWork(server)
		a.advanceServer(server)
		isServing = isServing || server.instance != nil
		isTracing = isTracing || server.trace != nil
	}
	if !isServing && !isTracing {
		a.dropGraph() // no rescan can keep it true
	}
	hasTexts := a.account != nil && !a.account.Empty()
	a.subscribe(isServing || hasTexts || a.verdicts != nil)
	a.releaseWaiters()
	a.answerStops()
	if a.isClosing && !isServing && !isJudging {
		a.context.Stop(a.context.Self())
	}
}

// subscribe has the session hear of other sessions' changes, or no longer.
func (a *sessionActor) subscribe(isWanted bool) {
	if isWanted == a.isSubscribed {
		return
	}
	a.isSubscribed = isWanted
	if isWanted {
		a.fleet.subscribers.add(a.Session)
	} else {
		a.fleet.subscribers.remove(a.Session)
	}
}

func (a *sessionActor) status() []messages.ServerStatus {
	all := make([]messages.ServerStatus, len(a.servers))
	for i, server := range a.servers {
		all[i] = messages.ServerStatus{
			Name: server.config.Name, State: messages.StateStarting, Starts: server.starts, LastError: server.lastError,
		}
		if server.instance == nil || server.instance.phase == ending {
			all[i].State = messages.StateNotStarted
		} else if server.instance.phase == ready {
			all[i].State = messages.StateReady
		}
	}
	return all
}

func (a *sessionActor) onStop(m stop) {
	for _, server := range m.servers {
		in := a.servers[server.Index].instance
		if in != nil && in.actor != nil {
			a.retire(in, messages.CauseStopped, m.callID)
			m.instances = append(m.instances, in)
		}
	}
	a.stops = append(a.stops, m)
}

// answerStops answers the stops whose servers are gone.
func (a *sessionActor) answerStops() {
	var waiting []stop
	for _, m := range a.stops {
		if slices.ContainsFunc(m.instances, func(in *instance) bool { return in.server.instance == in }) {
			waiting = append(waiting, m)
		} else {
			m.reply <- a.status()
		}
	}
	a.stops = waiting
}

func (a *sessionActor) onClose() {
	a.isClosing = true
	for i := range a.servers {
		server := &a.servers[i]
		a.refuseWaiting(server, fail.Closed())
		a.retire(server.instance, messages.CauseClosed, 0)
	}
	for _, checker := range a.checkers() {
		a.endRun(checker.run, messages.CauseClosed)
	}
}
