package supervisor

import (
	"context"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file puts a question about code to one server after another, where a language has several.

// askOnward asks a server, and then each that the last one has passed the question on to. Every answer
// holds the earlier ones, so the last is the whole.
func (s *Session) askOnward(ctx context.Context, host *hostCall, server *catalog.Server, query *job.Query) (messages.Result, error) {
	host.Server = server.Name
	done, err := s.askOne(ctx, host, newQueryCall(server, query))
	if err != nil {
		return messages.Result{}, err
	}
	result := done.Result
	for done.Next != nil {
		next := done.Next
		done, err = s.askOne(ctx, host, newQueryCall(next.Server, next.Query))
		if err != nil {
			result.Incomplete = true
			result.Note = render.Notes(result.Note, noAnswer(next.Server, err))
			return result, s.usable(ctx)
		}
		earlier := result
		result = done.Result
		result.Stale = result.Stale || earlier.Stale
		result.Drifted = union(earlier.Drifted, result.Drifted)
		result.Note = render.Notes(earlier.Note, result.Note)
	}
	return result, nil
}

func (s *Session) askOne(ctx context.Context, host *hostCall, c *call) (job.Done, error) {
	s.put(host, c)
	done, err := s.answerTo(ctx, c)
	if err == nil && done.Err != nil {
		return job.Done{}, done.Err
	}
	return done, err
}

// askInLibrary asks about a file outside the workspace, which lies in no project. It came from an
// answer, so a server that runs is likelier to know it than the root's.
func (s *Session) askInLibrary(ctx context.Context, host *hostCall, atRoot *catalog.Server, q messages.Query) (messages.Result, error) {
	status, err := s.askStatus()
	if err != nil {
		return messages.Result{}, err
	}
	running := slices.DeleteFunc(slices.Clone(s.spec.Catalog.Servers), func(server *catalog.Server) bool {
		return server.Companion() || !server.Handles(q.Path) || status.Servers[server.Index].State != messages.StateReady
	})
	if len(running) == 0 {
		running = []*catalog.Server{atRoot}
	}
	var result messages.Result
	for _, server := range running {
		result, err = s.askOnward(ctx, host, server, &job.Query{Query: q})
		if err == nil {
			break
		}
	}
	return result, err
}
