package supervisor

import (
	"context"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file answers the diagnostics action for a file that no server checks, and a checker does.

// isForCheckers also returns the file's path, resolved.
func (s *Session) isForCheckers(q messages.Query) (string, bool) {
	isTheirs := func(checker *verdict.Checker) bool { return checker.AtWrites && checker.Handles(q.Path) }
	if q.Action != messages.Diagnostics || !slices.ContainsFunc(s.spec.Catalog.Checkers, isTheirs) {
		return "", false
	}
	f, err := s.spec.Workspace.Load(q.Path)
	if err != nil {
		return "", false // the usual route says why
	}
	return f.Path, true
}

func (s *Session) askCheckers(ctx context.Context, host *hostCall, path string) (messages.Result, error) {
	w := newWaiter(account.Flush, host.CallID)
	w.isQuery = true
	w.Paths = []string{path}
	report, err := s.wait(ctx, w, w)
	if err != nil {
		return messages.Result{}, err
	}
	result := messages.Result{Diagnostics: report.Diagnostics, Freshness: messages.FreshnessPull, Incomplete: !report.Complete()}
	var notes []string
	for _, gap := range report.Gaps {
		notes = append(notes, gap.Text+"; "+gap.Cure)
	}
	result.Note = strings.Join(notes, "\n")
	if report.Status != messages.Checked && len(report.Diagnostics) == 0 {
		refusal := fail.New(messages.CodeUnavailable, "%s", result.Note)
		refusal.Err = job.ErrUnchecked
		return messages.Result{}, refusal
	}
	return result, nil
}
