package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/actorkit"
	"github.com/lspfleet/lspfleet/internal/catalog"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/position"
	"github.com/lspfleet/lspfleet/internal/render"
	"github.com/lspfleet/lspfleet/internal/sweep"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// Query answers one call of the lsp tool.
func (s *Session) Query(ctx context.Context, q messages.Query) (result messages.Result, err error) {
	t := s.trace("invalid")
	defer func() { t.end(err) }()
	if err := s.checkQuery(q); err != nil {
		return result, err
	}
	t.Operation, t.Path = string(q.Action), q.Path
	if err := s.usable(ctx); err != nil {
		return result, err
	}
	switch q.Action {
	case messages.Status:
		m := askStatus{actorkit.NewReply[[]messages.ServerStatus]()}
		result.Servers, err = ask(s, m, m.reply)
	case messages.Stop:
		result.Servers, err = s.stop(ctx, t, q.Path)
	default:
		result, err = s.query(ctx, t, q)
	}
	if err != nil {
		return messages.Result{}, err
	}
	result.Action, result.IndexCompleteness = q.Action, "unknown"
	render.FitResult(&result, s.spec.Catalog.Limits.MaxOutputBytes)
	return result, nil
}

// Start starts a server now, and returns once it is ready.
func (s *Session) Start(ctx context.Context, name string) (err error) {
	t := s.trace("start")
	defer func() { t.end(err) }()
	server := s.spec.Catalog.Named(name)
	if server == nil {
		return fail.New(messages.CodeNoServer, "no enabled server is named %.64q; the status action lists them", name)
	}
	if err := s.usable(ctx); err != nil {
		return err
	}
	_, err = s.gather(ctx, t, []*call{{server: server}})
	return err
}

func (s *Session) checkQuery(q messages.Query) error {
	c := s.spec.Catalog
	switch known := slices.Contains(c.Actions, q.Action); {
	case !known && catalog.IsExtra(q.Action):
		return fail.New(messages.CodeUnsupported, "action %q is not enabled (extra_actions); choose from %v", q.Action, c.Actions)
	case !known:
		return fail.New(messages.CodeInvalidArgument, "action is %.40q; choose from %v", q.Action, c.Actions)
	case len(q.Path)+len(q.Symbol) > c.Limits.MaxArgumentBytes:
		return fail.New(messages.CodeLimitExceeded, "path and symbol are longer than %d bytes (max_argument_bytes); shorten them", c.Limits.MaxArgumentBytes)
	case q.Action == messages.Search && q.Symbol == "":
		return fail.New(messages.CodeInvalidArgument, "search needs symbol; give the name to look for")
	case q.Path == "" && q.Action != messages.Status && q.Action != messages.Stop && q.Action != messages.Search:
		return fail.New(messages.CodeInvalidArgument, "%s needs path; give a file's path, relative to the workspace root", q.Action)
	case !isPositional(q.Action):
		return nil
	case q.Line < 0 || q.Column < 0:
		return fail.New(messages.CodeInvalidArgument, "line is %d and column is %d; both count from 1", q.Line, q.Column)
	case q.Line == 0 && (q.Column != 0 || q.Symbol == ""):
		return fail.New(messages.CodeInvalidArgument, "%s needs line, counted from 1, with symbol or column; or symbol alone, for a declaration in the file", q.Action)
	case q.Column == 0 && q.Symbol == "":
		return fail.New(messages.CodeInvalidArgument, "%s needs symbol or column; give the name on line %d as symbol", q.Action, q.Line)
	}
	return nil
}

func isPositional(action messages.Action) bool {
	return !slices.Contains([]messages.Action{messages.Status, messages.Stop, messages.Symbols, messages.Diagnostics, messages.Search}, action)
}

func (s *Session) stop(ctx context.Context, t *trace, path string) ([]messages.ServerStatus, error) {
	m := stop{servers: s.spec.Catalog.Servers, callID: t.CallID, reply: actorkit.NewReply[[]messages.ServerStatus]()}
	if path != "" {
		resolved, err := s.spec.Workspace.Resolve(path)
		if err != nil {
			return nil, err
		}
		if m.servers = s.spec.Catalog.Checkers(resolved); m.servers == nil {
			return nil, s.noServer(path)
		}
	}
	s.send(m)
	ctx, cancel := context.WithTimeout(ctx, closeTimeout)
	defer cancel()
	select {
	case status := <-m.reply:
		return status, nil
	case <-ctx.Done():
		return nil, fail.Context(ctx)
	case <-s.ctx.Done():
		return nil, fail.Closed()
	}
}

