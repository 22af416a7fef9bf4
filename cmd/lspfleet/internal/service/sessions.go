package service

import (
	"errors"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
)

// A family is the sessions that go by one name. The service's lock guards it.
type family struct {
	name string
	// calls counts the requests in progress. timer runs only while there is none.
	calls int
	timer *time.Timer

	// top, whose workspace is root, is nil until a request needs it.
	top      *lspfleet.Session
	root     string
	children map[childKey]*lspfleet.Session
}

type childKey struct{ agent, root string }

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
		timer = time.AfterFunc(s.expiry, func() {
			s.mu.Lock()
			var sessions []*lspfleet.Session
			// A timer that was stopped too late is no longer the family's.
			if f.timer == timer {
				sessions = s.forget(f.name)
			}
			s.mu.Unlock()
			_ = closeAll(sessions) // the engine's own close reports what is left
		})
		f.timer = timer
	}
}

func (f *family) stopTimer() {
	if f.timer != nil {
		f.timer.Stop()
		f.timer = nil
	}
}

// session finds or opens the session of a request.
func (s *Service) session(f *family, engine *lspfleet.Engine, r Request) (*lspfleet.Session, error) {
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
		f.top, f.root, f.children = top, r.Workspace, map[childKey]*lspfleet.Session{}
	}
	key := childKey{r.Agent, r.Workspace}
	if key == (childKey{root: f.root}) {
		return f.top, nil
	}
	if f.children[key] == nil {
		child, err := f.top.Child(lspfleet.WithRoot(r.Workspace))
		if err != nil {
			return nil, err
		}
		f.children[key] = child
	}
	return f.children[key], nil
}

func (s *Service) end(name, agent string) error {
	s.mu.Lock()
	var sessions []*lspfleet.Session
	if f := s.families[name]; f != nil && agent == "" {
		sessions = s.forget(name)
	} else if f != nil {
		for key, child := range f.children {
			if key.agent == agent {
				sessions = append(sessions, child)
				delete(f.children, key)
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
