package supervisor

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/sweep"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file finds the state that the checkers are to judge. It does all of that work which
// needs the disk, on goroutines of the callers' and of the session's.

// A survey is a case, with the secrets that its workspace has.
type survey struct {
	*verdict.Case
	hidden  []sandbox.Secret
	secrets []string
	// err says why there is no case.
	err error
}

// A follower keeps the root's tree for as long as the session lives, so that a rescan can
// say whether a verdict is still about the workspace as it is.
type follower struct {
	mu      sync.Mutex
	tree    *sweep.Tree
	release func()
	// hasRunCommand is what the supervisor was last told.
	hasRunCommand bool
}

func (s *Session) follow(ctx context.Context) (*sweep.Tree, error) {
	f, c := &s.follower, s.spec.Catalog
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tree != nil {
		return f.tree, nil
	}
	if err := s.usable(ctx); err != nil {
		return nil, err
	}
	tree := s.fleet.trees.Find(s.root())
	if tree == nil {
		var err error
		if tree, _, err = sweep.Scan(ctx, s.root(), c.Limits.MaxWorkspaceEntries); err != nil {
			return nil, err
		}
	}
	reader := sweep.Reader{Kind: "checkers", Reads: func(path string) bool {
		return slices.ContainsFunc(c.Checkers, func(checker *verdict.Checker) bool { return checker.Reads(path) })
	}}
	for _, checker := range c.Checkers {
		reader.Kind += " " + checker.Name
	}
	_, f.release = s.fleet.trees.Follow(tree, reader)
	f.tree = s.fleet.trees.Find(s.root())
	return f.tree, nil
}

func (f *follower) isFollowing() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.tree != nil
}

// close comes after the session's context has ended, when no more can follow.
func (f *follower) close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.tree != nil {
		f.release()
		f.tree = nil
	}
}

// lookAgain tells every session of the changes that none has reported, and counts them.
func (s *Session) lookAgain(ctx context.Context) (found int, err error) {
	tree, err := s.follow(ctx)
	if err != nil {
		return 0, err
	}
	err = tree.Rescan(ctx, s.spec.Catalog.Limits.MaxWorkspaceEntries, func(changes []sweep.Change) {
		found = len(changes)
		s.publishFound(changes)
	})
	return found, err
}

// beginCommands has the ignored files that change from now on taken for the work of the session's
// commands.
func (s *Session) beginCommands(ctx context.Context) error {
	if len(s.spec.Catalog.Checkers) == 0 || s.follower.swapHasRunCommand(true) {
		return nil
	}
	// Before the look, so that the supervisor hears what it finds.
	s.send(commands{begin: false})
	err := s.settle(ctx)
	s.send(commands{begin: true})
	return err
}

// endCommands undoes that, at the start or the end of a turn.
func (s *Session) endCommands() {
	if s.follower.swapHasRunCommand(false) {
		s.send(commands{begin: false})
	}
}

func (f *follower) swapHasRunCommand(value bool) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	was := f.hasRunCommand
	f.hasRunCommand = value
	return was
}

// settle looks until it finds nothing, but not for long. A file that had only just changed
// is reported once more, and would else overtake the verdict that is about to begin.
func (s *Session) settle(ctx context.Context) error {
	found, err := s.lookAgain(ctx)
	if err != nil || found == 0 {
		return err
	}
	select {
	case <-time.After(workspace.SettlingTime):
	case <-ctx.Done():
	}
	_, err = s.lookAgain(ctx)
	return err
}

// ownChanges is what a supervisor knows of the session's changes at one moment.
type ownChanges struct {
	// count is that of all known changes on disk.
	count int
	// changes are the account's. It may have an earlier text that a query has seen.
	changes        []account.Change
	doubts         []verdict.Doubt
	asked, watched []string
}

func (a *sessionActor) ownChanges() ownChanges {
	own := ownChanges{count: a.changes}
	if a.account != nil {
		own.changes = a.account.Changes()
	}
	if v := a.verdicts; v != nil {
		own.doubts, own.asked = slices.Clip(v.doubts), slices.Clone(v.asked)
		for _, l := range v.lanes {
			own.watched = append(own.watched, l.ledger.Broken()...)
		}
	}
	return own
}

func (s *Session) ownChanges() (ownChanges, error) {
	m := askOwnChanges{actorkit.NewReply[ownChanges]()}
	return ask(s, m, m.reply)
}

func (a *sessionActor) startSurvey() {
	s, v := a.Session, a.verdicts
	v.surveys++
	v.isSurveying = true
	s.routines.Go(func() { s.send(s.survey()) })
}

func (s *Session) survey() surveyed {
	if own, err := s.ownChanges(); err == nil && len(own.doubts)+len(own.asked)+len(own.watched) == 0 && !s.blame.HasChanges() {
		return surveyed{count: own.count}
	}
	settleErr := s.settle(s.ctx)
	own, err := s.ownChanges()
	if err == nil {
		err = settleErr
	}
	var found *survey
	if err == nil {
		found, err = s.readCase(own)
	}
	if err != nil {
		found = &survey{Case: verdict.Untouched(verdict.NewState(s.spec.Workspace, nil)), err: err}
	}
	return surveyed{own.count, found}
}

func (s *Session) readCase(own ownChanges) (*survey, error) {
	ws := s.spec.Workspace
	states, err := s.blame.Case(s.ctx)
	if err != nil {
		return nil, err
	}
	found := &survey{Case: caseOf(ws, states, own.changes)}
	found.Doubts, found.SinceCommit = own.doubts, s.spec.SinceCommit
	found.Asked, found.Watched = own.asked, own.watched

	tree, err := s.follow(s.ctx)
	if err != nil {
		return nil, err
	}
	guard := ws.Guard(tree.Secrets())
	guard.Close()
	found.hidden = guard.Secrets
	for _, secret := range guard.Secrets {
		if path, inside := ws.Rel(secret.Path); inside {
			found.secrets = append(found.secrets, path)
		}
	}
	return found, nil
}

// caseOf lays each state over the present. A file whose text is not known stays as it is now.
func caseOf(ws *workspace.Workspace, states blame.Case, seen []account.Change) *verdict.Case {
	starts := map[string]imports.Text{}
	for _, c := range seen {
		starts[c.Path] = c.Start
	}
	present := verdict.NewState(ws, states.Files)
	c := &verdict.Case{Present: present, Changed: states.Changed}
	stateOf := func(layer blame.Layer, isOrigin bool) *verdict.State {
		texts := map[string]*string{}
		for path, content := range layer {
			start, hadStart := starts[path].Content()
			switch {
			case content.IsKnown():
				texts[path] = content.Text
			case isOrigin && hadStart:
				texts[path] = &start
			case isOrigin && slices.Contains(states.Changed, path):
				c.Unknown = union(c.Unknown, []string{path})
			}
		}
		return present.With(texts)
	}
	c.Origin = stateOf(states.Origin, true)
	for i, h := range states.Handovers {
		next := verdict.Handover{IsUnsure: h.IsUnsure, IsSubagents: h.IsSubagents, IsReworked: h.IsReworked}
		next.State = stateOf(h.State, i == 0)
		if h.Before != nil {
			next.Before = stateOf(h.Before, false)
		}
		c.Handovers = append(c.Handovers, next)
	}
	return c
}

func (a *sessionActor) onSurveyed(m surveyed) {
	v := a.verdicts
	v.isSurveying = false
	switch {
	case m.count != a.changes:
	case m.survey != nil:
		v.current = m.survey
	default:
		for _, l := range v.lanes {
			l.ledger.Plan(nil)
		}
	}
}
