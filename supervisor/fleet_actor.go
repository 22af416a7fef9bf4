package supervisor

import "github.com/asynkron/protoactor-go/actor"

// A member is a session that has not yet wholly ended.
type member struct {
	session        *Session
	children       map[*member]struct{}
	closing, clean bool
}

// fleetActor owns the budget and the family tree of sessions, and is the parent
// of every supervisor. It ends after the last of them, once it is closed.
//
// It serves every session, so unlike the other actors it never runs on a sender's
// goroutine, and it only posts to supervisors.
type fleetActor struct {
	*Fleet
	budget  *budget
	members map[string]*member // by the id of the supervisor's actor
	closing bool
}

func newFleetActor(f *Fleet) *fleetActor {
	return &fleetActor{Fleet: f, budget: newBudget(f), members: map[string]*member{}}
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
	m.session.post(closeSupervisor{})
	for child := range m.children {
		a.close(child)
	}
}

// onTerminated cleans up after a supervisor, however that ended.
func (a *fleetActor) onTerminated(m *member) {
	a.close(m)
	s := m.session
	a.subscribers.set(s, false)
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
