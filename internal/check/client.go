package check

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the steps that everything else is made of: to sync, to ask and to wait.
//
// Throughout the package, a [*job.Failure] has the server discarded, and a
// [*messages.Error] refuses the call and keeps the server.

const (
	// patience is the share of its time that a call waits for a busy server, before it
	// takes what answer it can get.
	patience = 0.75

	reaskPause    = 10 * time.Millisecond
	maxReaskPause = time.Second
)

// never is the end of a wait that has none.
var never time.Time

// A client is one call's side of the talk with a server. It never changes.
type client struct {
	*Setting
	ctx    context.Context
	server Server
	// graph is nil for navigation.
	graph *imports.Graph

	began, deadline time.Time
	// isPatient is set for a check, whose deadline goes by progress.
	isPatient bool
	// overlays are shown with each sync.
	overlays []*workspace.File
	// giveUp, if set, is when a wait for a push ends with errSilent, unless the server is at work.
	giveUp time.Time
}

func newClient(ctx context.Context, server Server, s *Setting, graph *imports.Graph, deadline time.Time) *client {
	return &client{Setting: s, ctx: ctx, server: server, graph: graph, began: time.Now(), deadline: deadline}
}

// showing returns a client that shows the server these overlays.
func (c *client) showing(overlays []*workspace.File) *client {
	other := *c
	other.overlays = overlays
	return &other
}

// overlay is the text that stands in for a file, or nil.
func (c *client) overlay(path string) *workspace.File {
	for _, f := range c.overlays {
		if f.Path == path {
			return f
		}
	}
	return nil
}

// sync brings the server's documents up to date, and opens some files.
func (c *client) sync(wanted ...*workspace.File) (View, error) {
	return c.server.Sync(Sync{Wanted: wanted, Overlays: c.overlays})
}

// after is the time at which a share of the call's time has been used.
func (c *client) after(share float64) time.Time {
	allowed := c.deadline.Sub(c.began)
	return c.began.Add(time.Duration(share * float64(allowed)))
}

// state fails if the server says that it cannot work.
func (c *client) state() (State, error) {
	state, err := c.server.State()
	if state.Trouble != "" {
		return state, job.Broken(c.Config.Name, "cannot answer, since %.1000s", state.Trouble)
	}
	return state, err
}

// awaitIdle waits for the server's work to end, or until a time.
func (c *client) awaitIdle(until time.Time) (State, error) {
	for {
		state, err := c.state()
		if err != nil || !state.Busy {
			return state, err
		}
		if !until.IsZero() && !time.Now().Before(until) {
			return state, nil
		}
		if _, err := actorkit.Pause(c.ctx, sooner(until, state.BusyUntil), state.Changed, nil); err != nil {
			return state, err
		}
	}
}

// outlastWork waits while the server is visibly at work, until a time or until a channel closes. It
// reports whether the server was left idle, or the time came. Only a check has the time for that.
func (c *client) outlastWork(until time.Time, a, b <-chan struct{}) (isOver bool, err error) {
	const lookGap = 250 * time.Millisecond
	for {
		state, err := c.state()
		isLate := !until.IsZero() && !time.Now().Before(until)
		if err != nil || !c.isPatient || !state.IsWorking || isLate {
			return err == nil, err
		}
		isSilent, err := actorkit.Pause(c.ctx, time.Now().Add(lookGap), a, b)
		if !isSilent {
			return false, err
		}
	}
}

