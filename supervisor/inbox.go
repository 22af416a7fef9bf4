package supervisor

import (
	"path/filepath"
	"sync"
)

// This file lets sessions hear of each other without waiting for each other. A
// plain send may run the receiver's work on the sender's goroutine, so what comes
// from outside a session is left in its inbox instead.

// An inbox holds messages that the supervisor handles before any that is sent later.
type inbox struct {
	mu       sync.Mutex
	messages []sessionMessage
}

func (b *inbox) take() []sessionMessage {
	b.mu.Lock()
	defer b.mu.Unlock()
	messages := b.messages
	b.messages = nil
	return messages
}

// post leaves a message in the session's inbox, and has it handled soon.
func (s *Session) post(m sessionMessage) {
	s.inbox.mu.Lock()
	defer s.inbox.mu.Unlock()
	s.inbox.messages = append(s.inbox.messages, m)
	if len(s.inbox.messages) == 1 {
		s.routines.Go(func() { s.send(posted{}) })
	}
}

// subscribers are the sessions that hold anything which a change on disk can
// outdate, by their roots. The zero value is empty.
type subscribers struct {
	mu    sync.RWMutex
	roots map[string]map[*Session]struct{}
}

func (all *subscribers) add(s *Session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	root := s.root()
	if all.roots == nil {
		all.roots = map[string]map[*Session]struct{}{}
	}
	if all.roots[root] == nil {
		all.roots[root] = map[*Session]struct{}{}
	}
	all.roots[root][s] = struct{}{}
}

func (all *subscribers) remove(s *Session) {
	all.mu.Lock()
	defer all.mu.Unlock()
	root := s.root()
	delete(all.roots[root], s)
	if len(all.roots[root]) == 0 {
		delete(all.roots, root)
	}
}

// publish posts changes to each session that has one of them under its root, but
// for one session, which may be nil.
func (all *subscribers) publish(m changed, except *Session) {
	all.mu.RLock()
	defer all.mu.RUnlock()
	visited := map[string]bool{}
	for _, c := range m.changes {
		for dir := c.Abs; !visited[dir]; dir = filepath.Dir(dir) {
			visited[dir] = true
			for s := range all.roots[dir] {
				if s != except {
					s.post(m)
				}
			}
		}
	}
}
