package cluster

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/wire"
)

// This file is one stay of a session on one worker, from its open to its close.

// A placement is a session on a worker.
type placement struct {
	opened
	peer *peer
	// parent is nil for a top-level session.
	parent *placement
	ended  atomic.Bool
}

// open opens a session on the peer's worker.
func (p *peer) open(o opening, parent *placement) (*placement, error) {
	r := ownRequest(opOpen, "")
	r.Open = o
	if parent != nil {
		r.Session = parent.ID
	}
	answer, err := p.call(context.Background(), r)
	if errors.Is(err, errUnsent) {
		err = p.lost()
	}
	p.client.update(p.id, answer.Status)
	if err := cmp.Or(err, answer.Error.Err()); err != nil {
		return nil, err
	}
	p.change(func() { p.maxRequestBytes = answer.Opened.MaxRequestBytes })
	return &placement{opened: answer.Opened, peer: p, parent: parent}, nil
}

func (p *placement) call(ctx context.Context, message wire.Message) (reply, error) {
	return p.peer.call(ctx, request{Message: message, Session: p.ID})
}

func (p *placement) alive() bool {
	if p.ended.Load() {
		return false
	}
	if p.parent != nil {
		return p.parent.alive()
	}
	return p.peer.isUsable()
}

// end closes the session on its worker. One that is lost does that by itself.
func (p *placement) end() error {
	wasAlive := p.alive()
	hadEnded := p.ended.Swap(true)
	if hadEnded {
		return nil
	}
	if p.parent == nil {
		defer p.peer.release()
	}
	if !wasAlive {
		return nil
	}
	answer, _ := p.peer.call(context.Background(), ownRequest(opClose, p.ID))
	p.peer.client.update(p.peer.id, answer.Status)
	return answer.Error.Err()
}
