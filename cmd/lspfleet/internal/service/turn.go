package service

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/messages"
)

// This file begins and ends an agent's turns, in each checkout that it has worked in.

// beginTurn returns the verdict that the last turn could not wait for, if that has come.
func (s *Service) beginTurn(ctx context.Context, f *family, engine Engine, r Request) (late messages.Report, err error) {
	here, err := s.member(f, engine, r, r.Workspace)
	if err != nil {
		return late, err
	}
	// A worktree that it has only read is not followed into the next turn.
	wasOnlyRead := func(m *member) bool { return m != here && m.agent == "" && f.isUnchanged(m) }
	_ = s.drop(f, func(m *member) bool { return isGone(m) || wasOnlyRead(m) })
	s.mu.Lock()
	f.turnBegan = time.Now()
	s.mu.Unlock()
	for _, m := range s.membersOf(f, "") {
		var then func()
		if m == here {
			then = func() { s.preloadFolder(ctx, m, r) }
		}
		if err := s.look(ctx, f, m, then); err != nil && m == here {
			return late, err
		}
		if wasPending := m.verdictPending.Swap(false); wasPending {
			late = join(late, inRequest(r, m, lateVerdict(ctx, m)))
		}
	}
	return late, nil
}

// look begins a member's turn, and then takes a further step, which may be nil. Both go on when the hook stops waiting,
// since a first look at a large workspace may take longer.
func (s *Service) look(ctx context.Context, f *family, m *member, then func()) error {
	lasting := context.WithoutCancel(ctx)
	looked := make(chan error, 1)
	s.background.Go(func() {
		_, err := m.BeforeTurn(lasting)
		m.watched.Store(err == nil)
		s.save(f)
		looked <- err
		if err == nil && then != nil {
			then()
		}
	})
	select {
	case err := <-looked:
		return err
	case <-ctx.Done():
		return nil
	}
}

func isGone(m *member) bool {
	_, err := os.Stat(m.root)
	return errors.Is(err, fs.ErrNotExist)
}

func (s *Service) membersOf(f *family, agent string) []*member {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(f.list(), func(m *member) bool { return m.agent != agent || isGone(m) })
}

// lateWait bounds the look for a verdict that the last turn could not wait for.
const lateWait = time.Second

// lateVerdict has what that verdict has found, if it has ended. If not, a later report does.
func lateVerdict(ctx context.Context, m *member) messages.Report {
	ctx, cancel := context.WithTimeout(ctx, lateWait)
	defer cancel()
	report, err := m.Flush(ctx)
	if err != nil {
		return messages.Report{}
	}
	return report
}

// ReviewWait is how long the end of a turn waits for the checks that are pending.
const ReviewWait = 45 * time.Second

// review joins the reviews of each checkout that the agent has worked in. It opens no session but
// from a record.
func (s *Service) review(ctx context.Context, f *family, engine Engine, r Request) (reply Reply, err error) {
	s.mu.Lock()
	s.resume(f, engine, r)
	s.mu.Unlock()
	if r.Agent == "" {
		// A subagent that was silent for a whole turn has ended with no word.
		wasSilent := func(m *member) bool { return m.agent != "" && m.lastUsed.Before(f.turnBegan) }
		_ = s.drop(f, func(m *member) bool { return isGone(m) || wasSilent(m) })
	}
	members := s.membersOf(f, r.Agent)

	limited, cancel := context.WithTimeout(ctx, ReviewWait)
	defer cancel()
	reply.Report.Status = messages.Skipped
	for _, m := range members {
		report, err := reviewForNews(limited, m, r)
		isLate := errors.Is(err, context.DeadlineExceeded)
		if isLate {
			m.verdictPending.Store(true)
		}
		if isLate && ctx.Err() == nil {
			report = outOfTime(report)
		} else if err != nil {
			return reply, err
		}
		reply.Report = join(reply.Report, inRequest(r, m, report))
	}

	reply.ShouldSendBack, reply.SentBackIDs = sendBack(reply.Report, r)
	if r.Agent != "" && !reply.ShouldSendBack {
		return reply, s.end(r.Session, r.Agent)
	}
	if r.Agent == "" && reply.ShouldSendBack {
		for _, m := range members {
			_ = s.look(ctx, f, m, nil) // the turn goes on, and without this look its tools are still heard
		}
	}
	return reply, nil
}

// maxPages bounds the reviews for one end of a turn. All but the first find the verdict at hand.
const maxPages = 16

// reviewForNews asks again while a review is cut, and lists only errors that the agent has been sent back
// to. Each review lists first what the others have left out.
func reviewForNews(ctx context.Context, m *member, r Request) (report messages.Report, err error) {
	listed := 0
	for range maxPages {
		report, err = m.Review(ctx)
		listed += len(report.Diagnostics)
		hasNews, _ := sendBack(report, r)
		if err != nil || hasNews || r.WasJustSentBack || listed >= report.Total {
			break
		}
	}
	return report, err
}

// outOfTime completes the report of a review that has not finished. It has the errors that
// are known by now.
func outOfTime(r messages.Report) messages.Report {
	r.Status = messages.Pending
	if r.Gaps == nil {
		gap := messages.Gap{Code: messages.GapPending, Text: "the check has not finished", Cure: "its answer comes with a later report"}
		r.Gaps = []messages.Gap{gap}
	}
	return r
}

// maxSentBackIDs bounds the errors that a hook remembers.
const maxSentBackIDs = 4096

// sendBack decides whether an agent is sent back to a review's errors. That happens once for each, and
// never twice in a row, so that no turn can loop. It also lists the errors that the agent has been sent
// back to by then, which the hook keeps for the next review.
func sendBack(review messages.Report, r Request) (again bool, ids []string) {
	earlier := slices.Clone(r.SentBackIDs)
	for _, d := range review.Diagnostics {
		if !countsAgainst(review, d) {
			continue
		}
		i := slices.Index(earlier, d.ID)
		switch {
		case i >= 0:
			// It has been sent back to this one before. Two that read alike count as two.
			earlier = slices.Delete(earlier, i, i+1)
			ids = append(ids, d.ID)
		case !r.WasJustSentBack:
			again = true
			ids = append(ids, d.ID)
		}
	}
	// One that is not listed is only known to be gone if the review is whole.
	hasFinished := review.Status == messages.Checked || review.Status == messages.Skipped
	if review.Truncated || !hasFinished {
		ids = append(ids, earlier...)
	}
	return again, ids[:min(len(ids), maxSentBackIDs)]
}

// countsAgainst reports whether a problem is an error that can send the agent back. A checker's error
// that may be old does so too, since the build is broken and only the agent can say why.
func countsAgainst(review messages.Report, d messages.Diagnostic) bool {
	// With no baseline, a server lists every error of a file, the old ones too.
	lacksBaseline := func(f messages.FileStatus) bool { return f.NoBaseline && f.Path == d.Path }
	isUncompared := !d.Confirmed && slices.ContainsFunc(review.Files, lacksBaseline)
	return d.Severity == messages.SeverityError && !isUncompared && !d.MayBeOthers
}
