// Package actors holds the actor of one language server and its two children,
// which sync its documents and collect its diagnostics.
//
// The actors own all state and never block. Each call runs as a task: a
// goroutine that reads the disk, asks the actors in turn and waits for their
// answers, so that a protocol of many steps reads from top to bottom.
//
// Only package supervisor can use this package. Hosts use the root package.
package actors

import (
	"context"
	"os"
	"strconv"
	"sync/atomic"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// A Server is the supervisor's handle on a server actor. Its methods do not
// block.
type Server struct {
	pid    *actor.PID
	shared *shared
}

// Spawn starts a server actor as a child of the current actor. The process ends
// with ctx or on [Server.Kill], and then the supervisor is sent [job.Gone].
func Spawn(ctx context.Context, parent actor.Context, launch job.Launch) *Server {
	l := &shared{Launch: launch, root: parent.ActorSystem().Root, outbox: make(chan batch, 1), tasks: make(chan *task), exited: make(chan struct{})}
	l.startup.ready = make(chan struct{})
	l.ctx, l.kill = context.WithCancel(ctx)
	// An actor handles Started before Spawn returns, so the addresses are set.
	s := &Server{parent.Spawn(actorkit.Props(&serverActor{shared: l, pending: map[int64]actorkit.Reply[*framing.Message]{}})), l}
	if !launch.Routines.Go(l.run) {
		launch.Notify(job.Gone{})
	}
	return s
}

// Is reports whether pid is this server's actor.
func (s *Server) Is(pid *actor.PID) bool { return s.pid.Equal(pid) }

// Submit hands a call to a server that has started.
func (s *Server) Submit(call *job.Call) { s.shared.root.Send(s.pid, call) }

// Announce tells the server of changed files, before its next call.
func (s *Server) Announce(changes []job.Change) {
	s.shared.root.Send(s.shared.documents, announce{changes})
}

// Shutdown asks a server that has started to exit. [job.Finished] follows
// within the time for a graceful stop.
func (s *Server) Shutdown() { s.shared.root.Send(s.pid, shutdown{}) }

// Kill ends the process tree and stops the actors.
func (s *Server) Kill() {
	s.shared.kill()
	s.shared.root.Stop(s.pid)
}

// shared is what the three actors and their goroutines share. Cleanup hangs on
// its context, not on a handler, which a panic could skip.
type shared struct {
	job.Launch
	ctx  context.Context
	kill context.CancelFunc
	// routines are the tasks and the goroutines of the pipes.
	routines actorkit.Group

	root                           *actor.RootContext
	server, documents, diagnostics *actor.PID
	// outbox holds the one batch that the writer is to take next.
	outbox chan batch
	// tasks feeds the one goroutine that stays between calls, if it is free.
	tasks chan *task

	// These are set before the supervisor hears that the server has started.
	process      sandbox.Process
	stdin        *os.File
	guard        *workspace.Guard
	capabilities lsp.Capabilities

	// exited is closed once the tree is gone, after exit is set.
	exited  chan struct{}
	exit    error
	meter   meter
	startup startup
	// primed is set once the server has answered a question about one file.
	primed atomic.Bool
	// overlaps lasts as long as the server, which a changed project file ends.
	overlaps imports.Overlaps
}

// fail has the supervisor discard the server.
func (l *shared) fail(cause messages.Cause, code messages.Code, format string, operands ...any) {
	l.Notify(l.failure(cause, code, format, operands...))
}

func (l *shared) failure(cause messages.Cause, code messages.Code, format string, operands ...any) *job.Failure {
	return &job.Failure{Cause: cause, Err: fail.New(code, l.Server.Name+" "+format, operands...)}
}

// spawn runs f in a goroutine that ends with the server. A panic there is a
// failure of this server, and not the end of the host.
func (l *shared) spawn(f func()) {
	l.routines.Go(func() {
		defer l.contain()
		f()
	})
}

func (l *shared) contain() {
	if reason := recover(); reason != nil {
		l.fail(messages.CausePanic, messages.CodeServerFailed, "was discarded after a panic in lspfleet: %v", reason)
	}
}

// The messages of the server actor, beside [*job.Call].
type (
	// outgoing is a request if it has a reply, else a notification or, with
	// no method, an answer.
	outgoing struct {
		framing.Message
		params lsp.Params
		reply  actorkit.Reply[*framing.Message]
	}
	// incoming is a request or a response from the process.
	incoming struct {
		*framing.Message
		handled actorkit.Reply[struct{}]
	}
	written  struct{}
	shutdown struct{}
)

// serverActor owns the connection: what is still to be written, and the
// requests that await an answer. It ends when its supervisor kills it, and
// passes its children's panics up, so that they end the same way.
type serverActor struct {
	*shared
	queue   []outgoing
	writing bool
	lastID  int64
	pending map[int64]actorkit.Reply[*framing.Message]
	// asked counts the server's requests since the latest call began.
	asked    int
	stopping bool
}

func (a *serverActor) Receive(c actor.Context) {
	if !actorkit.Lifecycle(c) {
		actorkit.FaultPoint(actorkit.Server, a.SessionID)
	}
	switch m := c.Message().(type) {
	case *actor.Started:
		a.onStarted(c)
	case *job.Call:
		a.onCall(m)
	case outgoing:
		a.onOutgoing(m)
	case written:
		a.onWritten()
	case incoming:
		a.onIncoming(m)
	case shutdown:
		a.onShutdown()
	}
}

// HandleFailure is the strategy for the two children.
func (a *serverActor) HandleFailure(_ *actor.ActorSystem, self actor.Supervisor, _ *actor.PID, _ *actor.RestartStatistics, reason, message any) {
	self.EscalateFailure(reason, message)
}

func (a *serverActor) onStarted(c actor.Context) {
	a.server = c.Self()
	a.diagnostics = c.Spawn(actorkit.Props(newDiagnosticsActor(a.shared)))
	a.documents = c.Spawn(actorkit.Props(newDocumentsActor(a.shared)))
}

func (a *serverActor) onCall(call *job.Call) {
	a.asked = 0
	t := &task{shared: a.shared, call: call}
	select {
	case a.tasks <- t:
	default:
		a.spawn(t.serve)
	}
}

func (a *serverActor) onOutgoing(m outgoing) {
	// After shutdown, the protocol allows nothing but exit.
	if a.stopping && m.Method != "" && m.Method != "shutdown" && m.Method != "exit" {
		return
	}
	if m.reply != nil {
		a.lastID++
		m.ID = strconv.AppendInt(nil, a.lastID, 10)
		a.pending[a.lastID] = m.reply
	}
	a.queue = append(a.queue, m)
	a.flush()
}

func (a *serverActor) onWritten() {
	a.writing = false
	a.flush()
}

func (a *serverActor) flush() {
	if a.writing || len(a.queue) == 0 {
		return
	}
	b := batch{messages: a.queue}
	a.queue = nil
	// A lone request is small, and waking the writer costs more than the write.
	if first := b.messages[0]; len(b.messages) == 1 && first.reply != nil {
		frame := first.appendTo(nil)
		if b = (batch{rest: frame[offer(a.stdin, frame):]}); len(b.rest) == 0 {
			return
		}
	}
	a.writing = true
	a.outbox <- b // it is empty while the writer is idle
}

func (a *serverActor) onIncoming(m incoming) {
	if m.Method == "" {
		a.onResponse(m.Message)
	} else if a.asked++; a.asked > a.Server.Limits.MaxServerRequests {
		a.fail(messages.CauseLimit, messages.CodeLimitExceeded, "sent more than %d requests during one wait (max_server_requests)", a.Server.Limits.MaxServerRequests)
		return // the reader is left waiting, and reads no more
	} else {
		a.onOutgoing(outgoing{Message: a.answer(m.Message)})
	}
	m.handled <- struct{}{}
}

func (a *serverActor) onResponse(m *framing.Message) {
	id, _ := strconv.ParseInt(string(m.ID), 10, 64)
	switch reply := a.pending[id]; {
	case reply != nil:
		delete(a.pending, id)
		reply <- m
	case m.Error != nil:
		a.fail(messages.CauseFailed, messages.CodeServerFailed, "reported error %d for no request: %.500s", m.Error.Code, m.Error.Message)
	default:
		a.fail(messages.CauseFailed, messages.CodeServerFailed, "answered the request %s, which is not pending", m.ID)
	}
}

func (a *serverActor) onShutdown() {
	a.stopping = true
	a.spawn(a.stopGracefully)
}
