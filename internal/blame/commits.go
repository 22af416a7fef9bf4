package blame

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file finds the commits that a session was handed: those that it moved to, and did not make.
// It does not matter by which command it got there.

// A family is a top-level session and all below it, in any root. None of them is handed a commit
// that one of them has made.
type family struct {
	mu   sync.Mutex
	made []git.Commit
	// doubtful are the commits that it may or may not have made. An error that only one of them
	// explains is of unknown author.
	doubtful []git.ID
	// began is the start of the last turn or, where no turns are announced, of the last command.
	began    time.Time
	hasTurns bool
}

// Bounds on the commits that are kept. Each that was handed can cost a verdict a run of the checker.
const (
	maxMade   = 2000
	maxHanded = 4
)

func (f *family) begin(at time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.began, f.hasTurns = at, true
}

func (f *family) beginCommand(at time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.hasTurns {
		f.began = at
	}
}

func (f *family) add(commits []git.Commit) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range commits {
		if f.indexOf(c.ID) < 0 {
			f.made = append(f.made, c)
		}
	}
	f.made = f.made[max(0, len(f.made)-maxMade):]
}

// doubt takes commits whose maker cannot be known, even if they were taken for the family's.
func (f *family) doubt(commits []git.Commit) {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, c := range commits {
		f.made = slices.DeleteFunc(f.made, func(made git.Commit) bool { return made.ID == c.ID })
		f.doubtful = append(f.doubtful, c.ID)
	}
	f.doubtful = f.doubtful[max(0, len(f.doubtful)-maxMade):]
}

func (f *family) isDoubtful(id git.ID) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Contains(f.doubtful, id)
}

func (f *family) indexOf(id git.ID) int {
	return slices.IndexFunc(f.made, func(c git.Commit) bool { return c.ID == id })
}

// foreign leaves out the commits that the family has made.
func (f *family) foreign(commits []git.ID) []git.ID {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(commits), func(id git.ID) bool { return f.indexOf(id) >= 0 })
}

// basesOf goes down from HEAD through the family's own commits, and lists the first others.
func (f *family) basesOf(refs git.Refs) (bases []git.ID) {
	f.mu.Lock()
	defer f.mu.Unlock()
	seen := map[git.ID]bool{"": true}
	var visit func(id git.ID)
	visit = func(id git.ID) {
		if seen[id] {
			return
		}
		seen[id] = true
		i := f.indexOf(id)
		if i < 0 {
			bases = append(bases, id)
			return
		}
		for _, parent := range f.made[i].Parents {
			visit(parent)
		}
	}
	visit(refs.Head)
	visit(refs.Merging)
	return bases
}

// Handed is a commit that a session was handed.
type Handed struct {
	ID      git.ID `json:"id"`
	IsStash bool   `json:"is_stash,omitempty"`
	// IsMove says that the session came to it from another commit.
	IsMove bool `json:"is_move,omitempty"`
	// IsUnsure says that the session may have made it.
	IsUnsure bool `json:"is_unsure,omitempty"`
	// Number orders it among the steps.
	Number int `json:"number"`
}

// blobs finds what commits have at the paths of some edits. It asks Git once for all sessions.
type blobs struct {
	ctx   context.Context
	repo  *git.Repository
	edits []tree.Edit
	known map[git.ID][]git.ID
}

func (b *blobs) read(commits []git.ID) {
	commits = slices.DeleteFunc(slices.Clone(commits), func(id git.ID) bool { return b.known[id] != nil })
	if len(commits) == 0 || len(b.edits) == 0 {
		return
	}
	var paths []string
	for _, e := range b.edits {
		paths = append(paths, e.Path)
	}
	found, _ := b.repo.Find(b.ctx, commits, paths) // with an error, they have none of the files
	if b.known == nil {
		b.known = map[git.ID][]git.ID{}
	}
	for commit, ids := range found {
		b.known[commit] = ids
	}
}

// readStashes also finds the untracked files of each, which are in its third parent.
func (b *blobs) readStashes(stashes []git.ID) {
	var all []git.ID
	for _, stash := range stashes {
		all = append(all, stash, stash+"^3")
	}
	b.read(all)
	for _, stash := range stashes {
		for i, id := range b.known[stash] {
			b.known[stash][i] = cmp.Or(id, b.known[stash+"^3"][i])
		}
	}
}

// at is what a commit that has been read has at the path of an edit.
func (b *blobs) at(commit git.ID, edit int) tree.Content {
	if b.known[commit] == nil {
		return tree.Content{}
	}
	return tree.Stored(b.known[commit][edit])
}

// restores reports whether an edit has left a file as a commit has it.
func (b *blobs) restores(commit git.ID) bool {
	for i, e := range b.edits {
		if b.at(commit, i).Same(e.After) {
			return true
		}
	}
	return false
}

// applies reports whether an edit has given a file a text that a stash has, and that none of some commits
// do. A deletion is no sign of that, since any stash that is older than the file lacks it too.
func (b *blobs) applies(stash git.ID, commits []git.ID) bool {
	for i, e := range b.edits {
		hasIt := func(id git.ID) bool { return b.at(id, i).Same(e.After) }
		if e.After.Exists && hasIt(stash) && !slices.ContainsFunc(commits, hasIt) {
			return true
		}
	}
	return false
}

