package service

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/messages"
)

// beforeTurn looks at the workspace and starts its servers. Both go on when the
// hook stops waiting, since a first look at a large workspace may take longer.
func (s *Service) beforeTurn(ctx context.Context, m *member) error {
	lasting, looked := context.WithoutCancel(ctx), make(chan error, 1)
	s.background.Go(func() {
		servers, err := m.BeforeTurn(lasting)
		m.watched.Store(err == nil)
		looked <- err
		for _, server := range servers {
			// The first write says why a server does not start.
			s.background.Go(func() { _ = m.Start(lasting, server) })
		}
	})
	select {
	case err := <-looked:
		return err
	case <-ctx.Done():
		return nil
	}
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

// ReviewWait is how long the end of a turn waits for the checks that are owed.
const ReviewWait = 45 * time.Second

// An errorKey tells an error from others, wherever in its file it moves.
type errorKey struct{ path, message string }

// review joins the reviews of each workspace that the agent has worked in, with
// paths that are relative to the request's. It opens no session.
func (s *Service) review(ctx context.Context, f *family, r Request) (reply Reply, err error) {
	var members []*member
	s.mu.Lock()
	for key, m := range f.members {
		if reply.Account = m.account; key.agent == r.Agent {
			members = append(members, m)
		}
	}
	s.mu.Unlock()

	limited, cancel := context.WithTimeout(ctx, ReviewWait)
	defer cancel()
	reply.Report.Status = messages.Skipped
	for _, m := range members {
		// Someone else may have mended an error since the last write.
		_ = m.Rescan(limited)
		report, err := m.Review(limited)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			m.owesVerdict.Store(true)
			report = outOfTime(report)
		} else if err != nil {
			return reply, err
		}
		reply.SendBack = s.sendBack(m, report, r.SentBack) || reply.SendBack
		if m.Root() != r.Workspace {
			rebase(&report, m.Root())
		}
		reply.Report = join(reply.Report, report)
	}
	if r.Agent != "" && !reply.SendBack {
		err = s.end(r.Session, r.Agent)
	}
	return reply, err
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

// sendBack decides whether an agent returns to a review's errors. It does so once
// for each, and never twice in a row, so that no turn can loop.
func (s *Service) sendBack(m *member, review messages.Report, already bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if already || m.sentBack {
		m.sentBack = false
		return false
	}
	standing := map[errorKey]bool{}
	for _, d := range review.Diagnostics {
		// With no baseline, a server's error may be an old one.
		lacksBaseline := func(f messages.FileStatus) bool { return f.NoBaseline && f.Path == d.Path }
		unsure := !d.Confirmed && slices.ContainsFunc(review.Files, lacksBaseline)
		if key := (errorKey{d.Path, d.Message}); d.Severity == messages.SeverityError && !unsure {
			standing[key], m.sentBack = true, m.sentBack || !m.returned[key]
		}
	}
	m.returned = standing
	return m.sentBack
}

// allowSendBack is for the start of a turn. The last one may have been interrupted after
// its review. Agents that announce a send-back as a turn say so when they stop again.
func (s *Service) allowSendBack(f *family, agent string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, m := range f.members {
		if key.agent == agent {
			m.sentBack = false
		}
	}
}

func rebase(r *messages.Report, root string) {
	for i := range r.Diagnostics {
		r.Diagnostics[i].Path = filepath.Join(root, r.Diagnostics[i].Path)
	}
	for i := range r.Files {
		r.Files[i].Path = filepath.Join(root, r.Files[i].Path)
	}
}

// join returns the less certain of two reports, with the entries of both.
func join(a, b messages.Report) messages.Report {
	order := []messages.CheckStatus{messages.Skipped, messages.Checked, messages.Pending, messages.Unavailable}
	if slices.Index(order, b.Status) >= slices.Index(order, a.Status) {
		a, b = b, a
	}
	a.Files, a.Diagnostics, a.Total = append(a.Files, b.Files...), append(a.Diagnostics, b.Diagnostics...), a.Total+b.Total
	a.Gaps, a.Verdicts = append(a.Gaps, b.Gaps...), append(a.Verdicts, b.Verdicts...)
	a.Lost = a.Lost || b.Lost
	return a
}
