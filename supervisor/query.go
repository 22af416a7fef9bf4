package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/navigate"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// Query answers one call of the lsp tool.
func (s *Session) Query(ctx context.Context, q messages.Query) (result messages.Result, err error) {
	t := s.trace("invalid")
	defer func() { t.end(err) }()
	if err := navigate.Check(s.spec.Catalog, q); err != nil {
		return result, err
	}
	t.Operation, t.Path = string(q.Action), q.Path
	if err := s.usable(ctx); err != nil {
		return result, err
	}
	switch q.Action {
	case messages.Status:
		m := askStatus{actorkit.NewReply[[]messages.ServerStatus]()}
		if result.Servers, err = ask(s, m, m.reply); s.fleet.host.Unconfined() {
			result.Note = "servers run unconfined"
		}
	case messages.Stop:
		result.Servers, err = s.stop(ctx, t, q.Path)
	default:
		result, err = s.query(ctx, t, q)
	}
	if err != nil {
		return messages.Result{}, err
	}
	result.Action, result.IndexCompleteness = q.Action, "unknown"
	limit := s.spec.Catalog.Limits.MaxOutputBytes
	if q.Action == messages.Symbols {
		limit = s.spec.Catalog.Limits.MaxOutlineBytes
	}
	render.FitResult(&result, limit)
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

func (s *Session) stop(ctx context.Context, t *trace, path string) ([]messages.ServerStatus, error) {
	m := stop{servers: s.spec.Catalog.Servers, callID: t.CallID, reply: actorkit.NewReply[[]messages.ServerStatus]()}
	if path != "" {
		resolved, err := s.spec.Workspace.Resolve(path)
		if err != nil {
			return nil, err
		}
		if m.servers = s.spec.Catalog.ServersFor(resolved); m.servers == nil {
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

// query routes a query to its servers, and cuts a page of what they find.
func (s *Session) query(ctx context.Context, t *trace, q messages.Query) (result messages.Result, err error) {
	if path, ok := s.isForCheckers(q); ok {
		result, err = s.askCheckers(ctx, t, path)
		return s.page(q, result), err
	}
	var found messages.Result
	if folder, ok := s.folderOf(q); ok && q.Action == messages.Search {
		result, err = s.everywhere(ctx, t, folder, q)
		return s.page(q, result), err
	} else if ok {
		lookup := q
		lookup.Action = navigate.Lookup
		if found, err = s.everywhere(ctx, t, folder, lookup); err != nil {
			return result, err
		}
		if q, err = navigate.Choose(q, found); err != nil {
			return result, err
		}
	}
	calls, err := s.callsFor(q)
	if err != nil {
		return result, err
	}
	result, err = s.gather(ctx, t, calls)
	result.Stale, result.Incomplete = result.Stale || found.Stale, result.Incomplete || found.Incomplete
	if found.Note != "" && !strings.Contains(result.Note, found.Note) || found.Drifted != nil {
		result.Drifted, result.Note = union(found.Drifted, result.Drifted), render.Notes(found.Note, result.Note)
	}
	return s.page(q, result), err
}

// folderOf returns the folder in which a query's name is to be found, if it gives
// no file.
func (s *Session) folderOf(q messages.Query) (string, bool) {
	if !navigate.TakesName(q) {
		return "", false
	} else if q.Path == "" {
		return ".", true
	}
	return navigate.Folder(s.spec.Workspace, q.Path)
}

// page orders and cuts the lists that several servers may have added to.
func (s *Session) page(q messages.Query, r messages.Result) messages.Result {
	switch limit := s.spec.Catalog.Limits.MaxResults; q.Action {
	case messages.Diagnostics:
		r.Diagnostics = render.Page(&r, render.Sorted(slices.Clone(r.Diagnostics)), q.Offset, limit)
	case messages.Search:
		r.Symbols = render.Page(&r, navigate.Ranked(r.Symbols, q.Symbol), q.Offset, limit)
	}
	return r
}

// callsFor reads a query's file, checks its position, and routes it.
func (s *Session) callsFor(q messages.Query) (calls []*call, err error) {
	c, w := s.spec.Catalog, s.spec.Workspace
	f, err := w.Load(q.Path)
	switch server := c.Navigator(q.Path); {
	case err == nil:
	case c.LibraryLocations && server != nil && (navigate.IsPositional(q.Action) || q.Action == messages.Symbols) && w.MayBeInLibrary(q.Path):
		// Only a server that has been resolved knows its libraries.
		return []*call{{server: server, Call: job.Call{Query: &job.Query{Query: q}}}}, nil
	case errors.Is(err, fs.ErrNotExist) && c.ServersFor(q.Path) == nil:
		return nil, s.noServer(q.Path)
	default:
		return nil, err
	}
	servers := c.ServersFor(f.Path)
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
	if q.Line != 0 && navigate.IsPositional(q.Action) {
		if query.At, err = position.NewMapper(f.Text).Locate(q.Line, q.Column, q.Symbol); err != nil {
			return nil, fail.From(err, messages.CodeInvalidArgument)
		}
	}
	for _, server := range servers {
		calls = append(calls, &call{server: server, Call: job.Call{Query: query}})
	}
	return calls, nil
}

// everywhere puts a query by name to each server that has a file with that name
// in a folder.
func (s *Session) everywhere(ctx context.Context, t *trace, folder string, q messages.Query) (messages.Result, error) {
	starts, handled, err := navigate.Starts(ctx, s.spec.Workspace, s.spec.Catalog, folder, q)
	switch err = cmp.Or(err, s.usable(ctx)); {
	case err != nil:
		return messages.Result{}, err
	case !handled:
		return messages.Result{}, s.noServer("any file of " + cmp.Or(q.Path, "the workspace"))
	case starts == nil:
		return messages.Result{}, nil
	}
	var calls []*call
	for _, start := range starts {
		calls = append(calls, &call{server: start.Server, Call: job.Call{Query: &job.Query{Query: q, File: start.File}}})
	}
	return s.gather(ctx, t, calls)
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
	var lists [][]messages.Diagnostic
	for _, c := range calls {
		done, closed := await(ctx, s, c.reply, func() sessionMessage { return abandoned{c, fail.Context(ctx)} })
		switch r := done.Result; {
		case closed != nil:
			return merged, closed
		case done.Err != nil && lists != nil && c.server.Companion() && errors.Is(done.Err, job.ErrUnchecked):
			// The project's own linter would pass over the file too.
			merged.Note = render.Notes(merged.Note, done.Err.Message)
		case done.Err != nil:
			err, merged.Incomplete = cmp.Or(err, error(done.Err)), true
			merged.Note = render.Notes(merged.Note, c.server.Name+" gave no answer, so this is incomplete: "+done.Err.Error())
		case len(calls) == 1:
			return r, nil
		default:
			lists = append(lists, r.Diagnostics)
			if r.Symbols != nil {
				merged.Symbols = append(r.Symbols[:0:0], slices.Concat(merged.Symbols, r.Symbols)...)
			}
			merged.Freshness = render.LeastFresh(merged.Freshness, r.Freshness)
			merged.Stale, merged.Truncated = merged.Stale || r.Stale, merged.Truncated || r.Truncated
			merged.Total, merged.Omitted = merged.Total+r.Total, merged.Omitted+r.Omitted
			merged.Unresolved, merged.Unproven = union(merged.Unresolved, r.Unresolved), merged.Unproven || r.Unproven
			merged.Drifted, merged.Note = union(merged.Drifted, r.Drifted), render.Notes(merged.Note, r.Note)
		}
	}
	if merged.Diagnostics = account.Merge(lists...); len(merged.Diagnostics)+len(merged.Symbols) > 0 && ctx.Err() == nil {
		return merged, nil
	}
	return merged, err
}
