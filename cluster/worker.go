package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/attribute"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
	"github.com/lspfleet/lspfleet/internal/blame/record"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file starts and stops a worker, and gives each client that reaches it a guest.

// WorkerConfig says what a worker serves, and with which servers.
type WorkerConfig struct {
	// Name is the machine's by default. Metrics have it as the attribute "worker".
	Name string
	// Roots are the folders in and below which clients may open sessions.
	Roots []string
	// MaxSessions bounds the sessions of all clients: by default, to 100,000.
	MaxSessions int
	Engine      lspfleet.Config
	// OnHub, if set, hears why the worker has lost its hub, and hears nil when it is back. The
	// worker tries again by itself, unless the error's code is closed. It must not block.
	OnHub func(error)
}

// minRequestBytes is the room in a request beside a file's text.
const minRequestBytes = 16 << 20

// A Worker is an engine that serves a cluster's clients. It listens on nothing.
type Worker struct {
	id, name string
	// roots are clean, with forward slashes. Each is there as given, and free of links.
	roots       []string
	maxSessions int
	limits      lspfleet.Limits
	engine      *lspfleet.Engine
	conn        *nats.Conn
	searches    chan *nats.Msg
	stop        chan struct{}
	close       func() error
	routines    actorkit.Group

	mu       sync.Mutex
	guests   map[guestKey]*guest
	warm     map[subject.Group]*warmRoot
	sessions int
	// drained is nil until a drain begins, and is closed when the last guest has gone.
	drained chan struct{}
}

// StartWorker makes an engine and joins a cluster with it. If the hub goes away
// later, the worker connects again by itself.
func StartWorker(join Join, cfg WorkerConfig, opts ...lspfleet.Option) (_ *Worker, err error) {
	host, _ := os.Hostname()
	w := &Worker{
		id:          rand.Text(),
		name:        cmp.Or(cfg.Name, host, "worker"),
		maxSessions: cmp.Or(cfg.MaxSessions, 100_000),
		searches:    make(chan *nats.Msg, 1024),
		stop:        make(chan struct{}),
		guests:      map[guestKey]*guest{},
		warm:        map[subject.Group]*warmRoot{},
	}
	if w.maxSessions < 0 {
		return nil, fail.New(messages.CodeInvalidArgument, "the worker's bound on sessions is %d; give 1 or more", w.maxSessions)
	}
	w.roots, err = servedRoots(cfg.Roots)
	if err != nil {
		return nil, err
	}
	named := lspfleet.WithMetricAttributes(attribute.String("worker", w.name))
	w.engine, err = lspfleet.New(cfg.Engine, append(slices.Clip(opts), named)...)
	if err != nil {
		return nil, err
	}
	w.limits, _ = config.FillLimits(cfg.Engine.Limits) // the engine has checked them
	w.conn, err = join.dial(&trouble{role: "worker", tell: cfg.OnHub}, join.Worker, w.name)
	if err != nil {
		return nil, errors.Join(err, w.engine.Close())
	}
	w.close = sync.OnceValue(w.closeAll)
	w.routines.Go(w.makeOffers)
	if err := subscribed(w.conn, "worker", w.subscribe()); err != nil {
		return nil, errors.Join(err, w.Close())
	}
	return w, nil
}

func servedRoots(given []string) (roots []string, err error) {
	if len(given) == 0 {
		return nil, fail.New(messages.CodeInvalidArgument, "the worker has no folder to serve; give one with --serve-root")
	}
	for _, dir := range given {
		abs, _ := filepath.Abs(dir) // what follows fails too
		resolved, err := filepath.EvalSymlinks(abs)
		info, _ := os.Stat(resolved)
		isFolder := err == nil && info != nil && info.IsDir()
		if dir == "" || !isFolder {
			return nil, fail.New(messages.CodeInvalidArgument, "%q is not a folder; give --serve-root the one that has the workspaces", dir)
		}
		roots = append(roots, filepath.ToSlash(abs), filepath.ToSlash(resolved))
	}
	slices.Sort(roots)
	return slices.Compact(roots), nil
}

func (w *Worker) subscribe() error {
	_, err := w.conn.Subscribe(subject.AnyClient.Worker(w.id), w.receive)
	groups := []subject.Group{subject.Everyone, subject.Named(w.name)}
	for _, root := range w.roots {
		groups = append(groups, subject.Serving(root))
	}
	for _, group := range groups {
		_, failed := w.conn.ChanSubscribe(subject.AnyClient.Find(group), w.searches)
		err = cmp.Or(err, failed)
	}
	return err
}

