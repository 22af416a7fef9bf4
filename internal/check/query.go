package check

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tool/navigate"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file answers a caller's query. The diagnostics action is a check of one file.
// Every other action is package navigate's, which is lent a client: its answers too hold
// only if the server is up to date, and has finished its work.

// spareShare is the share of its time in which a query may begin a step that it could do without.
const spareShare = 0.5

// A Reply is the answer to a query.
type Reply struct {
	Result messages.Result
	Next   *job.Next
	// Observed is the file's state, if the query was for its diagnostics.
	Observed *account.Finding
}

// Query answers a query. It asks again if a check that ran beside it has shown the server
// overlays, since the answer may then be about those.
func Query(ctx context.Context, server Server, s *Setting, q *job.Query, deadline time.Time) (Reply, error) {
	c := newClient(ctx, server, s, q.Graph, deadline)
	answer := answerNavigation
	if q.Action == messages.Diagnostics {
		answer = answerDiagnostics
	}
	for {
		reply, view, err := answer(c, q)
		if err != nil {
			return reply, err
		}
		overlayCount, err := server.OverlayCount()
		if err != nil {
			return reply, err
		}
		if overlayCount == view.OverlayCount {
			reply.Result.Stale = slices.ContainsFunc(view.Open, s.Workspace.Changed)
			return reply, nil
		}
	}
}

func answerDiagnostics(c *client, q *job.Query) (Reply, View, error) {
	diagnoses, view, err := diagnoseWithProof(c, []*workspace.File{q.File})
	if err != nil {
		return Reply{}, view, err
	}
	d := diagnoses[0]
	if d.Err != nil {
		return Reply{}, view, d.Err
	}
	dialectCaveats := applyDialect(c.Setting, &d, textBeforeChanges(d, q.Changes))
	if d.dialect != "" {
		return Reply{}, view, skippedBy(c.Config.Name, d.Path, "it is "+d.dialect).Err
	}
	omissions, err := listOmissions(c)
	if err != nil {
		return Reply{}, view, err
	}
	review := reviewBlindSpots(c.Setting, d)
	d.list = review.Diagnostics
	caveats := applyEnvironment(c, &d)
	applyForecast(c.Setting, newForecast(c.Setting), &d)
	notes := slices.Concat(omissions, review.Gaps, review.Doubts, dialectCaveats, caveats)

	observed := findingOf(d, c.Catalog.ReportHints)
	result := messages.Result{
		Diagnostics: d.list,
		Freshness:   d.freshness,
		Unresolved:  d.unresolved,
		Unproven:    d.unproven,
		Note:        render.Notes(notes...),
	}
	return Reply{Result: result, Observed: &observed}, view, nil
}

func answerNavigation(c *client, q *job.Query) (Reply, View, error) {
	setting := navigate.Setting{
		Catalog:      c.Catalog,
		Config:       c.Config,
		Capabilities: &c.Capabilities,
		Workspace:    c.Workspace,
		ReadPaths:    c.Install.ReadPaths,
	}
	n := navigator{client: c}
	result, next, err := navigate.Answer(c.ctx, &n, setting, q)
	return Reply{Result: result, Next: next}, n.seen, err
}

// A navigator is a client as a [navigate.Server].
type navigator struct {
	client *client
	// seen is the query's first view, with each file that it has opened since.
	seen View
}

func (n *navigator) Open(files ...*workspace.File) (*workspace.File, []*workspace.File, error) {
	view, err := catchUp(n.client, files, false)
	if err != nil {
		return nil, nil, err
	}
	first := view.Wanted[0]
	if n.seen.Wanted == nil {
		n.seen = view
	} else if first.File != nil && !slices.Contains(n.seen.Open, first.File) {
		n.seen.Open = append(slices.Clip(n.seen.Open), first.File)
	}
	return first.File, view.Open, first.Err
}

func (n *navigator) Ask(question navigate.Request) (string, error) {
	r := n.client.send(question.Method, question.Params)
	if question.Tolerates != nil {
		refusal, err := n.client.peek(r)
		if err != nil {
			return "", err
		}
		if refusal != nil && !asksAgain(refusal) && question.Tolerates(refusal.Code) {
			return "", navigate.ErrDeclined
		}
	}
	decode := func(raw json.RawMessage) (struct{}, error) { return struct{}{}, question.Decode(raw) }
	_, words, err := awaitNavigation(n.client, r, decode)
	return words, err
}

func (n *navigator) State() (navigate.State, error) {
	state, err := n.client.state()
	return navigationState(n.client.Config, state), err
}

func (n *navigator) AwaitIndex(f *workspace.File) (navigate.State, error) {
	c := n.client
	if err := startIndexing(c, f); err != nil {
		return navigate.State{}, err
	}
	until := c.after(patience)
	if err := reindex(c, f, until); err != nil {
		return navigate.State{}, err
	}
	state, err := c.awaitIdle(until)
	return navigationState(c.Config, state), err
}

func (n *navigator) HasTime() bool {
	return n.client.ctx.Err() == nil && time.Now().Before(n.client.after(spareShare))
}

// startIndexing asks about an open file, if the server looks at the project only once it
// has looked at a file.
func startIndexing(c *client, f *workspace.File) error {
	isLazy := c.Config.Ready == config.ReadyFirstAnswer || c.Config.Ready == config.ReadyIndexing
	if !isLazy || !c.Capabilities.Hover.Offered || c.hasAnswered.Load() {
		return nil
	}
	if _, _, err := awaitNavigation(c, c.hover(f), lsp.DecodeHover); err != nil {
		return err
	}
	c.hasAnswered.Store(true)
	return nil
}

func navigationState(server *catalog.Server, state State) navigate.State {
	return navigate.State{
		Busy:       state.Busy,
		BusyCount:  state.BusyCount,
		StaleIndex: *server.IndexesOnce && len(state.Backlog) > 0,
		NoIndex:    server.Ready == config.ReadyIndexing && !state.HasWorked,
	}
}
