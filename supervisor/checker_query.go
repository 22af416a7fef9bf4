package supervisor

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// This file answers the diagnostics action for a file that no server checks, and a checker does.

// isForCheckers also returns the file's path, resolved.
func (s *Session) isForCheckers(q messages.Query) (string, bool) {
	isTheirs := func(checker *verdict.Checker) bool { return s.spec.Catalog.LeavesTo(checker, q.Path) }
	if q.Action != messages.Diagnostics || !slices.ContainsFunc(s.spec.Catalog.Checkers, isTheirs) {
		return "", false
	}
	f, err := s.spec.Workspace.Load(q.Path)
	if err != nil {
		return "", false // the usual route says why
	}
	return f.Path, true
}

// askCheckers adds the word of the file's linters.
func (s *Session) askCheckers(ctx context.Context, host *hostCall, q messages.Query, path string) (messages.Result, error) {
	w := newWaiter(account.Flush, host.CallID)
	w.isQuery = true
	w.Paths = []string{path}
	report, err := s.wait(ctx, w, w)
	if err != nil {
		return messages.Result{}, err
	}
	servers := s.spec.Catalog.ServersFor(path)
	hasOnlyLinters := servers != nil && servers[0].Companion()
	isInNoProject := len(report.Verdicts) == 0 && report.Status != messages.Pending
	if isInNoProject && (servers == nil || hasOnlyLinters) {
		return s.askInFile(ctx, host, q)
	}
	result, err := resultOf(report)
	if !hasOnlyLinters {
		return result, err
	}
	linted, lintErr := s.askInFile(ctx, host, q)
	if err != nil && len(linted.Diagnostics) == 0 {
		return result, err
	}
	if failure := cmp.Or(err, lintErr); failure != nil {
		result.Incomplete = true
		result.Note = render.Notes(result.Note, failure.Error())
	}
	addResult(&result, linted)
	result.Incomplete = result.Incomplete || linted.Incomplete
	result.Diagnostics = account.Merge(result.Diagnostics, linted.Diagnostics)
	return result, nil
}

// resultOf never turns a file that was not judged into an empty answer.
func resultOf(report messages.Report) (messages.Result, error) {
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
