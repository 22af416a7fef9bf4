package supervisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/navigate"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the callers' side of the lsp tool. It checks a query, and finds the servers to ask.

// Query answers one call of the lsp tool.
func (s *Session) Query(ctx context.Context, q messages.Query) (result messages.Result, err error) {
	host := s.beginCall("invalid")
	defer func() { host.end(err) }()
	if err := navigate.Check(s.spec.Catalog, q); err != nil {
		return result, err
	}
	host.Operation = string(q.Action)
	host.Path = q.Path
	if err := s.usable(ctx); err != nil {
		return result, err
	}
	switch q.Action {
	case messages.Status:
		result, err = s.askStatus()
	case messages.Stop:
		result.Servers, err = s.stop(ctx, host, q.Path)
	case messages.Tests:
		result, err = s.askTests(ctx, q)
	default:
		result, err = s.route(ctx, host, q)
		result = s.page(q, result)
	}
	if err != nil {
		return messages.Result{}, err
	}
	result.Action = q.Action
	result.IndexCompleteness = "unknown"
	limit := s.spec.Catalog.Limits.MaxOutputBytes
	if q.Action == messages.Symbols {
		limit = s.spec.Catalog.Limits.MaxOutlineBytes
	}
	render.FitResult(&result, limit)
	return result, nil
}

func (s *Session) askStatus() (messages.Result, error) {
	m := askStatus{actorkit.NewReply[[]messages.ServerStatus]()}
	servers, err := ask(s, m, m.reply)
	result := messages.Result{Servers: servers}
	if s.fleet.host.Unconfined() {
		result.Note = "servers run unconfined"
	}
	return result, err
}

// Start starts a server now, and returns once it is ready.
func (s *Session) Start(ctx context.Context, name string) (err error) {
	host := s.beginCall("start")
	defer func() { host.end(err) }()
	server := s.spec.Catalog.Named(name)
	if server == nil {
		return fail.New(messages.CodeNoServer, "no enabled server is named %.64q; the status action lists them", name)
	}
	if err := s.usable(ctx); err != nil {
		return err
	}
	_, err = s.gather(ctx, host, []*call{{server: server}})
	return err
}

