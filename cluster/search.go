package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/fail"
)

// This file is how a client finds workers. There is no list of a cluster's members. A worker
// subscribes to the groups that it is in, and a client asks a group when it needs to know.

// A WorkerStatus is a worker and its load. It says nothing of any one session.
type WorkerStatus struct {
	Name string `json:"name"`
	// Protocol is the version that it speaks. Incompatible says that this client's is
	// another, and then the other fields are not set.
	Protocol     int  `json:"protocol"`
	Incompatible bool `json:"incompatible,omitempty"`
	// Roots are the folders that it serves.
	Roots    []string `json:"roots"`
	Draining bool     `json:"draining,omitempty"`
	// The rest are as in its engine's Stats.
	Sessions    int   `json:"sessions"`
	Live        int   `json:"live"`
	Idle        int   `json:"idle"`
	Queued      int   `json:"queued"`
	MaxServers  int   `json:"max_servers"`
	MemoryBytes int64 `json:"memory_bytes"`
	Unconfined  bool  `json:"unconfined,omitempty"`
}

// Workers lists, by name, those that answer within 300 ms of the first.
func (c *Client) Workers(ctx context.Context) (workers []WorkerStatus, err error) {
	offers, err := c.search(ctx, query{groups: []subject.Group{subject.Everyone}, first: c.patience(), others: 300 * time.Millisecond})
	for _, o := range offers {
		workers = append(workers, o.WorkerStatus)
	}
	slices.SortFunc(workers, func(a, b WorkerStatus) int { return cmp.Compare(a.Name, b.Name) })
	return workers, err
}

// patience is how long a worker that lives can be silent.
func (c *Client) patience() time.Duration { return link.MissedBeats * c.heartbeat }

// A query says whom a search asks, and how long it listens.
type query struct {
	groups []subject.Group
	// first bounds the wait for an offer, and others the wait for more after it.
	first, others time.Duration
	// enough, if set, tells an offer that ends the search.
	enough func(offer) bool
	// each, if set, is given every offer, even one that comes after the search, for as
	// long as offers live.
	each func(offer)
}

// A search gathers offers.
type search struct {
	each func(offer)
	// until is when it is to be forgotten, once it is over. The client's lock guards it.
	until  time.Time
	news   chan struct{}
	mu     sync.Mutex
	offers []offer
	// empty counts the groups of which NATS has said that nobody is in them.
	empty int
}

// readOffer reads only the name of a worker with another protocol, since the rest may have
// any form.
func readOffer(data []byte) (offer, error) {
	var lasting struct {
		Name     string `json:"name"`
		Protocol int    `json:"protocol"`
	}
	if err := json.Unmarshal(data, &lasting); err != nil {
		return offer{}, err
	}
	if lasting.Protocol != link.Protocol {
		return offer{WorkerStatus: WorkerStatus{Name: lasting.Name, Protocol: lasting.Protocol, Incompatible: true}}, nil
	}
	var o offer
	err := json.Unmarshal(data, &o)
	return o, err
}

func (s *search) receive(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(data) == 0 {
		s.empty++
	} else if o, err := readOffer(data); err == nil {
		s.offers = append(s.offers, o)
		if s.each != nil && !o.Incompatible {
			s.each(o)
		}
	}
	select {
	case s.news <- struct{}{}:
	default:
	}
}

func (s *search) state() (offers []offer, empty int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clip(s.offers), s.empty
}

func (c *Client) search(ctx context.Context, q query) ([]offer, error) {
	n := c.numbers.Add(1)
	s := &search{each: q.each, news: make(chan struct{}, 1)}
	c.mu.Lock()
	c.searches[n] = s
	c.mu.Unlock()
	defer c.endSearch(n, s)

	back := c.name.Reply(subject.Search, n)
	for _, group := range q.groups {
		if err := c.conn.PublishRequest(c.name.Find(group), back, strconv.AppendUint(nil, n, 10)); err != nil {
			return nil, c.errUnpublished()
		}
	}
	return c.gather(ctx, s, q)
}

// endSearch forgets a search, or else keeps it for the offers that come late.
func (c *Client) endSearch(n uint64, s *search) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.each == nil {
		delete(c.searches, n)
		return
	}
	now := time.Now()
	s.until = now.Add(offerLife)
	maps.DeleteFunc(c.searches, func(_ uint64, other *search) bool { return !other.until.IsZero() && now.After(other.until) })
}

// gather waits for offers for as long as the query says.
func (c *Client) gather(ctx context.Context, s *search, q query) ([]offer, error) {
	timer := time.NewTimer(q.first)
	defer timer.Stop()
	answered := false
	for {
		select {
		case <-ctx.Done():
			return nil, fail.Context(ctx)
		case <-c.ctx.Done():
			return nil, fail.Closed()
		case <-timer.C:
			offers, _ := s.state()
			return offers, nil
		case <-s.news:
		}
		offers, empty := s.state()
		hasEnough := q.enough != nil && slices.ContainsFunc(offers, q.enough)
		if hasEnough || empty == len(q.groups) {
			return offers, nil
		}
		if !answered && len(offers) > 0 {
			answered = true
			timer.Reset(q.others)
		}
	}
}
