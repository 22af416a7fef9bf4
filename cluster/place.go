package cluster

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file chooses a worker for a new session, from the offers that workers make.

const (
	// offerLife is how long one search's offers serve, so that a placement costs the
	// same however many workers there are.
	offerLife = 2 * time.Second
	// gatherWait is how long offers are gathered after the first.
	gatherWait = 25 * time.Millisecond
	// warmWait bounds the wait for a warm worker, which is only a preference.
	warmWait = 250 * time.Millisecond
)

// A candidate is a worker that sessions may be placed on. The client's lock guards it.
type candidate struct {
	offer
	expires time.Time
	// opening counts the opens on their way, which its status does not have yet.
	opening int
}

func (c *candidate) load() float64 {
	return float64(c.Sessions+c.opening+c.Queued) / float64(c.MaxServers)
}

func (o offer) serves(root string) bool {
	return !o.Draining && slices.ContainsFunc(o.Roots, func(dir string) bool { return within(root, dir) })
}

// hasRoom reports whether one more session in the root could have a server without a wait.
func (o offer) hasRoom() bool {
	hasFreeSlot := o.Queued == 0 && o.Live-o.Idle < o.MaxServers
	return !o.Incompatible && !o.Draining && hasFreeSlot && o.Here < o.MaxServers
}

// within compares two clean paths that have forward slashes.
func within(name, dir string) bool {
	rest, ok := strings.CutPrefix(name, strings.TrimSuffix(dir, "/"))
	return ok && (rest == "" || rest[0] == '/')
}

// update takes a worker's latest status. With none, the worker is lost.
func (c *Client) update(id string, status *WorkerStatus) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if known := c.candidates[id]; known != nil && status != nil {
		known.WorkerStatus = *status
	} else {
		delete(c.candidates, id)
	}
}

// A placing is the choice of a worker for one session.
type placing struct {
	client *Client
	open   opening
	root   string
	// since is when the offers that it takes must have been valid.
	since time.Time
	tried map[string]bool
	// refusal is the first reason that a worker gave for not taking the session. loss is for
	// the first that turned out to be gone.
	refusal, loss error
}

// place opens a top-level session: on the named worker, or else on one that is warm
// for its root and has room, or else on the least loaded.
func (c *Client) place(worker string, open opening) (*placement, error) {
	p := &placing{client: c, open: open, root: string(open.Root), since: time.Now(), tried: map[string]bool{}}
	if worker != "" {
		return p.onNamed(worker)
	}
	return p.onAny()
}

func (p *placing) onNamed(worker string) (*placement, error) {
	at, err := p.among(query{
		groups: []subject.Group{subject.Named(worker)},
		first:  p.client.patience(),
		others: gatherWait,
		enough: func(o offer) bool { return o.serves(p.root) },
	})
	if at != nil {
		return at, nil
	}
	var nobody error = fail.New(messages.CodeUnavailable, "no worker is named %.80q; lspfleet status --join lists them", worker)
	return nil, cmp.Or(err, p.refusal, p.loss, nobody)
}

func (p *placing) onAny() (*placement, error) {
	warm := query{groups: []subject.Group{subject.WarmFor(p.root)}, first: warmWait, others: gatherWait, enough: offer.hasRoom}
	at, err := p.among(warm)
	if at != nil || err != nil {
		return at, err
	}
	if at := p.leastLoaded(); at != nil {
		return at, nil
	}
	// The offers at hand were of no use, so it is time to ask for new ones. That their
	// workers have left since is no reason to give.
	p.loss = nil
	err = p.refresh()
	if at := p.leastLoaded(); at != nil {
		return at, nil
	}
	var nobody error = fail.New(messages.CodeUnavailable,
		"no worker serves %q; start one whose --serve-root is that folder, or one above it", p.root)
	return nil, cmp.Or(err, p.refusal, p.loss, nobody)
}

// among tries the offers that are enough for a query.
func (p *placing) among(q query) (*placement, error) {
	offers, err := p.client.search(context.Background(), q)
	for _, o := range offers {
		if !q.enough(o) {
			p.passOver(o)
			continue
		}
		if at := p.try(o); at != nil {
			return at, nil
		}
	}
	return nil, err
}

// passOver notes why a worker cannot take the session, if it cannot.
func (p *placing) passOver(o offer) {
	if p.refusal != nil || o.serves(p.root) {
		return
	}
	switch {
	case o.Incompatible:
		p.refusal = fail.New(messages.CodeUnsupported,
			"the worker %.80q speaks protocol %d, and this client %d; run one version of lspfleet on both", o.Name, o.Protocol, link.Protocol)
	case o.Draining:
		p.refusal = errDraining(o.Name)
	default:
		p.refusal = errOutside(p.root, o.WorkerStatus)
	}
}

func (p *placing) try(o offer) *placement {
	p.tried[o.ID] = true
	peer := p.client.reserve(o)
	if peer == nil {
		p.refusal = fail.Closed()
		return nil
	}
	at, err := peer.open(p.open, nil)
	if err == nil {
		return at
	}
	if peer.Context().Err() != nil {
		p.loss = cmp.Or(p.loss, err)
	} else {
		p.refusal = cmp.Or(p.refusal, err)
	}
	peer.release()
	return nil
}

// refresh asks for offers from the workers that serve the root or a folder above it.
func (p *placing) refresh() error {
	c := p.client
	groups := []subject.Group{subject.Serving(p.root)}
	for dir := p.root; dir != path.Dir(dir); dir = path.Dir(dir) {
		groups = append(groups, subject.Serving(path.Dir(dir)))
	}
	now := time.Now()
	c.mu.Lock()
	maps.DeleteFunc(c.candidates, func(_ string, known *candidate) bool { return now.After(known.expires) })
	c.mu.Unlock()
	offers, err := c.search(context.Background(), query{
		groups: groups,
		first:  c.patience(),
		others: gatherWait,
		each:   func(o offer) { c.admit(o, now.Add(offerLife)) },
	})
	for _, o := range offers {
		p.passOver(o)
	}
	return err
}

// admit takes an offer. Those of one search expire together, or the last to come would
// get every session for a while.
func (c *Client) admit(o offer, expires time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	known := cmp.Or(c.candidates[o.ID], new(candidate))
	known.offer = o
	known.expires = expires
	c.candidates[o.ID] = known
}

// leastLoaded tries the candidates in the order of their loads.
func (p *placing) leastLoaded() *placement {
	for {
		best, o := p.choose()
		if best == nil {
			return nil
		}
		at := p.try(o)
		p.client.mu.Lock()
		best.opening--
		p.client.mu.Unlock()
		if at != nil {
			return at
		}
	}
}

// choose counts an open on the least loaded candidate that has not been tried, if there is one.
func (p *placing) choose() (best *candidate, _ offer) {
	p.client.mu.Lock()
	defer p.client.mu.Unlock()
	// The map's own order breaks ties, so that clients do not all choose alike.
	for id, c := range p.client.candidates {
		isLighter := best == nil || c.load() < best.load()
		if isLighter && p.since.Before(c.expires) && !p.tried[id] && c.serves(p.root) {
			best = c
		}
	}
	if best == nil {
		return nil, offer{}
	}
	best.opening++
	return best, best.offer
}
