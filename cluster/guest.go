package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"sync"

	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/wire"
)

// This file is a worker's side of the calls from one client. Each runs on a goroutine of
// its own, under a context that ends as its caller's does.

type guestKey struct {
	client subject.Client
	link   uint64
}

// A guest is a worker's link to one client, and the sessions that were opened over
// it. No other link reaches them, and they end with it.
type guest struct {
	*link.Link
	worker  *Worker
	running actorkit.Group

	mu       sync.Mutex
	sessions map[string]*hosted
	calls    map[uint64]context.CancelCauseFunc
}

func (g *guest) receive(f link.Frame) {
	f, isForUs := g.Receive(f)
	if !isForUs {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if end := g.calls[f.Call]; end != nil {
		endCall(end, f.Kind)
		return
	}
	if f.Kind == link.Message {
		g.begin(f)
	}
}

// begin starts the call in a frame. The guest's lock is held.
func (g *guest) begin(f link.Frame) {
	ctx, end := context.WithCancelCause(g.Context())
	g.calls[f.Call] = end
	g.running.Go(func() {
		answer := g.answer(ctx, end, f.Body)
		end(nil)
		encoded, _ := json.Marshal(answer) // its fields always encode
		g.Send(f.Call, encoded)
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.calls, f.Call)
	})
}

// endCall ends a call's context as its caller's has ended, if it has.
func endCall(end context.CancelCauseFunc, how link.Kind) {
	switch how {
	case link.Cancel:
		end(context.Canceled)
	case link.Expire:
		end(context.DeadlineExceeded)
	default:
	}
}

// A relayed context takes the client's word that its deadline has passed.
type relayed struct{ context.Context }

func (r relayed) Err() error {
	if errors.Is(context.Cause(r.Context), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return r.Context.Err()
}

// leave discards all that the guest had, once its link has ended.
func (g *guest) leave() {
	g.running.Close()
	_ = g.closeAll() // the engine's own close reports what is left
}

func (g *guest) answer(ctx context.Context, end context.CancelCauseFunc, body []byte) reply {
	var r request
	if err := json.Unmarshal(body, &r); err != nil {
		return failed(wire.Unreadable(err))
	}
	endCall(end, r.Ended)
	if r.Timeout != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, *r.Timeout)
		defer cancel()
	}
	switch r.Op {
	case opOpen:
		session, err := g.open(r.Session, r.Open)
		return reply{Opened: session, Error: wire.FailureOf(err), Status: new(g.worker.Status())}
	case opClose:
		err := g.close(r.Session)
		return reply{Error: wire.FailureOf(err), Status: new(g.worker.Status())}
	case opCloseAll:
		return reply{Error: wire.FailureOf(g.closeAll())}
	}
	return g.perform(relayed{ctx}, r)
}

// perform carries out one of a session's requests.
func (g *guest) perform(ctx context.Context, r request) reply {
	s := g.find(r.Session)
	if s == nil {
		return failed(fail.Closed())
	}
	asked, err := r.Decode()
	if err != nil {
		return failed(err)
	}
	result, err := wire.Do(ctx, s.Session, asked)
	answer := reply{Reply: result, Error: wire.FailureOf(err)}
	if !asked.Traits().KeepsRecord {
		answer.Saved = s.save(g.Context())
	}
	return answer
}