// Name is the worker's name in the cluster.
func (w *Worker) Name() string { return w.name }

// Engine is the worker's own, for its Stats and Warm. Close the worker, not this.
func (w *Worker) Engine() *lspfleet.Engine { return w.engine }

// Drain takes no more sessions, and has the clients send their next calls elsewhere.
// It returns when the calls in progress have been answered, or ctx ends.
func (w *Worker) Drain(ctx context.Context) error {
	w.mu.Lock()
	if w.drained == nil {
		w.drained = make(chan struct{})
		if len(w.guests) == 0 {
			close(w.drained)
		}
	}
	guests := slices.Collect(maps.Values(w.guests))
	w.mu.Unlock()
	for _, g := range guests {
		g.Signal(link.Leaving, 0)
	}
	select {
	case <-w.drained:
		return nil
	case <-ctx.Done():
		return fail.Context(ctx)
	}
}

// Close leaves the cluster at once, failing the calls in progress, and closes the engine.
func (w *Worker) Close() error { return w.close() }

func (w *Worker) closeAll() error {
	w.mu.Lock()
	close(w.stop)
	for _, g := range w.guests {
		g.End(errors.New("it was stopped"))
	}
	w.mu.Unlock()
	err := w.engine.Close()
	w.routines.Close()
	w.conn.Close()
	return err
}

// receive takes every client's frames, in order.
func (w *Worker) receive(m *nats.Msg) {
	f, err := link.Decode(m.Data)
	if err != nil {
		return
	}
	// Only the subject says who sent it, and where an answer may go.
	_, client := subject.Parse(m.Subject)
	g, err := w.guestOf(guestKey{client, f.Link}, f)
	if err == nil {
		g.receive(f)
		return
	}
	if f.Kind != link.Bye {
		_ = w.conn.Publish(client.Reply(subject.Link, f.Link), link.Farewell(f.Link, err.Error())) // silence says the same
	}
}

// guestOf finds the link of a frame, or opens it, or says why there is none.
func (w *Worker) guestOf(key guestKey, f link.Frame) (*guest, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	select {
	case <-w.stop:
		return nil, errors.New("it was stopped")
	default:
	}
	g := w.guests[key]
	switch {
	case f.Protocol != link.Protocol:
		return nil, fmt.Errorf("it speaks protocol %d, not %d", link.Protocol, f.Protocol)
	case g != nil:
		return g, nil
	case w.drained != nil:
		return nil, errors.New("it is stopping")
	case len(w.guests) > w.maxSessions:
		return nil, errors.New("it has too many clients")
	case f.Kind != link.Hello:
		return nil, errors.New("it had lost touch with this client")
	}
	return w.welcome(key, f), nil
}

// welcome adds a guest, which stays until its link ends. The worker's lock is held.
func (w *Worker) welcome(key guestKey, hello link.Frame) *guest {
	to := key.client.Reply(subject.Link, key.link)
	heartbeatMillis := min(max(hello.Call, minHeartbeatMillis), maxHeartbeatMillis)
	g := &guest{worker: w, sessions: map[string]*hosted{}, calls: map[uint64]context.CancelCauseFunc{}}
	g.Link = link.New(link.Options{
		ID:              key.link,
		Publish:         func(frame []byte) error { return w.conn.Publish(to, frame) },
		Heartbeat:       time.Duration(heartbeatMillis) * time.Millisecond,
		MaxFrameBytes:   int(w.conn.MaxPayload()),
		MaxMessageBytes: w.maxRequestBytes() + maxRecordBytes,
	})
	w.guests[key] = g
	w.routines.Go(func() {
		g.Watch()
		g.leave()
		w.mu.Lock()
		defer w.mu.Unlock()
		delete(w.guests, key)
		if w.drained != nil && len(w.guests) == 0 {
			close(w.drained)
		}
	})
	return g
}

// maxRecordBytes allows for the longest record of a session, in base64.
const maxRecordBytes = record.MaxBytes/3*4 + 4

// maxRequestBytes allows for the longest document, in base64.
func (w *Worker) maxRequestBytes() int { return w.limits.MaxDocumentBytes/3*4 + minRequestBytes }

func errDraining(worker string) error {
	return fail.New(messages.CodeUnavailable, "the worker %s is stopping; call again when another serves its folders", worker)
}

func errOutside(root string, w WorkerStatus) error {
	return fail.New(messages.CodeDenied,
		"%q is outside what the worker %s serves; give a root in %q, and no link that leads out", root, w.Name, w.Roots)
}