// stop ends the servers of a file, or with no path all of them, and waits until they are gone.
func (s *Session) stop(ctx context.Context, host *hostCall, path string) ([]messages.ServerStatus, error) {
	m := stop{servers: s.spec.Catalog.Servers, callID: host.CallID, reply: actorkit.NewReply[[]messages.ServerStatus]()}
	if path != "" {
		resolved, err := s.spec.Workspace.Resolve(path)
		if err != nil {
			return nil, err
		}
		m.servers = s.spec.Catalog.ServersFor(resolved)
		if m.servers == nil {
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

// route puts a query to the checkers, to the servers of its file, or to those of its folder.
func (s *Session) route(ctx context.Context, host *hostCall, q messages.Query) (messages.Result, error) {
	if path, ok := s.isForCheckers(q); ok {
		return s.askCheckers(ctx, host, q, path)
	}
	folder, isByName := s.folderOf(q)
	switch {
	case !isByName:
		return s.askInFile(ctx, host, q)
	case q.Action == messages.Search:
		return s.askInFolder(ctx, host, folder, q)
	}
	return s.askByName(ctx, host, folder, q)
}

// folderOf returns the folder in which a query's name is to be found, if it gives no file.
func (s *Session) folderOf(q messages.Query) (string, bool) {
	if !navigate.TakesName(q) {
		return "", false
	}
	if q.Path == "" {
		return ".", true
	}
	return navigate.Folder(s.spec.Workspace, q.Path)
}

// askByName looks up where a query's name is declared, and asks there.
func (s *Session) askByName(ctx context.Context, host *hostCall, folder string, q messages.Query) (messages.Result, error) {
	lookup := q
	lookup.Action = navigate.Lookup
	found, err := s.askInFolder(ctx, host, folder, lookup)
	if err != nil {
		return messages.Result{}, err
	}
	q, err = navigate.Choose(q, found)
	if err != nil {
		return messages.Result{}, err
	}
	result, err := s.askInFile(ctx, host, q)
	result.Stale = result.Stale || found.Stale
	result.Incomplete = result.Incomplete || found.Incomplete
	if !strings.Contains(result.Note, found.Note) || found.Drifted != nil {
		result.Drifted = union(found.Drifted, result.Drifted)
		result.Note = render.Notes(found.Note, result.Note)
	}
	return result, err
}

// askInFolder puts a query by name to each server that has a file with that name in a folder.
func (s *Session) askInFolder(ctx context.Context, host *hostCall, folder string, q messages.Query) (messages.Result, error) {
	starts, isHandled, err := navigate.Starts(ctx, s.spec.Workspace, s.spec.Catalog, folder, q)
	err = cmp.Or(err, s.usable(ctx))
	switch {
	case err != nil:
		return messages.Result{}, err
	case !isHandled:
		return messages.Result{}, s.noServer("any file of " + cmp.Or(q.Path, "the workspace"))
	case starts == nil:
		return messages.Result{}, nil
	}
	var calls []*call
	for _, start := range starts {
		calls = append(calls, newQueryCall(start.Server, &job.Query{Query: q, File: start.File}))
	}
	return s.gather(ctx, host, calls)
}

// askInFile reads a query's file, checks its position, and asks the file's servers.
func (s *Session) askInFile(ctx context.Context, host *hostCall, q messages.Query) (messages.Result, error) {
	f, err := s.spec.Workspace.Load(q.Path)
	if err != nil {
		return s.askOutside(ctx, host, q, err)
	}
	s.reconsider(f.Path)
	servers, err := s.serversToAsk(q, f.Path)
	if err != nil {
		return messages.Result{}, err
	}
	query := &job.Query{Query: q, File: f}
	if q.Line != 0 && navigate.IsPositional(q.Action) {
		query.At, err = position.NewMapper(f.Text).Locate(q.Line, q.Column, q.Symbol)
		if err != nil {
			return messages.Result{}, fail.From(err, messages.CodeInvalidArgument)
		}
	}
	if q.Action != messages.Diagnostics {
		return s.askOnward(ctx, host, servers[0], query)
	}
	var calls []*call
	for _, server := range servers {
		calls = append(calls, newQueryCall(server, query))
	}
	return s.gather(ctx, host, calls)
}

// askOutside is for a file that the workspace could not load. It may lie in a library, which
// only a server that has been resolved can know.
func (s *Session) askOutside(ctx context.Context, host *hostCall, q messages.Query, loadErr error) (messages.Result, error) {
	c := s.spec.Catalog
	server := c.Navigator(q.Path)
	worksInLibrary := navigate.IsPositional(q.Action) || q.Action == messages.Symbols
	if c.LibraryLocations && server != nil && worksInLibrary && s.spec.Workspace.MayBeInLibrary(q.Path) {
		return s.askInLibrary(ctx, host, server, q)
	}
	if errors.Is(loadErr, fs.ErrNotExist) && c.ServersFor(q.Path) == nil {
		return messages.Result{}, s.noServer(q.Path)
	}
	return messages.Result{}, loadErr
}

// serversToAsk returns all of a file's servers for its diagnostics, and else the one that navigates.
func (s *Session) serversToAsk(q messages.Query, path string) ([]*catalog.Server, error) {
	servers := s.spec.Catalog.ServersFor(path)
	switch {
	case servers == nil:
		return nil, s.noServer(q.Path)
	case q.Action == messages.Diagnostics:
		return servers, nil
	case servers[0].Companion():
		return nil, fail.New(messages.CodeUnsupported, "only %s handles %q, and it gives diagnostics only; use search", servers[0].Name, q.Path)
	}
	return servers[:1], nil
}

func newQueryCall(server *catalog.Server, query *job.Query) *call {
	return &call{server: server, Call: job.Call{Query: query}}
}

// page orders and cuts the lists that several servers may have added to.
func (s *Session) page(q messages.Query, r messages.Result) messages.Result {
	limit := s.spec.Catalog.Limits.MaxResults
	switch q.Action {
	case messages.Diagnostics:
		r.Diagnostics = render.Page(&r, render.Sorted(slices.Clone(r.Diagnostics)), q.Offset, limit)
	case messages.Search:
		r.Symbols = render.Page(&r, navigate.Ranked(r.Symbols, q.Symbol), q.Offset, limit)
	}
	return r
}

func (s *Session) noServer(path string) error {
	if why := s.spec.Catalog.WhyNoServer(path); why != "" {
		return fail.New(messages.CodeNoServer, "no language server handles %q: %s", path, why)
	}
	var handled []string
	for _, server := range s.spec.Catalog.Servers {
		handled = slices.Concat(handled, server.Extensions, server.Files)
	}
	configured := cmp.Or(strings.Join(union(handled, nil), ", "), "nothing")
	advice := "use search for it"
	if p, ok := preset.ForFile(path); ok {
		advice += fmt.Sprintf(", or have the operator run `%s` and add the preset %q", p.Install, p.Name)
	} else if len(handled) == 0 {
		advice += "; lspfleet doctor says which server to install"
	}
	return fail.New(messages.CodeNoServer, "no language server handles %q (configured for: %s); %s", path, configured, advice)
}