func (s *Session) query(ctx context.Context, t *trace, q messages.Query) (messages.Result, error) {
	var calls []*call
	var err error
	if q.Path == "" {
		calls, err = s.everywhere(ctx, q)
	} else {
		calls, err = s.callsFor(q)
	}
	if err != nil {
		return messages.Result{}, err
	}
	result, err := s.gather(ctx, t, calls)
	if limit := s.spec.Catalog.Limits.MaxResults; q.Action == messages.Diagnostics {
		all := render.Sorted(append([]messages.Diagnostic{}, result.Diagnostics...))
		result.Diagnostics, result.Total, result.Truncated = slices.Clone(all[:min(len(all), limit)]), len(all), len(all) > limit
	} else if q.Action == messages.Search && len(result.Symbols) > limit {
		result.Symbols, result.Truncated = result.Symbols[:limit], true
	}
	return result, err
}

// callsFor reads a query's file, checks its position, and routes it.
func (s *Session) callsFor(q messages.Query) (calls []*call, err error) {
	c := s.spec.Catalog
	f, err := s.spec.Workspace.Load(q.Path)
	if err != nil {
		if errors.Is(err, fs.ErrNotExist) && c.Checkers(q.Path) == nil {
			return nil, s.noServer(q.Path)
		}
		return nil, err
	}
	servers := c.Checkers(f.Path)
	switch {
	case servers == nil:
		return nil, s.noServer(q.Path)
	case q.Action == messages.Diagnostics:
	case servers[0].Companion():
		return nil, fail.New(messages.CodeUnsupported, "only %s handles %q, and it gives diagnostics only; use search", servers[0].Name, q.Path)
	default:
		servers = servers[:1]
	}
	query := &job.Query{Query: q, File: f}
	if q.Line != 0 && isPositional(q.Action) {
		if query.At, err = position.NewMapper(f.Text).Locate(q.Line, q.Column, q.Symbol); err != nil {
			return nil, fail.From(err, messages.CodeInvalidArgument)
		}
	}
	for _, server := range servers {
		calls = append(calls, &call{server: server, Call: job.Call{Query: query}})
	}
	return calls, nil
}

// everywhere routes a search to each server that has files in the workspace.
// Each is shown one, since some load no project until then.
func (s *Session) everywhere(ctx context.Context, q messages.Query) (calls []*call, err error) {
	c := s.spec.Catalog
	paths, err := sweep.Files(ctx, s.root(), c.Limits.MaxWorkspaceEntries)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		server := c.Navigator(path)
		if server == nil || slices.ContainsFunc(calls, func(c *call) bool { return c.server == server }) {
			continue
		}
		var f *workspace.File
		if f, err = s.spec.Workspace.Read(path); err == nil {
			calls = append(calls, &call{server: server, Call: job.Call{Query: &job.Query{Query: q, File: f}}})
		}
	}
	if calls == nil {
		return nil, s.noServer("any file of the workspace")
	}
	return calls, nil
}

func (s *Session) noServer(path string) error {
	var handled []string
	for _, server := range s.spec.Catalog.Servers {
		handled = slices.Concat(handled, server.Extensions, server.Files)
	}
	return fail.New(messages.CodeNoServer, "no language server handles %q (configured for: %s); use search for it", path, cmp.Or(strings.Join(union(handled, nil), ", "), "nothing"))
}

// gather runs calls side by side and merges their results. None holds a slot
// while it waits for another, so they cannot deadlock. If one fails, what the
// others found is returned with a note, but never an empty answer.
func (s *Session) gather(ctx context.Context, t *trace, calls []*call) (merged messages.Result, err error) {
	for _, c := range calls {
		c.ID, c.reply = t.CallID, actorkit.NewReply[job.Done]()
		s.send(c)
	}
	t.Server = calls[0].server.Name
	for _, c := range calls {
		done, closed := await(ctx, s, c.reply, func() sessionMessage { return abandoned{c, fail.Context(ctx)} })
		switch r := done.Result; {
		case closed != nil:
			return merged, closed
		case done.Err != nil:
			err, merged.Incomplete = cmp.Or(err, error(done.Err)), true
			merged.Note = render.Notes(merged.Note, c.server.Name+" gave no answer, so this is incomplete: "+done.Err.Error())
		case len(calls) == 1:
			return r, nil
		default:
			merged.Diagnostics = append(merged.Diagnostics, r.Diagnostics...)
			if r.Symbols != nil {
				merged.Symbols = append(r.Symbols[:0:0], slices.Concat(merged.Symbols, r.Symbols)...)
			}
			merged.Freshness = render.LeastFresh(merged.Freshness, r.Freshness)
			merged.Stale, merged.Truncated = merged.Stale || r.Stale, merged.Truncated || r.Truncated
			merged.Total, merged.Omitted = merged.Total+r.Total, merged.Omitted+r.Omitted
			merged.Unresolved = union(merged.Unresolved, r.Unresolved)
			merged.Drifted, merged.Note = union(merged.Drifted, r.Drifted), render.Notes(merged.Note, r.Note)
		}
	}
	if len(merged.Diagnostics)+len(merged.Symbols) > 0 && ctx.Err() == nil {
		return merged, nil
	}
	return merged, err
}
