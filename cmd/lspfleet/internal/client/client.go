// Package client sends requests to the daemon when one runs that suits this program, and otherwise
// carries them out in this process.
package client

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/internal/wire"
)

// A Client works in one session. It chooses anew for each request, so it outlives
// a daemon, and joins one that starts later. It is safe for concurrent use.
type Client struct {
	address            daemon.Address
	session, workspace string
	environment        []string
	local              *service.Service
	// busy is held for reading by each request that runs in this process.
	busy sync.RWMutex

	// life is nil for a session that stays in the daemon after the client.
	life    context.Context
	end     context.CancelFunc
	holding atomic.Bool
	holder  sync.WaitGroup
}

// Shared returns a client of the session that all commands in a workspace share if they
// have the same environment, so that the daemon keeps its servers warm between them.
func Shared(source settings.Source, workspace string) (*Client, error) {
	address, err := daemon.AddressOf(source.Path)
	c := &Client{address: address, workspace: workspace, environment: service.Environment(), local: service.New(source, 0)}
	c.session = fmt.Sprintf("command %s %x", workspace, sha256.Sum256([]byte(strings.Join(c.environment, "\x00"))))
	return c, err
}

// Private returns a client whose session is its own, and ends with it even if
// this process is killed.
func Private(source settings.Source, workspace string) (*Client, error) {
	c, err := Shared(source, workspace)
	c.session = "private " + rand.Text()
	c.life, c.end = context.WithCancel(context.Background())
	return c, err
}

// Do carries out a request in the client's session.
func (c *Client) Do(ctx context.Context, r service.Request) (service.Reply, error) {
	r.Session = c.session
	r.Workspace = c.workspace
	r.Environment = c.environment
	reply, err := c.remote(ctx, r)
	if !errors.Is(err, daemon.ErrAbsent) {
		return reply, err
	}
	c.busy.RLock()
	defer c.busy.RUnlock()
	return c.local.Do(ctx, r)
}

// Ask carries out one of a session's requests, as it is.
func (c *Client) Ask(ctx context.Context, request wire.Request) (wire.Reply, error) {
	reply, err := c.Do(ctx, service.Request{Op: service.Ask, Message: wire.Encode(request)})
	return reply.Reply, err
}

func (c *Client) remote(ctx context.Context, r service.Request) (service.Reply, error) {
	conn, err := c.address.Connect(ctx)
	if err != nil {
		return service.Reply{}, err
	}
	// Only a hook puts a daemon in the place of another, so only a hook stops one.
	if !conn.Suits() {
		conn.Close()
		return service.Reply{}, daemon.ErrAbsent
	}
	c.hold(ctx)
	// Servers that were started here would count against no budget.
	if isIdle := c.busy.TryLock(); isIdle {
		_, _ = c.local.Do(ctx, service.Request{Op: service.End, Session: c.session}) // Close reports what is left
		c.busy.Unlock()
	}
	return conn.Do(ctx, r)
}

// hold ties a private session in the daemon to a connection, if none has it.
func (c *Client) hold(ctx context.Context) {
	if c.life == nil {
		return
	}
	if wasHeld := c.holding.Swap(true); wasHeld {
		return
	}
	conn, err := c.address.Connect(ctx)
	if err != nil {
		c.holding.Store(false)
		return
	}
	c.holder.Go(func() {
		defer c.holding.Store(false)
		_, _ = conn.Do(c.life, service.Request{Op: service.Hold, Session: c.session}) // it ends only with one side
	})
}

// Close ends what the client started. No request may be in progress.
func (c *Client) Close() error {
	if c.life != nil {
		c.end()
		c.holder.Wait()
	}
	return c.local.Close()
}
