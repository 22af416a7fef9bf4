package supervisor

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"
)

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
	// timer wakes the budget at wakes, which is zero if it is not set.
	timer *time.Timer
	wakes time.Time
}

func newFleetActor(f *Fleet) *fleetActor {
	tell := func(t *ticket, m sessionMessage) { t.session.post(m) }
	return &fleetActor{Fleet: f, budget: newBudget(f.host.Budget, tell), members: map[string]*member{}}
}

func (a *fleetActor) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	case slotMessage:
		if m.kind == slotTimer {
			a.wakes = time.Time{}
		}
		a.budget.handle(m, time.Now())
		a.setTimer()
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
		a.stopTimer()
	}
}

// setTimer leaves a timer that is early, which costs less than to move it for each call.
func (a *fleetActor) setTimer() {
	if due := a.budget.due; !due.IsZero() && (a.wakes.IsZero() || due.Before(a.wakes)) {
		a.stopTimer()
		a.wakes, a.timer = due, time.AfterFunc(time.Until(due), func() { a.send(slotMessage{kind: slotTimer}) })
	}
}

func (a *fleetActor) stopTimer() {
	if a.timer != nil {
		a.timer.Stop()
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
	a.budget.releaseAll(m.session, time.Now())
	a.setTimer()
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
