package supervisor

import (
	"slices"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/actorkit"
	"github.com/lspfleet/lspfleet/internal/sweep"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

type fleetMessage interface{ forFleet() }

// The fleet actor's messages about sessions. Those about slots are in budget.go.
type (
	openSession struct {
		session *Session
		reply   actorkit.Reply[bool]
	}
	closeSession struct{ session *Session }
	// cleanedUp says that a stopped session's goroutines and scratch are gone.
	cleanedUp  struct{ session *Session }
	closeFleet struct{}
	askStats   struct {
		reply actorkit.Reply[messages.Stats]
	}
	// subscribe says whether a session has anything that a change can outdate.
	subscribe struct {
		session *Session
		on      bool
	}
	// publish passes changes to the sessions that can see them. Once it has
	// been answered, each has them ahead of any later call.
	publish struct {
		from    *Session
		changes []sweep.Change
		// written is set if from reported them as its own writes.
		written bool
		reply   actorkit.Reply[struct{}]
	}
)

func (openSession) forFleet()  {}
func (closeSession) forFleet() {}
func (cleanedUp) forFleet()    {}
func (closeFleet) forFleet()   {}
func (askStats) forFleet()     {}
func (subscribe) forFleet()    {}
func (publish) forFleet()      {}

// A member is a session that has not yet wholly ended.
type member struct {
	session        *Session
	children       map[*member]struct{}
	closing, clean bool
}

// fleetActor owns the budget and the family tree of sessions, and is the parent
// of every supervisor. It ends after the last of them, once it is closed.
type fleetActor struct {
	*Fleet
	budget      *budget
	members     map[string]*member // by the id of the supervisor's actor
	subscribers map[*Session]struct{}
	closing     bool
}

func newFleetActor(f *Fleet) *fleetActor {
	return &fleetActor{Fleet: f, budget: newBudget(f), members: map[string]*member{}, subscribers: map[*Session]struct{}{}}
}

func (a *fleetActor) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	case slotMessage:
		a.budget.handle(m)
	case openSession:
		m.reply <- a.onOpen(c, m.session)
	case closeSession:
		a.close(a.members[m.session.pid.Id])
	case *actor.Terminated:
		a.onTerminated(a.members[m.Who.Id])
	case cleanedUp:
		a.onCleanedUp(c, a.members[m.session.pid.Id])
	case subscribe:
		a.onSubscribe(m)
	case publish:
		a.onPublish(m)
	case askStats:
		m.reply <- a.budget.stats(len(a.members))
	case closeFleet:
		a.onCloseFleet(c)
	case *actor.Stopped:
		a.cancel()
		a.budget.stopTimer()
	}
}

// HandleFailure ends a session whose supervisor has panicked.
func (a *fleetActor) HandleFailure(_ *actor.ActorSystem, self actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, _, _ any) {
	self.StopChildren(child)
}

func (a *fleetActor) onOpen(c actor.Context, s *Session) bool {
	m := &member{session: s}
	if a.closing {
		return false
	}
	if s.parent != nil {
		parent := a.members[s.parent.pid.Id]
		if parent == nil || parent.closing {
			return false
		}
		if parent.children == nil {
			parent.children = map[*member]struct{}{}
		}
		parent.children[m] = struct{}{}
	}
	s.start(c)
	a.members[s.pid.Id] = m
	return true
}

func (a *fleetActor) close(m *member) {
	if m == nil || m.closing {
		return
	}
	m.closing = true
	m.session.send(closeSupervisor{})
	for child := range m.children {
		a.close(child)
	}
}

// onTerminated cleans up after a supervisor, however that ended.
func (a *fleetActor) onTerminated(m *member) {
	a.close(m)
	s := m.session
	delete(a.subscribers, s)
	s.cancel()
	a.routines.Go(func() {
		s.cleanUp()
		a.send(cleanedUp{s})
	})
}

func (a *fleetActor) onCleanedUp(c actor.Context, m *member) {
	a.budget.releaseAll(m.session)
	for m.clean = true; m != nil && m.clean && len(m.children) == 0; {
		s, child := m.session, m
		delete(a.members, s.pid.Id)
		close(s.done)
		if m = nil; s.parent != nil {
			m = a.members[s.parent.pid.Id]
			delete(m.children, child)
		}
	}
	if a.closing && len(a.members) == 0 {
		c.Stop(c.Self())
	}
}

func (a *fleetActor) onCloseFleet(c actor.Context) {
	a.closing, a.budget.closed = true, true
	for _, m := range a.members {
		a.close(m)
	}
	if len(a.members) == 0 {
		c.Stop(c.Self())
	}
}

func (a *fleetActor) onSubscribe(m subscribe) {
	if m.on && m.session.ctx.Err() == nil {
		a.subscribers[m.session] = struct{}{}
	} else {
		delete(a.subscribers, m.session)
	}
}

func (a *fleetActor) onPublish(m publish) {
	for s := range a.subscribers {
		if slices.ContainsFunc(m.changes, func(c sweep.Change) bool { return workspace.Within(s.root(), c.Abs) }) {
			s.send(changed{m.from, m.changes, m.written})
		}
	}
	m.reply <- struct{}{}
}
