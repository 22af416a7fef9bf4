// Package service does the command's work on an engine: in the daemon for all
// of a user's agents, or else in the process that asked.
package service

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// A Service keeps one engine in step with its source's file, and sessions by
// name. It is safe for concurrent use.
type Service struct {
	source settings.Source
	expiry time.Duration
	ended  chan struct{}
	// unset has an empty entry for each variable of this process that no session is to inherit.
	unset []string

	// background is the work that no request waits for. It ends with its session.
	background sync.WaitGroup

	known atomic.Pointer[knownRecipe]

	mu sync.Mutex
	// engine, made from recipe, is nil until a request needs it.
	engine   Engine
	recipe   recipe
	families map[string]*family
}

// New makes a service whose sessions end when they have been unused for expiry,
// or never if that is 0.
func New(source settings.Source, expiry time.Duration) *Service {
	return &Service{source: source, expiry: expiry, ended: make(chan struct{}, 1), families: map[string]*family{}}
}

// Do carries out a request.
func (s *Service) Do(ctx context.Context, r Request) (Reply, error) {
	if r.IsAgent {
		ctx = untilHangUp(ctx)
	}
	switch r.Op {
	case End:
		err := s.end(r.Session, r.Agent)
		return Reply{HasRecord: HasRecord(s.source, r.Session)}, err
	case Hold:
		f := s.acquire(r.Session)
		defer s.release(f)
		<-ctx.Done()
		return Reply{}, s.end(r.Session, "")
	case Status:
		return Reply{Stats: s.stats()}, nil
	case Ask, Call, BeforeTurn, BeforeCall, BeforeWrite, AfterWrite, BeforeCommand, AfterCommand, Review:
	default:
		return Reply{}, Errorf(messages.CodeUnsupported, "the daemon has no operation %.40q; run lspfleet stop, and try again", r.Op)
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
	defer s.background.Wait()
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
func (s *Service) current() (Engine, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, err := s.readRecipe()
	if err != nil {
		return nil, err
	}
	if s.engine != nil && reflect.DeepEqual(now, s.recipe) {
		return s.engine, nil
	}
	engine, err := now.open()
	if err != nil {
		return nil, err
	}
	if s.engine != nil {
		err = s.engine.Close()
	}
	s.engine = engine
	s.recipe = now
	for _, f := range s.families {
		f.forgetMembers()
	}
	return engine, err
}

func (s *Service) replaced(engine Engine) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.engine != engine
}

// stats describes the engine that runs, even while the configuration is invalid.
func (s *Service) stats() messages.Stats {
	_, _ = s.current()
	s.mu.Lock()
	engine, local := s.engine.(*lspfleet.Engine)
	s.mu.Unlock()
	if !local {
		return messages.Stats{}
	}
	return engine.Stats()
}

func (s *Service) run(ctx context.Context, engine Engine, r Request) (reply Reply, err error) {
	if r.Op == Call {
		reply.Result, err = s.call(ctx, engine, r)
		return reply, err
	}
	f := s.acquire(r.Session)
	defer s.release(f)
	s.adoptEnvironment(f, r.Environment)
	switch r.Op {
	case Review:
		reply, err = s.review(ctx, f, engine, r)
	case BeforeTurn:
		reply.Report, err = s.beginTurn(ctx, f, engine, r)
	case BeforeCommand, AfterCommand:
		reply.Report, err = s.command(ctx, f, engine, r)
	default:
		reply, err = s.inWorkspace(ctx, f, engine, r)
	}
	if r.IsAgent {
		s.saveBeside(f)
		s.addTrouble(f, r.Op, &reply.Report)
		reply.HasRecord = HasRecord(s.source, r.Session)
	}
	return reply, err
}

// inWorkspace carries out a request that is for one session.
func (s *Service) inWorkspace(ctx context.Context, f *family, engine Engine, r Request) (reply Reply, err error) {
	m, err := s.member(f, engine, r, r.Workspace)
	if err != nil {
		return reply, err
	}
	switch r.Op {
	case Ask:
		reply.Reply, err = s.ask(ctx, m, r.Message)
	case BeforeWrite:
		err = m.BeforeWrite(ctx, r.Paths...)
		m.preloadIfHeld(r.Paths)
	case AfterWrite:
		m.setHeldTimer(nil)
		reply.Reply, err = wire.Do(ctx, m.Session, wire.AfterWrite{Writes: s.written(r), Quiet: r.Quiet})
	case BeforeCall:
		// Finding the member has noted the announcement.
	}
	return reply, err
}

// ask carries out any of a session's requests.
func (s *Service) ask(ctx context.Context, m *member, message wire.Message) (wire.Reply, error) {
	request, err := message.Decode()
	if err != nil {
		return wire.Reply{}, err
	}
	// With nothing enabled, the report would be empty, and pass for a clean one.
	if _, isCheck := request.(wire.CheckSince); isCheck && s.isOff() {
		return wire.Reply{}, s.noServer()
	}
	return wire.Do(ctx, m.Session, request)
}

// command tells each checkout that a command may write in of its start or its end.
func (s *Service) command(ctx context.Context, f *family, engine Engine, r Request) (messages.Report, error) {
	all, err := s.commandIn(ctx, f, engine, r, r.Workspace)
	if err != nil {
		return messages.Report{}, err
	}
	for _, root := range r.Worktrees {
		report, err := s.commandIn(ctx, f, engine, r, root)
		if err != nil {
			all = join(all, unchecked(root, err))
		} else {
			all = join(all, rebased(report, root))
		}
	}
	return all, nil
}

func (s *Service) commandIn(ctx context.Context, f *family, engine Engine, r Request, root string) (messages.Report, error) {
	m, err := s.member(f, engine, r, root)
	switch {
	case err != nil:
		return messages.Report{}, err
	case r.Op == BeforeCommand:
		defer s.preloadNewWorktree(ctx, f, m, r)
		return messages.Report{}, m.BeforeCommand(ctx)
	case r.OnlyWaited && r.Quiet:
		return messages.Report{Status: messages.Skipped}, nil
	case r.OnlyWaited:
		return awaitChecks(ctx, m, r.CheckWait)
	}
	reply, err := wire.Do(ctx, m.Session, wire.AfterCommand{Quiet: r.Quiet})
	return reply.Report, err
}

// awaitChecks reports on a member's pending checks, such as that of the changes which a subagent has left it.
func awaitChecks(ctx context.Context, m *member, wait time.Duration) (messages.Report, error) {
	limited, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	report, err := m.Flush(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return outOfTime(report), nil
	}
	return report, err
}
