// Package blame keeps track of which changes to a workspace are a session's own, and which states
// of it the session was handed. An error is the session's unless one of those states has it.
//
// It compares states. An event only says when to look, and who is at work until the next look.
// So each change goes to one author, whichever session's look finds it:
//
//  1. the session that gave notice of a write to that file; else
//  2. the session with the shortest of the running commands; else
//  3. the session that is in a turn, or each as [Unsure] if several are; else
//  4. [Others].
//
// Each session keeps those changes as steps (history.go), beside the commits that it has moved
// to and did not make (commits.go). A verdict is given the states that follow from them (states.go).
package blame

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/git"
)

// A Registry has the roots that an engine's sessions work in. The zero value is ready.
type Registry struct {
	mu    sync.Mutex
	roots map[string]*root
}

// A root is what the sessions of one folder share.
type root struct {
	// users counts the sessions that hold it. The registry's lock guards it.
	users int
	// looking admits one look at a time.
	looking chan struct{}

	// mu guards the rest, and all that changes in its sessions. No scan of the disk holds it.
	mu       sync.Mutex
	view     tree.View
	refs     git.Refs
	sessions []*Session
	// foundEarly are changes that the notice of a write has found since the last look. That look still has to
	// ask which commit or stash they came from.
	foundEarly []tree.Edit
	// clock orders commands and steps. It is the time in microseconds, but never gives one twice.
	clock int
}

func (all *Registry) hold(path string) *root {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.roots == nil {
		all.roots = map[string]*root{}
	}
	if all.roots[path] == nil {
		all.roots[path] = &root{looking: make(chan struct{}, 1)}
	}
	all.roots[path].users++
	return all.roots[path]
}

func (all *Registry) release(path string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.roots[path].users--
	if all.roots[path].users == 0 {
		delete(all.roots, path)
	}
}

// above finds the roots that hold a file, each with the file's path there.
func (all *Registry) above(abs string) map[*root]string {
	all.mu.Lock()
	defer all.mu.Unlock()
	found := map[*root]string{}
	for dir := abs; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		if r := all.roots[dir]; r != nil {
			path, _ := filepath.Rel(dir, abs) // both are absolute
			found[r] = filepath.ToSlash(path)
		}
	}
	return found
}

func (r *root) tick() int {
	r.clock = max(r.clock+1, int(time.Now().UnixMicro()))
	return r.clock
}

// A claim says whose a change is. With neither field set, it is nobody's.
type claim struct {
	session *Session
	// rivals are the sessions that it may belong to, where that cannot be known.
	rivals []*Session
}

// authorFor says what a claim means to one session.
func (c claim) authorFor(s *Session) Author {
	switch {
	case c.session == s:
		return unconfirmed
	case c.session != nil && s.isAbove(c.session):
		return Own
	case slices.ContainsFunc(c.rivals, func(rival *Session) bool { return rival == s || s.isAbove(rival) }):
		return Unsure
	}
	return Others
}

// claim goes by who is at work.
func (r *root) claim() claim {
	var latest *Session
	var inTurn []*Session
	for _, s := range r.sessions {
		if s.commandStart() > latest.commandStart() {
			latest = s
		}
		isCovered := slices.ContainsFunc(r.sessions, func(other *Session) bool { return other.inTurn && other.isAbove(s) })
		if s.inTurn && !isCovered {
			inTurn = append(inTurn, s)
		}
	}
	switch {
	case latest != nil:
		return claim{session: latest}
	case len(inTurn) == 1:
		return claim{session: inTurn[0]}
	}
	return claim{rivals: inTurn}
}

// claimAtEnd is for the end of one of a session's commands. The change goes to the shorter command, but the
// length of one that still runs is not known. It is taken to be half done.
func (r *root) claimAtEnd(s *Session) claim {
	c, now := r.claim(), r.tick()
	if other := c.session; other != s && !s.isAbove(other) && now-s.commandStart() < 2*(now-other.commandStart()) {
		return claim{session: s}
	}
	return c
}

// writerOf finds the session that last gave notice of a write to a file, or returns nil. A write may have
// been refused with no word, so another session's later command has the better claim.
func (r *root) writerOf(path string) *Session {
	var writer *Session
	latest := 0
	for _, s := range r.sessions {
		if n := s.expected[path]; n.Number > latest {
			writer, latest = s, n.Number
		}
	}
	if slices.ContainsFunc(r.sessions, func(s *Session) bool { return s != writer && s.commandStart() > latest }) {
		return nil
	}
	return writer
}

