package fake

import (
	"context"
	"sync"

	"github.com/lspfleet/lspfleet/sandbox"
)

// This file lets a test see how many servers really ran at once.

// A Census is a backend that counts process trees for itself, from before a
// start until the tree is gone, so that a test need not take the engine's word.
type Census struct {
	sandbox.Backend
	mu         sync.Mutex
	live, peak int
}

// Peak is the most trees that have existed at once.
func (c *Census) Peak() int { return c.add(0) }

// Start starts a process in the wrapped backend.
func (c *Census) Start(ctx context.Context, spec sandbox.Spec) (sandbox.Process, error) {
	c.add(1)
	p, err := c.Backend.Start(ctx, spec)
	if err != nil {
		c.add(-1)
		return nil, err
	}
	return counted{p, c}, nil
}

func (c *Census) add(n int) (peak int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.live += n
	c.peak = max(c.peak, c.live)
	return c.peak
}

type counted struct {
	sandbox.Process
	census *Census
}

func (p counted) Wait() error {
	defer p.census.add(-1)
	return p.Process.Wait()
}
