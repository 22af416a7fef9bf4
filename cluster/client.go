package cluster

import (
	"context"
	"crypto/rand"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
)

// This file is a client's one connection to the hub, which its searches and its links to
// workers share.

// A Client opens sessions on a cluster's workers. A host needs only one. It is safe
// for concurrent use.
type Client struct {
	conn      *nats.Conn
	trouble   *trouble
	name      subject.Client
	heartbeat time.Duration
	// ctx ends when Close begins.
	ctx      context.Context
	cancel   context.CancelFunc
	close    func() error
	routines actorkit.Group
	// numbers gives searches, links and calls theirs.
	numbers atomic.Uint64

	mu sync.Mutex
	// peers are by their link's number. usable has those that take new calls, by
	// their worker's ID.
	peers    map[uint64]*peer
	usable   map[string]*peer
	searches map[uint64]*search
	// candidates are the workers that have lately made offers, by ID.
	candidates map[string]*candidate
}

// Connect joins a cluster as a client. If the hub goes away later, the client
// connects again by itself.
func Connect(join Join) (*Client, error) {
	secret := rand.Text()
	t := &trouble{role: "client"}
	conn, err := join.dial(t, join.Client, secret)
	if err != nil {
		return nil, err
	}
	c := &Client{
		conn:       conn,
		trouble:    t,
		name:       subject.ClientOf(join.Client.User, secret),
		heartbeat:  join.heartbeat(),
		peers:      map[uint64]*peer{},
		usable:     map[string]*peer{},
		searches:   map[uint64]*search{},
		candidates: map[string]*candidate{},
	}
	_, err = conn.Subscribe(c.name.Inbox(), c.receive)
	if err := subscribed(conn, "client", err); err != nil {
		conn.Close()
		return nil, err
	}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	c.close = sync.OnceValue(c.closeAll)
	return c, nil
}

// NewSession opens a session on a worker that serves dir, which is a path on the
// worker's machine. It starts no process. [lspfleet.WithCatalog] is refused: a
// worker runs only what its own operator has configured.
func (c *Client) NewSession(dir string, opts ...lspfleet.SessionOption) (*lspfleet.Session, error) {
	return c.NewSessionOn("", dir, opts...)
}

// NewSessionOn is [Client.NewSession] on the worker with a name, and never on
// another. Use it where workers have different files at one path.
func (c *Client) NewSessionOn(worker, dir string, opts ...lspfleet.SessionOption) (*lspfleet.Session, error) {
	s := &session{client: c, worker: worker}
	return lspfleet.Drive(s.open, dir, opts...)
}

// Close ends every session, and returns when the workers that can be reached have
// discarded their servers. The others do so when they miss the heartbeat.
func (c *Client) Close() error { return c.close() }

func (c *Client) closeAll() error {
	c.mu.Lock()
	c.cancel()
	peers := slices.Collect(maps.Values(c.peers))
	c.mu.Unlock()
	errs := make([]error, len(peers))
	var closing sync.WaitGroup
	for i, p := range peers {
		closing.Go(func() {
			answer, _ := p.call(context.Background(), ownRequest(opCloseAll, ""))
			errs[i] = answer.Error.Err()
			p.End(errors.New("the client has closed"))
		})
	}
	closing.Wait()
	c.routines.Close()
	c.conn.Close()
	return errors.Join(errs...)
}

// receive takes all that comes to the client, in order.
func (c *Client) receive(m *nats.Msg) {
	kind, n := subject.ParseReply(m.Subject)
	c.mu.Lock()
	p, s := c.peers[n], c.searches[n]
	c.mu.Unlock()
	if kind == subject.Link && p != nil {
		p.receive(m.Data)
	} else if kind == subject.Search && s != nil {
		s.receive(m.Data)
	}
}

// errUnpublished is for a message that the connection did not take.
func (c *Client) errUnpublished() error {
	if c.ctx.Err() != nil {
		return fail.Closed()
	}
	return c.trouble.why()
}