// moveNotices has the writes that are still to come start from what a file holds now.
func (r *root) moveNotices(e tree.Edit) {
	for _, s := range r.sessions {
		if n, isExpected := s.expected[e.Path]; isExpected {
			s.expected[e.Path] = Notice{e.After, n.Number}
		}
	}
}

// attribute gives edits to their authors, in the histories of some sessions. general is the claim
// on the files of which nobody gave notice.
func (r *root) attribute(edits []tree.Edit, general claim, sessions []*Session) {
	if len(edits) == 0 {
		return
	}
	byWriter := map[*Session][]tree.Edit{}
	for _, e := range edits {
		writer := r.writerOf(e.Path)
		byWriter[writer] = append(byWriter[writer], e)
		r.moveNotices(e)
	}
	for _, s := range sessions {
		s.take(general, byWriter[nil])
		for _, writer := range r.sessions {
			s.take(claim{session: writer}, byWriter[writer])
		}
	}
}

// gitWait bounds the questions to Git that no caller can cancel.
const gitWait = 30 * time.Second

// look compares the workspace with the last look, and gives what has changed to its authors. Both
// functions run under the lock, even if the look fails. before may change who is at work, and
// returns the claim on what is found. after runs once that has been given out.
func (s *Session) look(ctx context.Context, before func() claim, after func(failed bool)) error {
	r := s.root
	scan, err := r.scan(ctx, s.source)
	r.mu.Lock()
	defer r.mu.Unlock()
	general := before()
	if err == nil {
		// Once a change is in the view, it must reach every history.
		lasting, cancel := context.WithTimeout(context.WithoutCancel(ctx), gitWait)
		defer cancel()
		s.apply(lasting, scan, general)
		<-r.looking
	}
	after(err != nil)
	return err
}

// scan keeps the turn to look, unless it fails.
func (r *root) scan(ctx context.Context, source tree.Source) (*tree.Scan, error) {
	select {
	case r.looking <- struct{}{}:
	case <-ctx.Done():
		return nil, fail.Context(ctx)
	}
	scan, err := r.view.Scan(ctx, source)
	if err != nil {
		<-r.looking
	}
	return scan, err
}

func (s *Session) apply(ctx context.Context, scan *tree.Scan, general claim) {
	r := s.root
	edits := r.view.Apply(scan)
	earlier := r.refs
	r.readRefs(ctx, general)

	current := slices.DeleteFunc(slices.Clone(r.sessions), func(other *Session) bool { return other.resumed != nil })
	r.attribute(edits, general, current)
	found := &blobs{ctx: ctx, repo: scan.Repository, edits: slices.Concat(r.foundEarly, edits)}
	r.foundEarly = nil
	for _, other := range r.sessions {
		if other.resumed != nil {
			other.catchUp(ctx, general)
		} else if other.hasLooked {
			other.followCommits(general.authorFor(other), earlier, found)
		}
	}
	if !s.hasLooked {
		s.hasLooked = true
		s.bases = s.family.basesOf(r.refs)
		s.version++
	}
}

// readRefs brings the refs up to date, and gives the commits that were made since to a claim.
func (r *root) readRefs(ctx context.Context, general claim) {
	repo := r.view.Repository()
	if repo == nil {
		return
	}
	earlier := r.refs
	now, err := repo.Refs(ctx, earlier)
	if err != nil {
		return // the next look compares with the same earlier state
	}
	r.refs = now
	if earlier.At.IsZero() || slices.Equal(earlier.Tips(), now.Tips()) {
		return
	}
	for _, s := range r.sessions {
		s.version++
	}
	general.takeCommits(ctx, repo, earlier, now)
}

func (c claim) takeCommits(ctx context.Context, repo *git.Repository, earlier, now git.Refs) {
	if c.session == nil && len(c.rivals) == 0 {
		return
	}
	made, err := repo.MadeBetween(ctx, earlier, now)
	if err != nil {
		// Taken for somebody else's, the commit would excuse the session's errors.
		made = []git.Commit{{ID: now.Head}}
	}
	if c.session != nil {
		c.session.family.add(made)
		c.session.unconfirmedCommits = append(c.session.unconfirmedCommits, made...)
	}
	for _, rival := range c.rivals {
		rival.family.doubt(made)
	}
}
