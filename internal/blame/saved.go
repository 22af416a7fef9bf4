package blame

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
)

// This file writes down all that a session knows, so that another can go on from there.

// Saved is a session at one moment. It names no secret or protected file.
type Saved struct {
	// HasLooked says that Commit and Differing describe the workspace as it was last seen.
	HasLooked bool                    `json:"has_looked,omitempty"`
	Commit    git.ID                  `json:"commit,omitempty"`
	Differing map[string]tree.Content `json:"-"`
	Refs      git.Refs                `json:"refs,omitzero"`

	Steps    []SavedStep       `json:"-"`
	Expected map[string]Notice `json:"-"`
	Made     []git.Commit      `json:"made,omitempty"`
	Bases    []git.ID          `json:"bases,omitempty"`
	Handed   []Handed          `json:"handed,omitempty"`

	InTurn    bool      `json:"in_turn,omitempty"`
	TurnBegan time.Time `json:"turn_began,omitzero"`
	// Commands has the start of each running one. A session that is alone in its turn may have one
	// that is not listed.
	Commands []int `json:"commands,omitempty"`
	// Company counts the other sessions that were at work in the root.
	Company int    `json:"company,omitempty"`
	Clock   int    `json:"clock"`
	Loss    string `json:"loss,omitempty"`
}

// IsEmpty reports whether a new session would do as well.
func (s Saved) IsEmpty() bool {
	return len(s.Steps)+len(s.Expected)+len(s.Made)+len(s.Commands) == 0 && !s.InTurn && s.Loss == ""
}

// A SavedStep is one author's changes in a row.
type SavedStep struct {
	Author Author
	Number int
	Edits  []tree.Edit
	// HasCommit says that somebody else made a commit.
	HasCommit bool
}

// IsValid reports whether the word is one that a step can have.
func (a Author) IsValid() bool { return a.isOwn() || a == Others || a == Unsure }

// Version changes whenever [Session.Save] would give something new.
func (s *Session) Version() (version int) {
	if s.hasJoined() {
		s.locked(func() { version = s.version })
	}
	return version
}

// Save writes the session down. It does not look at the disk.
func (s *Session) Save(ctx context.Context) (saved Saved, err error) {
	if s.hasJoined() {
		s.locked(func() { saved, err = s.save(ctx) })
	}
	return saved, err
}

func (s *Session) save(ctx context.Context) (Saved, error) {
	r := s.root
	saved := Saved{
		Bases: s.bases, Handed: slices.Clone(s.handed), Expected: maps.Clone(s.expected),
		InTurn: s.inTurn, Commands: slices.Clone(s.commands), Company: s.company(), Clock: r.clock, Loss: s.loss,
	}
	switch {
	case s.resumed != nil:
		saved.HasLooked = true
		saved.Commit = s.resumed.Commit
		saved.Differing = maps.Clone(s.resumed.Differing)
		saved.Refs = s.resumed.Refs
		saved.Company = s.resumed.Company
	case s.hasLooked:
		state, err := r.view.State(ctx, r.refs.Head)
		if err != nil {
			return saved, err
		}
		maps.DeleteFunc(state.Differing, func(path string, _ tree.Content) bool { return s.hides(path) })
		saved.HasLooked = true
		saved.Commit = state.Commit
		saved.Differing = state.Differing
		saved.Refs = r.refs
	}
	for _, st := range s.history {
		saved.Steps = append(saved.Steps, SavedStep{st.author, st.number, st.sorted(), st.hasCommit})
	}
	s.family.mu.Lock()
	defer s.family.mu.Unlock()
	saved.Made = slices.Clone(s.family.made)
	saved.TurnBegan = s.family.began
	return saved, nil
}

// company counts the sessions of other families that are at work in the root.
func (s *Session) company() (count int) {
	for _, other := range s.root.sessions {
		if other.family != s.family && s.isRival(other) {
			count++
		}
	}
	return count
}