// followCommits is for each look. author made its edits, and earlier are the refs from before them.
func (s *Session) followCommits(author Author, earlier git.Refs, found *blobs) {
	refs := s.root.refs
	before := s.bases
	s.bases = s.family.basesOf(refs)
	mayBeOthers := author == Others || author == Unsure && slices.ContainsFunc(s.bases, s.family.isDoubtful)
	if mayBeOthers && !slices.Equal(before, s.bases) {
		s.noteOthersCommit()
	}
	if author == Others || found.repo == nil {
		return
	}
	stashes := s.family.foreign(earlier.Stashes)
	found.read(slices.Concat(before, s.bases))
	found.readStashes(stashes)
	var arrived []git.ID
	for _, commit := range s.bases {
		if !slices.Contains(before, commit) {
			arrived = append(arrived, commit)
			s.hand(Handed{ID: commit, IsMove: true})
		} else if found.restores(commit) {
			// As by a stash or a restore, which may uncover what the user had fixed.
			s.hand(Handed{ID: commit})
			s.noteWidened(commit, found)
		}
	}
	for _, stash := range stashes {
		isPopped := !slices.Contains(refs.Stashes, stash) && len(found.edits) > 0
		if isPopped || found.applies(stash, s.bases) {
			arrived = append(arrived, stash)
			s.hand(Handed{ID: stash, IsStash: true})
		}
	}
	s.noteBrought(arrived, before, found)
}

func (s *Session) noteOthersCommit() {
	s.history = s.history.withCommit(s.root.tick())
	s.boundHistory()
}

// doubtUnconfirmedCommits is for a turn that never ended. A person may have made the commits since its last event.
func (s *Session) doubtUnconfirmedCommits() {
	if len(s.unconfirmedCommits) == 0 {
		return
	}
	s.family.doubt(s.unconfirmedCommits)
	s.unconfirmedCommits = nil
	s.bases = s.family.basesOf(s.root.refs)
	s.noteOthersCommit()
	s.version++
}

func (s *Session) hand(commit Handed) {
	commit.Number = s.root.tick()
	commit.IsUnsure = s.family.isDoubtful(commit.ID)
	if i := slices.IndexFunc(s.handed, func(h Handed) bool { return h.ID == commit.ID }); i >= 0 {
		commit.Number = s.handed[i].Number
		commit.IsMove = commit.IsMove || s.handed[i].IsMove
		s.handed = slices.Delete(s.handed, i, i+1)
	}
	s.handed = append(s.handed[max(0, len(s.handed)-maxHanded+1):], commit)
	s.version++
}

// noteBrought finds the files that new commits have changed. A server is shown one earlier state
// only, so those texts must take the place of the session's earlier ones there.
func (s *Session) noteBrought(arrived, before []git.ID, found *blobs) {
	for i, e := range found.edits {
		for _, commit := range arrived {
			brought := found.at(commit, i)
			isOld := slices.ContainsFunc(before, func(id git.ID) bool { return found.at(id, i).Same(brought) })
			if !isOld {
				s.news.bring(e, brought)
			}
		}
	}
}

// noteWidened finds the files of a commit that a sparse checkout has taken in. They are no more the
// session's than those that another commit brings.
func (s *Session) noteWidened(commit git.ID, found *blobs) {
	if !found.repo.MayBeSparse() {
		return
	}
	first := s.history.undone()
	for i, e := range found.edits {
		before, isChanged := first[e.Path]
		if isChanged && !before.Exists && !e.Before.Exists && found.at(commit, i).Same(e.After) {
			s.news.bring(e, e.After)
		}
	}
}

// startFromCommit is for a first look that comes after a command. Only a worktree that is new in
// this turn is known to have started as its commit. Any other must still be so.
func (s *Session) startFromCommit(ctx context.Context, matters func(path string) bool) error {
	r := s.root
	created, isNew := s.createdInTurn()
	if repo := r.view.Repository(); isNew && repo != nil {
		earlier := git.Refs{At: created, Elsewhere: slices.Concat(r.refs.Branches, r.refs.Elsewhere)}
		claim{session: s}.takeCommits(ctx, repo, earlier, r.refs)
		s.bases = s.family.basesOf(r.refs)
	}
	start := tree.State{Commit: r.refs.Head}
	if isNew && s.bases != nil {
		start.Commit = s.bases[0]
	}
	edits, err := r.view.Since(ctx, s.source, start)
	switch {
	case err != nil:
		return err
	case isNew:
		r.attribute(edits, claim{session: s}, r.sessions)
		s.confirm()
	case slices.ContainsFunc(edits, func(e tree.Edit) bool { return matters(e.Path) }):
		return ErrNoStart
	}
	return nil
}

// createdInTurn says when the root was made, if it is a worktree that is new in this turn.
func (s *Session) createdInTurn() (created time.Time, isNew bool) {
	info, err := os.Lstat(filepath.Join(s.source.Root, ".git"))
	if err != nil || !workspace.IsWorktree(s.source.Root) {
		return created, false
	}
	s.family.mu.Lock()
	defer s.family.mu.Unlock()
	began := s.family.began
	return info.ModTime(), !began.IsZero() && info.ModTime().After(began.Add(-workspace.SettlingTime))
}
