package supervisor

import (
	"cmp"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/blame"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file finds the states that the checkers are to judge. That needs the disk, so it is
// done on a goroutine of the session's.

// A survey is what the checkers need from the disk: the states to judge, and the secrets to hide.
type survey struct {
	*verdict.Case
	hidden  []sandbox.Secret
	secrets []string
	// err says why there is no case.
	err error
}

// ownChanges is what a supervisor knows of the session's changes at one moment.
type ownChanges struct {
	// count is that of all known changes on disk.
	count int
	// changes are the account's. It may have an earlier text that a query has seen.
	changes        []account.Change
	ignoredChanges []verdict.IgnoredChange
	asked, watched []string
}

func (a *sessionActor) ownChanges() ownChanges {
	v := a.verdicts
	own := ownChanges{count: a.changes, ignoredChanges: slices.Clip(v.ignoredChanges), asked: slices.Clone(v.asked)}
	if a.account != nil {
		own.changes = a.account.Changes()
	}
	for _, checker := range v.checkers {
		own.watched = append(own.watched, checker.ledger.Broken()...)
	}
	return own
}

func (s *Session) askOwnChanges() (ownChanges, error) {
	m := askOwnChanges{actorkit.NewReply[ownChanges]()}
	return ask(s, m, m.reply)
}

func (a *sessionActor) startSurvey() {
	s, v := a.Session, a.verdicts
	v.surveys++
	v.isSurveying = true
	isRescanned := v.isRescanned
	s.routines.Go(func() { s.send(s.survey(isRescanned)) })
}

// survey rescans first, so that no change from before the verdict overtakes it. It need not if
// its caller has just done so: what changes later is found by the rescan after each run.
func (s *Session) survey(isRescanned bool) surveyed {
	own, err := s.askOwnChanges()
	hasNothingToJudge := len(own.ignoredChanges)+len(own.asked)+len(own.watched) == 0 && !s.blame.HasChanges()
	if err == nil && hasNothingToJudge {
		return surveyed{count: own.count}
	}
	if !isRescanned {
		rescanErr := s.rescanTwice(s.ctx)
		own, err = s.askOwnChanges()
		err = cmp.Or(err, rescanErr)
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
	states, err := s.blame.States(s.ctx)
	if err != nil {
		return nil, err
	}
	found := &survey{Case: caseOf(ws, states, own.changes)}
	found.IgnoredChanges = own.ignoredChanges
	found.Asked = own.asked
	found.Watched = own.watched
	found.SinceCommit = s.spec.SinceCommit

	tree, err := s.follow(s.ctx)
	if err != nil {
		return nil, err
	}
	guard := ws.Guard(tree.Secrets())
	guard.Close()
	found.hidden = guard.Secrets
	for _, secret := range guard.Secrets {
		path, isInside := ws.Rel(secret.Path)
		if isInside {
			found.secrets = append(found.secrets, path)
		}
	}
	return found, nil
}

// caseOf lays each state over the present. A file whose text is not known stays as it is now.
func caseOf(ws *workspace.Workspace, states blame.States, seen []account.Change) *verdict.Case {
	present := verdict.NewState(ws, states.Files)
	c := &verdict.Case{Present: present, Changed: states.Changed}
	starts := map[string]imports.Text{}
	for _, change := range seen {
		starts[change.Path] = change.Start
	}
	// For a state from before the session's changes, the account may know a text that blame lacks.
	stateOf := func(layer blame.Layer, isBaseline bool) *verdict.State {
		texts := map[string]*string{}
		for path, content := range layer {
			start, hasStart := starts[path].Content()
			_, isChanged := slices.BinarySearch(states.Changed, path)
			switch {
			case content.IsKnown():
				texts[path] = content.Text
			case isBaseline && hasStart:
				texts[path] = &start
			case isBaseline && isChanged:
				c.Unknown = append(c.Unknown, path)
			}
		}
		return present.With(texts)
	}
	c.Baseline = stateOf(states.Baseline, true)
	for i, h := range states.Handovers {
		next := verdict.Handover{IsUnsure: h.IsUnsure, IsSubagents: h.IsSubagents, IsReworked: h.IsReworked}
		next.State = stateOf(h.State, i == 0)
		if h.Before != nil {
			next.Before = stateOf(h.Before, false)
		}
		c.Handovers = append(c.Handovers, next)
	}
	c.Unknown = union(c.Unknown, nil)
	return c
}

func (a *sessionActor) onSurveyed(m surveyed) {
	v := a.verdicts
	v.isSurveying = false
	if m.count != a.changes {
		return
	}
	if m.survey != nil {
		v.current = m.survey
		return
	}
	for _, checker := range v.checkers {
		checker.ledger.Plan(nil)
	}
	a.releaseAllForReview()
}

// releaseAllForReview is for a session of whose changes none is left. No checker runs then, so a
// server must not go by an earlier text that the account still has.
func (a *sessionActor) releaseAllForReview() {
	isReview := func(w *waiter) bool { return w.Kind == account.Review && w.Unseen == nil }
	if a.account == nil || !slices.ContainsFunc(a.waiters, isReview) {
		return
	}
	var paths []string
	for _, change := range a.account.Changes() {
		paths = append(paths, change.Path)
	}
	a.onReleased(released{paths})
}
