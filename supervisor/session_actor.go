package supervisor

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/actorkit"
	"github.com/lspfleet/lspfleet/internal/catalog"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/ledger"
	"github.com/lspfleet/lspfleet/internal/sweep"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A sessionMessage is anything that a supervisor is sent. Each is declared beside
// its handler: calls in calls.go, writes in checks.go, and a server's life in
// instance.go.
type sessionMessage interface{ handle(*sessionActor) }

// A lane is one configured server's place in a session. It outlives the
// processes that come and go in it.
type lane struct {
	server *catalog.Server
	// instance is nil between processes. A new one is made only when the last
	// is gone, since they share a scratch.
	instance *instance
	// waiting are the calls that no server has yet.
	waiting []*call
	checks  checks

	starts    int
	crashes   int // in a row
	lastError string
}

// sessionActor is a session's supervisor. It owns the session's servers, every
// call's deadline and the baselines. It ends when it has been closed and its
// last process tree is gone.
type sessionActor struct {
	*Session
	// context is that of the current message.
	context actor.Context
	lanes   []lane
	ledger  *ledger.Ledger
	// calls counts the host's calls that are waiting for an answer.
	calls      int
	stoppers   []stop
	subscribed bool
	closing    bool
}

func newSessionActor(s *Session) *sessionActor {
	c := s.spec.Catalog
	a := &sessionActor{Session: s, lanes: make([]lane, len(c.Servers)), ledger: ledger.New(c.Limits.MaxBaselineBytes)}
	for i, server := range c.Servers {
		a.lanes[i].server = server
	}
	return a
}

func (a *sessionActor) Receive(c actor.Context) {
	a.context = c
	if m, ok := c.Message().(sessionMessage); ok {
		actorkit.FaultPoint(actorkit.Supervisor, a.id)
		m.handle(a)
		a.advance()
	}
}

// HandleFailure is the strategy of stop and discard, for a panic in a server
// actor or in one of its children.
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
}

// advance takes whatever steps the last message has made possible.
func (a *sessionActor) advance() {
	running, interested := false, false
	for i := range a.lanes {
		l := &a.lanes[i]
		a.advanceLane(l)
		running = running || l.instance != nil
		interested = interested || l.instance != nil || len(l.checks.late) > 0
	}
	if interested != a.subscribed {
		a.subscribed = interested
		a.fleet.send(subscribe{a.Session, interested})
	}
	a.stoppers = slices.DeleteFunc(a.stoppers, func(m stop) bool {
		gone := !slices.ContainsFunc(m.instances, func(in *instance) bool { return in.lane.instance == in })
		if gone {
			m.reply <- a.status()
		}
		return gone
	})
	if a.closing && !running {
		a.context.Stop(a.context.Self())
	}
}

type askStatus struct {
	reply actorkit.Reply[[]messages.ServerStatus]
}

func (m askStatus) handle(a *sessionActor) { m.reply <- a.status() }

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

// stop ends some servers, and is answered when they are gone.
type stop struct {
	servers   []*catalog.Server
	callID    uint64
	reply     actorkit.Reply[[]messages.ServerStatus]
	instances []*instance
}

func (m stop) handle(a *sessionActor) {
	for _, server := range m.servers {
		if in := a.lanes[server.Index].instance; in != nil && in.server != nil {
			a.retire(in, messages.CauseStopped, m.callID)
			m.instances = append(m.instances, in)
		}
	}
	a.stoppers = append(a.stoppers, m)
}

type invalidate struct{}

func (invalidate) handle(a *sessionActor) {
	doubt{}.handle(a)
	for i := range a.lanes {
		a.retire(a.lanes[i].instance, messages.CauseInvalidated, 0)
	}
}

// doubt says that files may have changed while no server was there to be told.
type doubt struct{}

func (doubt) handle(a *sessionActor) {
	a.ledger.Doubt()
	for i := range a.lanes {
		a.lanes[i].checks.outdate()
	}
}

type closeSupervisor struct{}

func (closeSupervisor) handle(a *sessionActor) {
	a.closing = true
	for i := range a.lanes {
		l := &a.lanes[i]
		a.refuseWaiting(l, fail.Closed())
		a.retire(l.instance, messages.CauseClosed, 0)
	}
}

// changed is what some session has published.
type changed struct {
	from    *Session
	changes []sweep.Change
	written bool
}

func (m changed) handle(a *sessionActor) {
	own := m.written && m.from == a.Session
	// A worktree that is nested in the root is not part of its project.
	nested := m.from.worktree && m.from.root() != a.root() && workspace.Within(a.root(), m.from.root())
	var changes []job.Change
	for _, c := range m.changes {
		path, inside := a.spec.Workspace.Rel(c.Abs)
		switch {
		case !inside:
		case a.spec.Workspace.Protects(c.Abs):
			a.hide(c.Abs)
		case !nested:
			changes = append(changes, job.Change{Path: path, Type: c.Type, Own: own})
		}
	}
	if len(changes) > 0 && !own {
		a.ledger.Doubt()
	}
	for i := range a.lanes {
		a.announce(&a.lanes[i], changes)
	}
}

// hide discards the servers that could read a secret which has been written.
func (a *sessionActor) hide(abs string) {
	for i := range a.lanes {
		if in := a.lanes[i].instance; in != nil && (in.guard == nil || !in.guard.Covers(abs)) {
			a.discard(in, verdict{cause: messages.CauseSecretChanged})
		}
	}
}

func (a *sessionActor) announce(l *lane, changes []job.Change) {
	project := slices.ContainsFunc(changes, func(c job.Change) bool { return l.server.IsProjectFile(c.Path) })
	if project || slices.ContainsFunc(changes, func(c job.Change) bool { return l.server.Handles(c.Path) }) {
		l.checks.outdate()
	}
	if project {
		a.ledger.Doubt()
	}
	switch in := l.instance; {
	case in == nil || in.server == nil || len(changes) == 0:
	case project && l.server.ProjectReload == config.ReloadRestart:
		a.retire(in, messages.CauseProjectChanged, 0)
	default:
		in.server.Announce(changes)
	}
}