// Resume goes on from a saved session. It must come before any event.
func (s *Session) Resume(saved Saved) {
	s.family.add(saved.Made)
	if saved.InTurn {
		s.family.begin(saved.TurnBegan)
	}
	s.locked(func() {
		s.root.clock = max(s.root.clock, saved.Clock)
		s.bases = saved.Bases
		s.handed = saved.Handed
		s.loss = saved.Loss
		s.inTurn = saved.InTurn
		s.commands = saved.Commands
		for _, st := range saved.Steps {
			edits := s.visible(st.Edits)
			s.history = s.history.with(st.Author, st.Number, edits)
			if st.HasCommit {
				s.history = s.history.withCommit(st.Number)
			}
			if st.Author == unconfirmed || s.news.steps != nil {
				s.news.steps = s.news.steps.with(st.Author, st.Number, edits)
			} else {
				s.news.resumed = s.news.resumed.with(st.Author, st.Number, edits)
			}
		}
		s.textBytes = s.history.trim(s.MaxTextBytes)
		s.expected = maps.Clone(saved.Expected)
		maps.DeleteFunc(s.expected, func(path string, _ Notice) bool { return s.hides(path) })
		if saved.HasLooked {
			s.resumed = &saved
		} else {
			s.noteOwnFiles()
		}
		s.mayBeInCommand = saved.InTurn
		s.version++
	})
}

// noteOwnFiles has the next look check the files that the session knows, where it knows no others.
func (s *Session) noteOwnFiles() {
	known := map[string]tree.Content{}
	for path := range s.history.undone() {
		known[path], _ = s.history.latest(path)
	}
	for path, n := range s.expected {
		known[path] = n.Before
	}
	for path, content := range known {
		if _, isSeen := s.root.view.Content(path); !isSeen {
			s.root.view.Note(path, content)
		}
	}
}

// IsAsleep reports whether the root has resumed sessions that have not looked at it yet.
func (s *Session) IsAsleep() (isAsleep bool) {
	s.locked(func() {
		isAsleep = slices.ContainsFunc(s.root.sessions, func(other *Session) bool { return other.resumed != nil })
	})
	return isAsleep
}

// Wake has those sessions find what has changed since their records were made. It is for the events that
// make no look of their own. written are the files that the session is about to report.
func (s *Session) Wake(ctx context.Context, written []string) error {
	return s.look(ctx, func() claim {
		for _, path := range written {
			s.expect(path, tree.Unknown())
		}
		return s.root.claim()
	}, func(bool) {})
}

// Lose takes the reason why the session's earlier changes are not known.
func (s *Session) Lose(reason string) {
	s.locked(func() {
		s.loss = reason
		s.version++
	})
}

// Loss is that reason, or "".
func (s *Session) Loss() (reason string) {
	if s.hasJoined() {
		s.locked(func() { reason = s.loss })
	}
	return reason
}

// catchUp is a resumed session's part in a look. It finds what has changed since the record was made.
func (s *Session) catchUp(ctx context.Context, general claim) {
	r, saved := s.root, s.resumed
	s.resumed, s.hasLooked = nil, true
	s.version++
	edits, err := r.view.Since(ctx, s.source, tree.State{Commit: saved.Commit, Differing: saved.Differing})
	if err != nil {
		s.loss = "the commit that the session's record starts from cannot be read"
		s.bases = s.family.basesOf(r.refs)
		return
	}
	if general.session == s && s.company() < saved.Company {
		general = claim{rivals: []*Session{s}} // a session that has not come back may have been at work
	}
	if repo := r.view.Repository(); repo != nil && !saved.Refs.At.IsZero() {
		general.takeCommits(ctx, repo, saved.Refs, r.refs)
	}
	r.attribute(edits, general, []*Session{s})
	s.followCommits(general.authorFor(s), saved.Refs, &blobs{ctx: ctx, repo: r.view.Repository(), edits: edits})
}
