package supervisor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file runs a query's calls side by side, and merges their results. No call holds
// a slot while it waits for another, so they cannot deadlock.

// gather returns what the others found, with a note, if one call fails. It never turns
// a failure into an empty answer.
func (s *Session) gather(ctx context.Context, host *hostCall, calls []*call) (messages.Result, error) {
	for _, c := range calls {
		s.put(host, c)
	}
	host.Server = calls[0].server.Name
	var merged messages.Result
	var lists [][]messages.Diagnostic
	var firstErr error
	for _, c := range calls {
		done, err := s.answerTo(ctx, c)
		if err != nil {
			return merged, err
		}
		// The project's own linter would pass over the file too.
		isPassedOver := done.Err != nil && lists != nil && c.server.Companion() && errors.Is(done.Err, job.ErrUnchecked)
		switch {
		case isPassedOver:
			merged.Note = render.Notes(merged.Note, done.Err.Message)
		case done.Err != nil:
			firstErr = cmp.Or(firstErr, error(done.Err))
			merged.Incomplete = true
			merged.Note = render.Notes(merged.Note, noAnswer(c.server, done.Err))
		case len(calls) == 1:
			return done.Result, nil
		default:
			lists = append(lists, done.Result.Diagnostics)
			addResult(&merged, done.Result)
		}
	}
	merged.Diagnostics = account.Merge(lists...)
	if len(merged.Diagnostics)+len(merged.Symbols) > 0 && ctx.Err() == nil {
		return merged, nil
	}
	return merged, firstErr
}

// put hands a call to the supervisor.
func (s *Session) put(host *hostCall, c *call) {
	c.ID = host.CallID
	c.reply = actorkit.NewReply[job.Done]()
	s.send(c)
}

func (s *Session) answerTo(ctx context.Context, c *call) (job.Done, error) {
	return await(ctx, s, c.reply, func() sessionMessage { return abandoned{c, fail.Context(ctx)} })
}

func noAnswer(server *catalog.Server, err error) string {
	return server.Name + " gave no answer, so this is incomplete: " + err.Error()
}

// addResult adds all of one server's result but its diagnostics.
func addResult(merged *messages.Result, r messages.Result) {
	if merged.Symbols == nil {
		merged.Symbols = slices.Clone(r.Symbols) // an empty list stays a list
	} else {
		merged.Symbols = append(merged.Symbols, r.Symbols...)
	}
	merged.Total += r.Total
	merged.Omitted += r.Omitted
	merged.Freshness = render.LeastFresh(merged.Freshness, r.Freshness)
	merged.Stale = merged.Stale || r.Stale
	merged.Truncated = merged.Truncated || r.Truncated
	merged.Unproven = merged.Unproven || r.Unproven
	merged.Unresolved = union(merged.Unresolved, r.Unresolved)
	merged.Drifted = union(merged.Drifted, r.Drifted)
	merged.Note = render.Notes(merged.Note, r.Note)
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}
