// Package service does the command's work on an engine: in the daemon for all
// of a user's agents, or else in the process that asked.
package service

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// A Service keeps one engine in step with a configuration file, and sessions by
// name. It is safe for concurrent use.
type Service struct {
	configPath string
	expiry     time.Duration
	ended      chan struct{}

	mu sync.Mutex
	// engine, made from config, is nil until a request needs it.
	engine   *lspfleet.Engine
	config   lspfleet.Config
	families map[string]*family
}

// New makes a service whose sessions end when they have been unused for expiry,
// or never if that is 0.
func New(configPath string, expiry time.Duration) *Service {
	return &Service{configPath: configPath, expiry: expiry, ended: make(chan struct{}, 1), families: map[string]*family{}}
}

// Do carries out a request.
func (s *Service) Do(ctx context.Context, r Request) (Reply, error) {
	switch r.Op {
	case End:
		return Reply{}, s.end(r.Session, r.Agent)
	case Hold:
		defer s.release(s.acquire(r.Session))
		<-ctx.Done()
		return Reply{}, s.end(r.Session, "")
	case Call, BeforeWrite, AfterWrite, AfterShell, Warm, Status:
	default:
		return Reply{}, Errorf(messages.CodeUnsupported, "the daemon has no operation %.40q; stop it, so that a newer one can start", r.Op)
	}
	for {
		engine, err := s.current()
		if err != nil {
			return Reply{}, err
		}
		reply, err := s.run(ctx, engine, r)
		// A request that a new configuration cut short is due an answer from that.
		if err == nil || ctx.Err() != nil || !s.replaced(engine) {
			return reply, err
		}
	}
}

// Close ends the engine. No request may be in progress, or follow.
func (s *Service) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name := range s.families {
		s.forget(name)
	}
	if s.engine == nil {
		return nil
	}
	return s.engine.Close()
}

// current returns an engine that has the file's present settings. An earlier one
// is closed first, so that there is one budget, and no server outlives its entry.
func (s *Service) current() (*lspfleet.Engine, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	cfg, err := settings.Load(s.configPath)
	if err != nil {
		return nil, err
	}
	if s.engine != nil && reflect.DeepEqual(cfg, s.config) {
		return s.engine, nil
	}
	engine, err := lspfleet.New(cfg)
	if err != nil {
		return nil, err
	}
	if s.engine != nil {
		err = s.engine.Close()
	}
	s.engine, s.config = engine, cfg
	for _, f := range s.families {
		f.top, f.children = nil, nil
	}
	return engine, err
}

func (s *Service) replaced(engine *lspfleet.Engine) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.engine != engine
}

func (s *Service) run(ctx context.Context, engine *lspfleet.Engine, r Request) (reply Reply, err error) {
	switch r.Op {
	case Status:
		return Reply{Stats: engine.Stats()}, nil
	case Warm:
		return reply, engine.Warm(ctx, r.Workspace)
	}
	f := s.acquire(r.Session)
	defer s.release(f)
	session, err := s.session(f, engine, r)
	if err != nil {
		return reply, err
	}
	switch r.Op {
	case BeforeWrite:
		err = session.BeforeWrite(ctx, r.Path)
	case AfterWrite:
		reply.Report, err = session.AfterWrite(ctx, r.Path)
	case AfterShell:
		reply.Report, err = afterShell(ctx, session)
	default:
		reply.Result, err = s.call(ctx, session, r)
	}
	return reply, err
}

func (s *Service) call(ctx context.Context, session *lspfleet.Session, r Request) (messages.Result, error) {
	tool := session.Tool()
	if tool == nil {
		return messages.Result{}, settings.NoServer(s.configPath)
	}
	if r.Rescan {
		// A rescan that fails discards the servers, so the answer is still fresh.
		_ = session.Rescan(ctx)
	}
	return tool.Call(ctx, r.Arguments)
}

// lateWait bounds how long a shell command's result is held up for a check that
// an earlier write left pending.
const lateWait = 250 * time.Millisecond

func afterShell(ctx context.Context, session *lspfleet.Session) (messages.Report, error) {
	if err := session.Rescan(ctx); err != nil {
		return messages.Report{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, lateWait)
	defer cancel()
	report, err := session.Flush(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	return report, err
}