// sooner takes the zero time to be [never].
func sooner(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// awaitLoaded waits for the work without which diagnostics cannot be trusted.
func (c *client) awaitLoaded() (State, error) {
	if c.Config.Ready != config.ReadyIndexing {
		return c.awaitIdle(never)
	}
	// Its work bears only on answers across files.
	state, err := c.state()
	state.BusyCount = 0
	return state, err
}

// A request is one that has been sent.
type request struct {
	method string
	params lsp.Params
	reply  actorkit.Reply[*framing.Message]
}

func (c *client) send(method string, params lsp.Params) request {
	return request{method: method, params: params, reply: c.server.Send(method, params)}
}

// peek waits for the reply to a request and returns the error in it, if any. The reply
// is left to be awaited.
func (c *client) peek(r request) (*framing.ResponseError, error) {
	reply, err := r.reply.Wait(c.ctx)
	if err != nil {
		return nil, err
	}
	r.reply <- reply
	return reply.Error, nil
}

// finalReply waits for the reply to a request, and asks again where the protocol says to.
// An error with one of the final texts in it is never a reason to.
func (c *client) finalReply(r request, final []string) (*framing.Message, error) {
	for reasks := 0; ; reasks++ {
		reply, err := r.reply.Wait(c.ctx)
		if err != nil {
			return nil, err
		}
		if !asksAgain(reply.Error) || saysAny(reply.Error, final) || reasks >= *c.Config.Limits.MaxReasks {
			return reply, nil
		}
		// A server that is loading would only say the same again, and may not have said
		// yet that it is. So each pause is longer.
		pause := min(reaskPause*time.Duration(reasks*reasks), maxReaskPause)
		if err := actorkit.SleepUntil(c.ctx, time.Now().Add(pause)); err != nil {
			return nil, err
		}
		if _, err := c.awaitIdle(c.after(patience)); err != nil {
			return nil, err
		}
		if isLastTry := reasks+1 == *c.Config.Limits.MaxReasks; isLastTry {
			if _, err := c.outlastWork(never, nil, nil); err != nil {
				return nil, err
			}
		}
		r = c.send(r.method, r.params)
	}
}

// await decodes the answer to a request.
func await[T any](c *client, r request, decode func(json.RawMessage) (T, error)) (T, error) {
	reply, err := c.finalReply(r, nil)
	if err != nil {
		var none T
		return none, err
	}
	return job.Decode(c.Config.Name, r.method, reply, decode)
}

// awaitNavigation is [await] for a request that may find nothing. Some servers say so
// with an error. That is an empty answer, and the server's words are returned.
func awaitNavigation[T any](c *client, r request, decode func(json.RawMessage) (T, error)) (value T, words string, err error) {
	reply, err := c.finalReply(r, c.Config.EmptyErrors)
	if err != nil {
		return value, "", err
	}
	if saysAny(reply.Error, c.Config.EmptyErrors) {
		return value, job.Quote(reply.Error.Message), nil
	}
	value, err = job.Decode(c.Config.Name, r.method, reply, decode)
	return value, "", err
}

// ignore is the decoder of an answer that matters only by coming.
func ignore(json.RawMessage) (struct{}, error) { return struct{}{}, nil }

// asksAgain is true of a cancellation too, which is the server's own: the engine sends none.
func asksAgain(e *framing.ResponseError) bool {
	if e == nil {
		return false
	}
	switch e.Code {
	case lsp.ContentModified, lsp.RequestCancelled:
		return true
	case lsp.ServerCancelled:
		return lsp.Retrigger(e.Data)
	}
	return false
}

// saysAny reports whether there is an error, with one of some texts in its message.
func saysAny(e *framing.ResponseError, texts []string) bool {
	return e != nil && slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(e.Message, text) })
}

// about are the parameters of a request about a file.
func about(f *workspace.File) lsp.DocumentParams {
	return lsp.DocumentParams{TextDocument: lsp.Document{URI: lsp.URI(f.Abs)}}
}

// at are the parameters of a request about a position in a file.
func at(f *workspace.File, place lsp.Position) lsp.DocumentParams {
	params := about(f)
	params.Position = &place
	return params
}

// hover sends the cheapest request that has a server look at a file.
func (c *client) hover(f *workspace.File) request {
	return c.send("textDocument/hover", at(f, lsp.Position{}))
}
