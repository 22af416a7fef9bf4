package supervisor

import (
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/engine/budget"
)

// This file is the fleet actor. It owns the budget and the family tree of sessions, and is the
// parent of every supervisor. It ends after the last of them, once it is closed.
//
// It serves every session, so unlike the other actors it never runs on a sender's
// goroutine, and it only posts to supervisors.

type fleetActor struct {
	*Fleet
	budget    *budget.Budget
	members   map[string]*member // by the id of the supervisor's actor
	isClosing bool
	// timer wakes the budget at timerDue, which is zero if it is not set.
	timer    *time.Timer
	timerDue time.Time
	// ownMemoryDue is when the process is next measured.
	ownMemoryDue time.Time
}

// A member is a session that has not yet wholly ended.
type member struct {
	session  *Session
	parent   *member
	children map[*member]struct{}
	stage    memberStage
}

type memberStage int

const (
	memberOpen memberStage = iota
	// memberClosing waits for its supervisor to stop, and for what that owned to be gone.
	memberClosing
	// memberClean waits only for its children.
	memberClean
)

func newFleetActor(f *Fleet) *fleetActor {
	return &fleetActor{Fleet: f, budget: budget.New(f.host.Budget), members: map[string]*member{}}
}

func (a *fleetActor) Receive(c actor.Context) {
	switch m := c.Message().(type) {
	// The life of a session.
	case openSession:
		m.reply <- a.open(c, m.session)
	case closeSession:
		a.close(a.members[m.session.pid.Id])
	case *actor.Terminated:
		a.onTerminated(a.members[m.Who.Id])
	case cleanedUp:
		a.onCleanedUp(a.members[m.session.pid.Id])
		a.stopIfDone(c)

	// The slots.
	case slotNews:
		a.measureOwnMemory()
		a.budget.Take(budget.News(m), time.Now())
		a.setTimer()
	case budgetDue:
		a.timerDue = time.Time{}
		a.budget.Tick(time.Now())
		a.setTimer()

	// The fleet itself.
	case askStats:
		a.measureOwnMemory()
		stats := a.budget.Stats()
		stats.Sessions = len(a.members)
		m.reply <- stats
	case closeFleet:
		a.closeAll()
		a.stopIfDone(c)
	case *actor.Stopped:
		a.cancel()
		a.stopTimer()
	}
}

// HandleFailure ends a session whose supervisor has panicked.
func (a *fleetActor) HandleFailure(_ *actor.ActorSystem, self actor.Supervisor, child *actor.PID, _ *actor.RestartStatistics, _, _ any) {
	self.StopChildren(child)
}

// setTimer leaves a timer that is early, which costs less than to move it for each call.
func (a *fleetActor) setTimer() {
	due := a.budget.Due()
	isSoonEnough := !a.timerDue.IsZero() && !due.Before(a.timerDue)
	if due.IsZero() || isSoonEnough {
		return
	}
	a.stopTimer()
	a.timerDue = due
	a.timer = time.AfterFunc(time.Until(due), func() { a.send(budgetDue{}) })
}

func (a *fleetActor) stopTimer() {
	if a.timer != nil {
		a.timer.Stop()
	}
}

// open starts a session's supervisor, unless the fleet or the session's parent is closing.
func (a *fleetActor) open(c actor.Context, s *Session) bool {
	if a.isClosing {
		return false
	}
	m := &member{session: s}
	if s.parent != nil {
		m.parent = a.members[s.parent.pid.Id]
		if m.parent == nil || m.parent.stage != memberOpen {
			return false
		}
		if m.parent.children == nil {
			m.parent.children = map[*member]struct{}{}
		}
		m.parent.children[m] = struct{}{}
	}
	s.start(c)
	a.members[s.pid.Id] = m
	return true
}

// close has a session and its descendants end. m is nil for one that has ended already.
func (a *fleetActor) close(m *member) {
	if m == nil || m.stage != memberOpen {
		return
	}
	m.stage = memberClosing
	m.session.post(closeSupervisor{})
	for child := range m.children {
		a.close(child)
	}
}

// onTerminated cleans up after a supervisor, however that ended.
func (a *fleetActor) onTerminated(m *member) {
	a.close(m)
	s := m.session
	a.subscribers.remove(s)
	s.cancel()
	a.routines.Go(func() {
		s.cleanUp()
		a.send(cleanedUp{s})
	})
}

func (a *fleetActor) onCleanedUp(m *member) {
	a.budget.Forget(slotHolder{m.session}, time.Now())
	a.setTimer()
	m.stage = memberClean
	a.removeIfDone(m)
}

// removeIfDone forgets a session that has wholly ended, and then each ancestor that waited only for it.
func (a *fleetActor) removeIfDone(m *member) {
	if m.stage != memberClean || len(m.children) > 0 {
		return
	}
	delete(a.members, m.session.pid.Id)
	close(m.session.done)
	if m.parent != nil {
		delete(m.parent.children, m)
		a.removeIfDone(m.parent)
	}
}

func (a *fleetActor) closeAll() {
	a.isClosing = true
	a.budget.Close()
	for _, m := range a.members {
		a.close(m)
	}
}

func (a *fleetActor) stopIfDone(c actor.Context) {
	if a.isClosing && len(a.members) == 0 {
		c.Stop(c.Self())
	}
}
