package supervisor

import (
	"context"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the callers' side of the wait for a report: a write's, a flush's or a review's.

// Flush waits for the checks that are pending.
func (s *Session) Flush(ctx context.Context) (messages.Report, error) {
	return s.lookAndWait(ctx, "flush", account.Flush)
}

// Review has the checkers judge the session's changes, finishes the servers' checks where
// those are still needed, and lists all that stands.
func (s *Session) Review(ctx context.Context) (messages.Report, error) {
	report, err := s.lookAndWait(ctx, "review", account.Review)
	isOpen := func(v messages.Verdict) bool { return v.Status != messages.Checked }
	isJudged := err == nil && report.Status != messages.Pending && !slices.ContainsFunc(report.Verdicts, isOpen)
	if isJudged {
		paths := s.blame.FoldHistory(ctx)
		s.send(released{paths})
	}
	return report, err
}

// RescansForReview reports whether [Session.Review] itself finds the changes that nobody has reported.
func (s *Session) RescansForReview() bool { return s.follower.isFollowing() }

// lookAndWait first has blame find the changes that no call has reported.
func (s *Session) lookAndWait(ctx context.Context, operation string, kind account.Kind) (report messages.Report, err error) {
	host := s.beginCall(operation)
	defer func() { host.endWithReport(report, err) }()
	if err := s.usable(ctx); err != nil {
		return report, err
	}
	w := newWaiter(kind, host.CallID)
	if kind == account.Review {
		w.Unseen = s.blame.EndTurn(ctx)
	} else {
		w.Unseen = s.wake(ctx)
	}
	s.passNews()
	return s.wait(ctx, w, w)
}

// wait sends the message that begins a waiter's wait, and returns its report.
func (s *Session) wait(ctx context.Context, w *waiter, begin sessionMessage) (messages.Report, error) {
	began := time.Now()
	w.isQuiet = wire.IsQuiet(ctx) && w.Kind != account.Review && !w.isQuery
	if err := s.verifySeen(ctx, w); err != nil {
		return messages.Report{}, err
	}
	if w.Kind == account.Review {
		s.endCommands()
	}
	s.send(begin)
	d, err := await(ctx, s, w.reply, func() sessionMessage { return waitOver{w, fail.Context(ctx)} })
	if err != nil {
		return d.report, err
	}
	if d.err == nil && !w.isQuery && !w.isQuiet {
		s.addLoss(&d.report)
	}
	// The repairs come last, since they take only the room that is left.
	if d.material != nil {
		d.material.Add(ctx, &d.report, time.Since(began))
	}
	if d.err != nil {
		return d.report, d.err
	}
	return d.report, nil
}

// verifySeen looks whether what earlier answers are about is still on disk, and publishes what is not.
func (s *Session) verifySeen(ctx context.Context, w *waiter) error {
	m := askSeen{w.Kind, actorkit.NewReply[seen]()}
	seen, err := ask(s, m, m.reply)
	if err != nil {
		return err
	}
	written := slices.Sorted(slices.Values(w.Paths))
	var found []tree.Change
	for _, f := range seen.files {
		_, isWritten := slices.BinarySearch(written, f.Path)
		if !isWritten && s.spec.Workspace.Changed(f) {
			found = append(found, s.fleet.trees.Note(f.Abs))
		}
	}
	s.publishFound(found)

	// A verdict is about every file.
	needsVerdict := seen.hasVerdict || w.Kind == account.Review || w.isQuery
	if !needsVerdict || !s.follower.isFollowing() {
		return nil
	}
	err = s.rescanTwice(ctx)
	if err != nil && ctx.Err() != nil && w.Kind == account.Flush {
		// It reports nothing, so a look that it had no time for is no reason to end a checker's run.
		return fail.Context(ctx)
	}
	w.hasRescanned = err == nil
	if err != nil && ctx.Err() == nil {
		s.Invalidate() // the servers may have missed a change too
	} else if err != nil {
		s.send(unwatched{})
	}
	return nil
}
