package service

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/messages"
)

// A family is the sessions that go by one name. The service's lock guards it.
type family struct {
	name string
	// calls counts the requests in progress. timer runs only while there is none.
	calls int
	timer *time.Timer

	// top is nil until a request needs it. The other members are its children.
	top     *lspfleet.Session
	members map[memberKey]*member

	// These are for a family of hooks. owner is its agent's process, root is where
	// the main agent last worked, and announced are the calls that are about to come.
	owner     owner.Process
	root      string
	announced []announcement
	// unwatch ends the wait for the owner's exit. It is nil if there is none.
	unwatch context.CancelFunc
}

// A memberKey is an agent, "" for the main one, in a workspace.
type memberKey struct{ agent, root string }

// A member is one session of a family.
type member struct {
	*lspfleet.Session
	// account is the ID of the family's top session.
	account string
	// watched is set once hooks report all that changes, and no call need rescan.
	watched atomic.Bool
	rescans shared
	// owesVerdict is set when a turn has ended before its verdict.
	owesVerdict atomic.Bool
	// returned are the errors that the agent has been sent back to, and sentBack
	// says that this turn's last review did so. The service's lock guards both.
	returned map[errorKey]bool
	sentBack bool
}

// Idle reports whether the service has no session.
func (s *Service) Idle() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.families) == 0
}

// Ended receives after a session has ended. Signals are merged.
func (s *Service) Ended() <-chan struct{} { return s.ended }

func (s *Service) acquire(name string) *family {
	s.mu.Lock()
	defer s.mu.Unlock()
	f := s.families[name]
	if f == nil {
		f = &family{name: name}
		s.families[name] = f
	}
	f.calls++
	f.stopTimer()
	return f
}

func (s *Service) release(f *family) {
	s.mu.Lock()
	defer s.mu.Unlock()
	f.calls--
	switch {
	case f.calls > 0 || s.families[f.name] != f:
	case f.top == nil:
		s.forget(f.name)
	case s.expiry > 0:
		var timer *time.Timer
		// A timer that was stopped too late is no longer the family's.
		timer = time.AfterFunc(s.expiry, func() { s.expire(f, func() bool { return f.timer == timer }) })
		f.timer = timer
	}
}

func (f *family) stopTimer() {
	if f.timer != nil {
		f.timer.Stop()
		f.timer = nil
	}
}

// member finds or opens the session of a request.
func (s *Service) member(f *family, engine Engine, r Request) (*member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.families[f.name] != f || s.engine != engine {
		return nil, Errorf(messages.CodeClosed, "the session ended during the call; call again")
	}
	if f.top == nil {
		top, err := engine.NewSession(r.Workspace)
		if err != nil {
			return nil, err
		}
		f.top, f.members = top, map[memberKey]*member{{root: r.Workspace}: {Session: top, account: top.ID()}}
	}
	key := memberKey{r.Agent, r.Workspace}
	if f.members[key] == nil {
		child, err := f.top.Child(lspfleet.WithRoot(r.Workspace))
		if err != nil {
			return nil, err
		}
		f.members[key] = &member{Session: child, account: f.top.ID()}
	}
	if r.Op != Call && r.Owner.PID != 0 {
		s.watchOwner(f, r.Owner)
		f.note(r, key)
	}
	return f.members[key], nil
}

// watchOwner ends a family with its agent's process, since some agents exit without
// a word. A process counts once it has sent two events, which a wrapper of the hook
// never does.
func (s *Service) watchOwner(f *family, process owner.Process) {
	if process != f.owner {
		f.stopWatching()
		f.owner = process
	} else if f.unwatch == nil {
		ctx, cancel := context.WithCancel(context.Background())
		f.unwatch = cancel
		s.background.Go(func() {
			if process.Wait(ctx) {
				s.expire(f, func() bool { return ctx.Err() == nil })
			}
		})
	}
}

func (f *family) stopWatching() {
	if f.unwatch != nil {
		f.unwatch()
		f.unwatch = nil
	}
}

// expire ends a family if that is still due once the lock is held.
func (s *Service) expire(f *family, due func() bool) {
	s.mu.Lock()
	var sessions []*lspfleet.Session
	if due() {
		sessions = s.forget(f.name)
	}
	s.mu.Unlock()
	_ = closeAll(sessions) // the engine's own close reports what is left
}

func (s *Service) end(name, agent string) error {
	s.mu.Lock()
	var sessions []*lspfleet.Session
	if f := s.families[name]; f != nil && agent == "" {
		sessions = s.forget(name)
	} else if f != nil {
		for key, m := range f.members {
			if key.agent == agent {
				sessions = append(sessions, m.Session)
				delete(f.members, key)
			}
		}
	}
	s.mu.Unlock()
	return closeAll(sessions)
}

// forget removes a family. It returns what the caller must close, once it has
// let go of the lock.
func (s *Service) forget(name string) []*lspfleet.Session {
	f := s.families[name]
	f.stopTimer()
	f.stopWatching()
	delete(s.families, name)
	select {
	case s.ended <- struct{}{}:
	default:
	}
	if f.top == nil {
		return nil
	}
	return []*lspfleet.Session{f.top}
}

func closeAll(sessions []*lspfleet.Session) (err error) {
	for _, session := range sessions {
		err = errors.Join(err, session.Close())
	}
	return err
}
