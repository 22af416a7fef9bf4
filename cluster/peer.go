package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"time"

	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is a client's side of a link: it sends calls to one worker, and matches the
// answers with them.

// A peer is a client's link to one worker, which all of its sessions there share.
// The client's lock guards its fields.
type peer struct {
	*link.Link
	client   *Client
	id, name string
	// sessions counts the top-level sessions, those being opened too.
	sessions int
	waiting  map[uint64]chan<- []byte
	// maxRequestBytes is the worker's bound, once it has said.
	maxRequestBytes int
	// greeted is closed when the first frame is out.
	greeted chan struct{}
}

// errUnsent is for a call that found its link ended, and so can go elsewhere.
var errUnsent = errors.New("the call was not sent")

// reserve returns the peer for a worker, with one more session counted. It returns
// nil if the client is closed.
func (c *Client) reserve(o offer) *peer {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ctx.Err() != nil {
		return nil
	}
	p := c.usable[o.ID]
	if p == nil || p.Context().Err() != nil {
		p = c.newPeer(o)
	}
	p.sessions++
	return p
}

func (c *Client) newPeer(o offer) *peer {
	n := c.numbers.Add(1)
	to := c.name.Worker(o.ID)
	back := c.name.Reply(subject.Link, n)
	p := &peer{
		client:          c,
		id:              o.ID,
		name:            o.Name,
		waiting:         map[uint64]chan<- []byte{},
		maxRequestBytes: minRequestBytes,
		greeted:         make(chan struct{}),
	}
	p.Link = link.New(link.Options{
		ID: n, Heartbeat: c.heartbeat, MaxFrameBytes: int(c.conn.MaxPayload()), MaxMessageBytes: math.MaxInt,
		Publish: func(frame []byte) error {
			// NATS says at once if nobody listens. For a heartbeat that is no news: the
			// worker may be a moment later in finding a restarted hub.
			if f, _ := link.Decode(frame); f.Kind == link.Ping {
				return c.conn.Publish(to, frame)
			}
			return c.conn.PublishRequest(to, back, frame)
		},
	})
	c.peers[n] = p
	c.usable[o.ID] = p
	c.routines.Go(func() {
		p.Signal(link.Hello, uint64(c.heartbeat.Milliseconds()))
		close(p.greeted)
		p.Watch()
		p.change(func() {
			delete(c.peers, n)
			p.retire()
		})
	})
	return p
}

// change runs under the client's lock, and ends a link that has no more use.
func (p *peer) change(do func()) {
	p.client.mu.Lock()
	defer p.client.mu.Unlock()
	do()
	takesCalls := p.sessions > 0 && p.client.usable[p.id] == p
	if len(p.waiting) == 0 && !takesCalls {
		p.End(errors.New("the client has no more calls"))
	}
}

func (p *peer) release() { p.change(func() { p.sessions-- }) }

// retire keeps new calls from the link. The client's lock is held.
func (p *peer) retire() {
	if p.client.usable[p.id] == p {
		delete(p.client.usable, p.id)
	}
}

func (p *peer) isUsable() bool {
	p.client.mu.Lock()
	defer p.client.mu.Unlock()
	return p.client.usable[p.id] == p && p.Context().Err() == nil
}

func (p *peer) receive(data []byte) {
	f, err := link.Decode(data)
	if err != nil {
		// This is NATS's word that nobody listens.
		p.End(errors.New("it has left the hub"))
		return
	}
	f, isForUs := p.Receive(f)
	switch {
	case isForUs && f.Kind == link.Leaving:
		p.change(p.retire)
	case isForUs && f.Kind == link.Message:
		p.change(func() {
			if answer := p.waiting[f.Call]; answer != nil {
				answer <- f.Body
				delete(p.waiting, f.Call)
			}
		})
	}
}

// maxHeadStart is how much earlier than its caller's a call's deadline is on the
// worker, so that the answer is seldom on its way when the caller gives up.
const maxHeadStart = 50 * time.Millisecond

// call sends a request once, and waits for its answer or the end of the link. The end
// of ctx only cancels it on the worker. An error is the link's, never the session's.
func (p *peer) call(ctx context.Context, r request) (reply, error) {
	if deadline, ok := ctx.Deadline(); ok {
		left := time.Until(deadline)
		r.Timeout = new(left - min(left/10, maxHeadStart))
	}
	r.Ended = ending(ctx)
	message, _ := json.Marshal(r) // its fields always encode
	n := p.client.numbers.Add(1)
	answered := make(chan []byte, 1)
	<-p.greeted
	var refusal error
	p.change(func() {
		refusal = p.refuse(message, r.Open.Record)
		if refusal == nil {
			p.waiting[n] = answered
		}
	})
	if refusal != nil {
		return reply{}, refusal
	}
	p.Send(n, message)
	return p.await(ctx, n, answered)
}

// refuse says why a message cannot be sent, if it cannot. The record in it, if any, does not
// count against the worker's bound. The client's lock is held.
func (p *peer) refuse(message, record []byte) error {
	if p.Context().Err() != nil {
		return errUnsent
	}
	recordBytes := min(len(record)/3*4, maxRecordBytes)
	if len(message) > p.maxRequestBytes+recordBytes {
		return fail.New(messages.CodeLimitExceeded,
			"the call has %d bytes, and the worker %s takes %d; send less, or raise its max_document_bytes",
			len(message), p.name, p.maxRequestBytes)
	}
	return nil
}

// await waits for the answer to call n, and passes the end of ctx on to the worker.
func (p *peer) await(ctx context.Context, n uint64, answered <-chan []byte) (reply, error) {
	callEnded := ctx.Done()
	for p.Context().Err() == nil {
		select {
		case message := <-answered:
			return p.decode(message)
		case <-p.Context().Done():
		case <-callEnded:
			callEnded = nil
			p.Signal(ending(ctx), n)
		}
	}
	// A link ends as soon as its last answer has come, if it has no more use.
	if len(answered) > 0 {
		return p.decode(<-answered)
	}
	return reply{}, p.lost()
}

// ending says how a context has ended, or is 0.
func ending(ctx context.Context) link.Kind {
	err := ctx.Err()
	switch {
	case err == nil:
		return 0
	case errors.Is(err, context.DeadlineExceeded):
		return link.Expire
	}
	return link.Cancel
}

func (p *peer) decode(message []byte) (answer reply, err error) {
	if err := json.Unmarshal(message, &answer); err != nil {
		p.End(errors.New("its answer cannot be read"))
		return reply{}, p.lost()
	}
	return answer, nil
}

func (p *peer) lost() error {
	if p.client.ctx.Err() != nil {
		return fail.Closed()
	}
	why := context.Cause(p.Context()).Error()
	return fail.New(messages.CodeUnavailable, "the worker %s was lost (%s); call again, and the session is placed anew", p.name, why)
}
