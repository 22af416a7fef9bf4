package service

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps sessions by name. One name stands for a family: an agent and its subagents,
// each with a session for every checkout that it works in. A family ends on request, with its
// agent's process, or when it has long been unused.

// A family is the sessions that go by one name. The service's lock guards it.
type family struct {
	name string
	// calls counts the requests in progress. timer runs only while there is none.
	calls int
	timer *time.Timer

	// top is nil until a request needs it. The main agent's members in other roots are its children,
	// and a subagent's are children of those.
	top     *lspfleet.Session
	members map[memberKey]*member
	// environment is the one that they are opened with.
	environment []string

	// These are for a family of hooks. owner is its agent's process, root is where
	// the main agent last worked, and announced are the calls that are about to come.
	owner     owner.Process
	root      string
	announced []announcement
	// unwatch ends the wait for the owner's exit. It is nil if there is none.
	unwatch context.CancelFunc
	// turnBegan is when the main agent was last given a task.
	turnBegan time.Time
	record    keptRecord
}

// A memberKey is an agent, "" for the main one, in a workspace.
type memberKey struct{ agent, root string }

// A member is one session of a family.
type member struct {
	*lspfleet.Session
	memberKey
	// watched is set once hooks report all that changes, and no call need rescan.
	watched atomic.Bool
	rescans shared
	// verdictPending is set when a turn has ended before its verdict.
	verdictPending atomic.Bool
	// isPreloaded is set once its servers were started early. heldTimer runs from the notice of a write to the write.
	isPreloaded atomic.Bool
	heldTimer   atomic.Pointer[time.Timer]
	// lastUsed is the time of its last request. The service's lock guards it.
	lastUsed time.Time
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
	if f.calls > 0 || s.families[f.name] != f {
		return
	}
	if f.top == nil {
		s.forget(f.name)
		return
	}
	s.startTimer(f)
}

func (s *Service) startTimer(f *family) {
	if s.expiry > 0 {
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

// member finds or opens the session of a request's agent in a root.
func (s *Service) member(f *family, engine Engine, r Request, root string) (*member, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.families[f.name] != f || s.engine != engine {
		return nil, Errorf(messages.CodeClosed, "the session ended during the call; call again")
	}
	s.resume(f, engine, r)
	key := memberKey{r.Agent, root}
	m, err := f.open(engine, key, nil)
	if err != nil {
		return nil, err
	}
	m.lastUsed = time.Now()
	if r.Op != Call && r.Owner.PID != 0 && root == r.Workspace {
		s.watchOwner(f, r.Owner)
		f.note(r, key)
	}
	return m, nil
}

// agentReportBytes leaves room for a hook's own words within the 10,000 characters at which agents cut
// its text.
const agentReportBytes = 8000

// open finds a member, or opens it from a record, which may be nil.
func (f *family) open(engine Engine, key memberKey, record []byte) (*member, error) {
	if m := f.members[key]; m != nil {
		return m, nil
	}
	options := []lspfleet.SessionOption{lspfleet.WithRoot(key.root), lspfleet.WithRecord(record), lspfleet.WithEnvironment(f.environment)}
	if f.record.isKept {
		options = append(options, lspfleet.WithReportBytes(agentReportBytes))
	}
	m := &member{memberKey: key, lastUsed: time.Now()}
	var err error
	switch {
	case key.agent != "":
		var parent *member
		parent, err = f.open(engine, memberKey{root: key.root}, nil)
		if err == nil {
			m.Session, err = parent.Child(options...)
		}
	case f.top != nil:
		m.Session, err = f.top.Child(options...)
	default:
		m.Session, err = engine.NewSession(key.root, options...)
		f.top = m.Session
		f.members = map[memberKey]*member{}
	}
	if err != nil {
		return nil, err
	}
	f.members[key] = m
	return m, nil
}

// forgetMembers is for sessions that are closed, or about to be.
func (f *family) forgetMembers() {
	f.top = nil
	f.members = nil
}

// list has the family's members in the order in which they can be opened.
func (f *family) list() []*member {
	rank := func(m *member) string {
		if m.Session == f.top {
			return ""
		}
		return m.agent + "\x00" + m.root
	}
	return slices.SortedFunc(maps.Values(f.members), func(a, b *member) int { return strings.Compare(rank(a), rank(b)) })
}

// drop closes the members that pass a test, but never the top one. It takes the lock, under which the
// test runs.
func (s *Service) drop(f *family, passes func(*member) bool) error {
	s.mu.Lock()
	var sessions []*lspfleet.Session
	for _, m := range f.list() {
		isOrphan := f.members[memberKey{root: m.root}] == nil
		if m.Session != f.top && (isOrphan || passes(m)) {
			sessions = append(sessions, m.Session)
			delete(f.members, m.memberKey)
		}
	}
	s.mu.Unlock()
	return closeAll(sessions)
}

// watchOwner ends a family with its agent's process, since some agents exit without
// a word. A process counts once it has sent two events, which a wrapper of the hook
// never does.
func (s *Service) watchOwner(f *family, process owner.Process) {
	if process != f.owner {
		f.stopWatching()
		f.owner = process
	} else if f.unwatch == nil {
		s.startWatching(f)
	}
}

func (s *Service) startWatching(f *family) {
	ctx, cancel := context.WithCancel(context.Background())
	f.unwatch = cancel
	process := f.owner
	s.background.Go(func() {
		if hasExited := process.Wait(ctx); hasExited {
			s.expire(f, func() bool { return ctx.Err() == nil })
		}
	})
}

func (f *family) stopWatching() {
	if f.unwatch != nil {
		f.unwatch()
		f.unwatch = nil
	}
}

// expire ends a family if that is still due once the lock is held.
func (s *Service) expire(f *family, due func() bool) {
	_ = s.endFamily(f, due) // the engine's own close reports what is left
}

func (s *Service) endFamily(f *family, due func() bool) error {
	f.record.saving.Lock()
	s.mu.Lock()
	var sessions []*lspfleet.Session
	if s.families[f.name] == f && due() {
		s.saveEnded(f)
		sessions = s.forget(f.name)
	}
	s.mu.Unlock()
	f.record.saving.Unlock()
	return closeAll(sessions)
}

// end ends a subagent or, with none, a whole family.
func (s *Service) end(name, agent string) error {
	s.mu.Lock()
	f := s.families[name]
	s.mu.Unlock()
	switch {
	case f == nil:
		return nil
	case agent == "":
		return s.endFamily(f, func() bool { return true })
	}
	defer s.save(f)
	return s.drop(f, func(m *member) bool { return m.agent == agent })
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
