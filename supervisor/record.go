package supervisor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/lspfleet/lspfleet/internal/blame/record"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file saves a session, and resumes one.

// lastRecord is the last that was made, which serves until something changes.
type lastRecord struct {
	mu   sync.Mutex
	data []byte
	// changes and verdicts are the versions that it is of.
	changes, verdicts int
	// isLater says that it is one which this release cannot read, and so must not replace.
	isLater bool
}

// settled is what the checkers have settled.
type settled struct {
	version  int
	verdicts record.Verdicts
}

// Record returns what a later session needs to go on from this one, or nil if that is nothing.
func (s *Session) Record(ctx context.Context) ([]byte, error) {
	last := &s.lastRecord
	last.mu.Lock()
	defer last.mu.Unlock()
	m := askSettled{actorkit.NewReply[settled]()}
	known, err := ask(s, m, m.reply)
	changes := s.blame.Version()
	isCurrent := changes == last.changes && known.version == last.verdicts
	if err != nil || last.isLater || isCurrent {
		return last.data, err
	}
	saved, err := s.blame.Save(ctx)
	var data []byte
	whole := record.Record{Root: s.root(), Session: saved, Verdicts: known.verdicts}
	if err == nil && !whole.IsEmpty() {
		data, err = record.Encode(whole)
	}
	if err != nil {
		return nil, fail.New(messages.CodeUnavailable, "the session's record cannot be made: %w", err)
	}
	last.data = data
	last.changes = changes
	last.verdicts = known.version
	return data, nil
}

// Resume goes on from a record. One that cannot be used becomes a gap.
func (s *Session) Resume(data []byte) {
	r, err := record.Decode(data)
	if err == nil && r.Root != s.root() {
		err = errors.New("it is of another folder")
	}
	if errors.Is(err, record.ErrLater) {
		s.lastRecord.data = slices.Clone(data)
		s.lastRecord.isLater = true
	}
	if err != nil {
		s.blame.Lose("the session's record cannot be used: " + err.Error())
		return
	}
	s.blame.Resume(r.Session)
	s.send(resumed{r.Verdicts})
}

func (a *sessionActor) onResumed(m resumed) {
	v := a.openVerdicts()
	if v == nil {
		return
	}
	v.ignoredChanges = m.verdicts.IgnoredChanges
	for _, p := range m.verdicts.Projects {
		i := slices.IndexFunc(v.checkers, func(checker *checkerState) bool { return checker.config.Name == p.Checker })
		if i >= 0 {
			v.checkers[i].ledger.Restore(p.Project, p.History)
		}
	}
}

func (a *sessionActor) settled() settled {
	var all settled
	for _, checker := range a.checkers() {
		histories := checker.ledger.Histories()
		for _, project := range slices.Sorted(maps.Keys(histories)) {
			p := record.Project{Checker: checker.config.Name, Project: project, History: histories[project]}
			all.verdicts.Projects = append(all.verdicts.Projects, p)
		}
		all.version += checker.ledger.Version()
	}
	if v := a.verdicts; v != nil {
		all.verdicts.IgnoredChanges = slices.Clip(v.ignoredChanges)
		all.version += len(v.ignoredChanges)
	}
	return all
}

// addLoss says that earlier changes are not known: in the first report since, and in every review.
func (s *Session) addLoss(r *messages.Report) {
	reason := s.blame.Loss()
	if reason == "" {
		return
	}
	wasReported := s.isLossReported.Swap(true)
	if wasReported && !r.Review {
		return
	}
	r.Lost = true
	r.Gaps = append(r.Gaps, messages.Gap{
		Code: messages.GapLost, Text: "earlier changes are not known, since " + reason,
		Cure: "compare with a commit (CheckSince, or lspfleet check --base)",
	})
}
