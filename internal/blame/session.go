package blame

import (
	"context"
	"slices"
	"sync"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has a session's state, how it joins and leaves its root, and how edits enter its history.

// Options say what a session works on.
type Options struct {
	Workspace                *workspace.Workspace
	MaxEntries, MaxFileBytes int
	// MaxTextBytes bounds the texts of its history.
	MaxTextBytes int
	// IsDetached is for a session that is given its changes, by [Session.Assume]. It hears of no
	// others, and no session hears of its.
	IsDetached bool
}

// A Session is one agent's side of a root. It is safe for concurrent use. It takes no part until
// its first event, and looks at the disk only for those events that need it.
type Session struct {
	Options
	source   tree.Source
	registry *Registry
	parent   *Session
	family   *family

	// joining guards root and isClosed.
	joining  sync.Mutex
	root     *root
	isClosed bool

	// The root's lock guards the rest.
	work
	history steps
	// textBytes is at least the size of the history's texts.
	textBytes int
	// bases are the commits that HEAD stands on, and that the session did not make. handed are the
	// last of those that it moved to itself.
	bases  []git.ID
	handed []Handed
	// unconfirmedCommits count as its own, unless its next event shows that it had been interrupted.
	unconfirmedCommits []git.Commit
	news               newsList
	// hasLooked is set once the session knows the whole workspace.
	hasLooked bool
	// resumed is the state in which a record left the session, until the next look.
	resumed *Saved
	// loss says why earlier changes are not known, or is "".
	loss string
	// version counts the changes to all that a record holds.
	version int
}

// work says what a session is in the middle of.
type work struct {
	inTurn bool
	// commands has the start of each that has not ended, by the root's clock.
	commands []int
	// mayBeInCommand is set from a record, which need not list a command, until the next event.
	mayBeInCommand bool
	// expected are the files that it is about to write.
	expected map[string]Notice
	// interruption is the number of the first step that is unsure because the turn began during a
	// command. It is 0 once that command can no longer end.
	interruption int
}

// A Notice is a session's word that it is about to write a file.
type Notice struct {
	Before tree.Content
	// Number is its time, by the root's clock.
	Number int
}

// Open makes a session. parent is nil unless it is a subagent's.
func (all *Registry) Open(parent *Session, options Options) *Session {
	s := &Session{Options: options, registry: all, parent: parent}
	s.source = tree.Source{Root: options.Workspace.Root, MaxEntries: options.MaxEntries, MaxFileBytes: options.MaxFileBytes}
	if parent == nil {
		s.family = new(family)
	} else {
		s.family = parent.family
	}
	return s
}

// join has the session take part in its root, and with it those who answer for its changes. It
// reports false once the session is closed.
func (s *Session) join() bool {
	s.joining.Lock()
	defer s.joining.Unlock()
	if s.root != nil || s.isClosed {
		return !s.isClosed
	}
	if s.parent != nil && !s.IsDetached {
		s.parent.join()
	}
	s.root = s.registry.hold(s.source.Root)
	if !s.IsDetached {
		s.root.mu.Lock()
		defer s.root.mu.Unlock()
		s.root.sessions = append(s.root.sessions, s)
		s.root.tellOfCompany()
	}
	return true
}

// hasJoined reports whether there has been an event.
func (s *Session) hasJoined() bool {
	s.joining.Lock()
	defer s.joining.Unlock()
	return s.root != nil && !s.isClosed
}

// locked runs a function under the root's lock, unless the session is closed.
func (s *Session) locked(run func()) {
	if s.join() {
		s.root.mu.Lock()
		defer s.root.mu.Unlock()
		run()
	}
}

// tellOfCompany is for a session that begins or ends its work. A record says how many others were at work.
func (r *root) tellOfCompany() {
	for _, s := range r.sessions {
		s.version++
	}
}

// Close ends the session. Its changes are in its parent's history already, and now count there.
func (s *Session) Close() {
	s.joining.Lock()
	defer s.joining.Unlock()
	wasOpen := !s.isClosed
	s.isClosed = true
	r := s.root
	if r == nil || !wasOpen {
		return
	}
	defer s.registry.release(s.source.Root)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sessions = slices.DeleteFunc(r.sessions, func(other *Session) bool { return other == s })
	r.tellOfCompany()
	if slices.Contains(r.sessions, s.parent) && !s.IsDetached && len(s.history) > 0 {
		s.parent.news.addOld(s.parent.visible(s.history.folded(s.loader(context.Background())).sorted()))
	}
}

// isAbove reports whether another session is one of its subagents, however far below.
func (s *Session) isAbove(other *Session) bool {
	for above := other.parent; above != nil; above = above.parent {
		if above == s {
			return true
		}
	}
	return false
}

// commandStart is that of its latest running command, or 0. It takes a nil session.
func (s *Session) commandStart() int {
	if s == nil || len(s.commands) == 0 {
		return 0
	}
	return s.commands[len(s.commands)-1]
}

// visible leaves out the files that are protected from the session.
func (s *Session) visible(edits []tree.Edit) []tree.Edit {
	return slices.DeleteFunc(slices.Clone(edits), func(e tree.Edit) bool { return s.hides(e.Path) })
}

func (s *Session) hides(path string) bool { return s.Workspace.Protects(s.Workspace.Abs(path)) }

func (s *Session) loader(ctx context.Context) loader {
	repo := s.root.view.Repository()
	return func(contents ...*tree.Content) {
		ctx, cancel := context.WithTimeout(ctx, gitWait)
		defer cancel()
		_ = tree.Load(ctx, repo, s.MaxFileBytes, contents...) // a text that is missing becomes a gap
	}
}

// take adds the edits that a look has found.
func (s *Session) take(c claim, edits []tree.Edit) {
	if len(edits) == 0 {
		return
	}
	edits = s.visible(edits)
	author := c.authorFor(s)
	s.record(author, edits)
	// A session tells the others of its changes when it reports them.
	if c.session == nil || c.session == s {
		s.news.steps = s.news.steps.with(author, s.root.clock, edits)
	}
}

// maxHandovers bounds the steps of other authors that are kept apart. Each can cost a verdict two
// runs of the checker.
const maxHandovers = 8

func (s *Session) boundHistory() {
	s.history = s.history.dropDistant(maxHandovers).foldOldest(maxHandovers, s.loader(context.Background()))
}

// record adds edits to the history.
func (s *Session) record(author Author, edits []tree.Edit) {
	s.version++
	var unseen []tree.Edit
	for _, e := range edits {
		s.textBytes += e.Before.Bytes() + e.After.Bytes()
		if latest, isKnown := s.history.latest(e.Path); isKnown && e.Before.IsKnown() && !latest.Same(e.Before) {
			unseen = append(unseen, tree.Edit{Path: e.Path, Before: latest, After: e.Before})
		}
	}
	s.history = s.history.with(Others, s.root.tick(), unseen)
	s.history = s.history.with(author, s.root.tick(), edits).fromFirstChange()
	s.boundHistory()
	if s.textBytes > s.MaxTextBytes {
		// With no room to spare, each further write would go through the whole history.
		s.textBytes = s.history.trim(s.MaxTextBytes - s.MaxTextBytes/8)
	}
}

// reassign gives the steps of one author, from some number on, to another.
func (s *Session) reassign(from, to Author, since int) {
	s.news.steps.reassign(from, to, since)
	if !s.history.reassign(from, to, since) {
		return
	}
	s.history = s.history.fromFirstChange()
	s.version++
	s.news.isReassigned = s.news.isReassigned || from.isOwn() != to.isOwn() || from == Unsure
}

// confirm is for each event that shows that the session has been at work.
func (s *Session) confirm() {
	s.mayBeInCommand = false
	s.unconfirmedCommits = nil
	s.reassign(unconfirmed, Own, 0)
}
