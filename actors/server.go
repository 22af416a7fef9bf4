// Package actors holds the actors that run processes: the server actor with its two
// children, documents and diagnostics, and the checker actor.
//
// An actor owns its state and never blocks. All that waits is done by goroutines, which
// send the actors messages: one owns the process, two serve its pipes, and one runs each
// call. What a call asks of the server is in package check.
//
// Only package supervisor can use this package. Hosts use the root package.
package actors

import (
	"context"
	"strconv"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// A Server is the supervisor's handle on a server actor. Its methods do not block.
type Server struct {
	pid    *actor.PID
	shared *shared
}

// Spawn starts a server actor as a child of the current actor. The process ends
// with ctx or on [Server.Kill], and then the supervisor is sent [job.Gone].
func Spawn(ctx context.Context, parent actor.Context, launch job.Launch) *Server {
	s := newShared(ctx, parent.ActorSystem().Root, launch)
	// An actor handles Started before Spawn returns, so all three addresses are set.
	pid := parent.Spawn(actorkit.Props(newServerActor(s)))
	if !launch.Routines.Go(s.ownProcess) {
		launch.Notify(job.Gone{})
	}
	return &Server{pid: pid, shared: s}
}

// Is reports whether pid is this server's actor.
func (s *Server) Is(pid *actor.PID) bool { return s.pid.Equal(pid) }

// Submit hands a call to a server that has started.
func (s *Server) Submit(call *job.Call) { s.shared.root.Send(s.pid, call) }

// Announce sends the server word of changed files, before its next call.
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

// The messages of the server actor, beside [*job.Call].
type (
	// outgoing is a message for the process. It is a request if it has a reply, and else
	// a notification or, with no method, an answer.
	outgoing struct {
		framing.Message
		params lsp.Params
		reply  actorkit.Reply[*framing.Message]
	}
	// written says that the writer is idle again.
	written struct{}
	// incoming is a request or a response from the process.
	incoming struct {
		*framing.Message
		handled actorkit.Reply[struct{}]
	}
	shutdown struct{}
)

// serverActor owns the connection: what is still to be written, and the requests that
// await an answer. It ends when its supervisor kills it, and passes its children's panics
// up, so that they end the same way.
type serverActor struct {
	*shared
	queue     []outgoing
	isWriting bool
	lastID    int64
	pending   map[int64]actorkit.Reply[*framing.Message]
	// requestCount counts the server's own requests since the latest call began.
	requestCount int
	isStopping   bool
}

func newServerActor(s *shared) *serverActor {
	return &serverActor{shared: s, pending: map[int64]actorkit.Reply[*framing.Message]{}}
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
func (a *serverActor) HandleFailure(
	_ *actor.ActorSystem, self actor.Supervisor, _ *actor.PID, _ *actor.RestartStatistics, reason, message any,
) {
	self.EscalateFailure(reason, message)
}

func (a *serverActor) onStarted(c actor.Context) {
	a.server = c.Self()
	a.diagnostics = c.Spawn(actorkit.Props(newDiagnosticsActor(a.shared)))
	a.documents = c.Spawn(actorkit.Props(newDocumentsActor(a.shared)))
}

func (a *serverActor) onCall(order *job.Call) {
	a.requestCount = 0
	next := &call{shared: a.shared, order: order}
	select {
	case a.calls <- next:
	default:
		a.spawn(next.serve)
	}
}

func (a *serverActor) onOutgoing(m outgoing) {
	// After shutdown, the protocol allows nothing but answers and exit.
	isAllowed := !a.isStopping || m.Method == "" || m.Method == "shutdown" || m.Method == "exit"
	if !isAllowed {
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
	a.isWriting = false
	a.flush()
}

// flush hands the queue to the writer, if that is idle.
func (a *serverActor) flush() {
	if a.isWriting || len(a.queue) == 0 {
		return
	}
	next := batch{messages: a.queue}
	a.queue = nil
	// A lone request is small, and waking the writer costs more than the write.
	if first := next.messages[0]; len(next.messages) == 1 && first.reply != nil {
		frame := first.appendTo(nil)
		taken := offer(a.stdin, frame)
		if taken == len(frame) {
			return
		}
		next = batch{rest: frame[taken:]}
	}
	a.isWriting = true
	a.outbox <- next // it is empty while the writer is idle
}

func (a *serverActor) onIncoming(m incoming) {
	if m.Method == "" {
		a.onResponse(m.Message)
		m.handled <- struct{}{}
		return
	}
	a.requestCount++
	if limit := a.Server.Limits.MaxServerRequests; a.requestCount > limit {
		a.failOverLimit("sent more than %d requests during one wait (max_server_requests)", limit)
		return // the reader is left waiting, and reads no more
	}
	a.onOutgoing(outgoing{Message: a.answer(m.Message)})
	m.handled <- struct{}{}
}

func (a *serverActor) onResponse(m *framing.Message) {
	id, _ := strconv.ParseInt(string(m.ID), 10, 64)
	reply := a.pending[id]
	switch {
	case reply != nil:
		delete(a.pending, id)
		reply <- m
	case m.Error != nil:
		a.failBroken("reported error %d for no request: %.500s", m.Error.Code, m.Error.Message)
	default:
		a.failBroken("answered the request %s, which is not pending", m.ID)
	}
}

func (a *serverActor) onShutdown() {
	a.isStopping = true
	a.spawn(a.stopGracefully)
}
