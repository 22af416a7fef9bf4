package actors

import (
	"context"
	"errors"
	"os"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file has what a server's three actors and their goroutines have in common.

// shared lasts for one life of a server. Cleanup hangs on its context, and not on a
// handler, which a panic could skip.
type shared struct {
	job.Launch
	setting *check.Setting
	ctx     context.Context
	kill    context.CancelFunc
	// routines are the goroutines of the calls and of the pipes.
	routines actorkit.Group

	root                           *actor.RootContext
	server, documents, diagnostics *actor.PID
	// outbox holds the one batch that the writer is to take next.
	outbox chan batch
	// calls feeds the one goroutine that stays between calls, if it is free.
	calls chan *call

	// These are set before the supervisor hears that the server has started.
	process sandbox.Process
	stdin   *os.File
	guard   *workspace.Guard

	// exited is closed once the tree is gone, after exit is set.
	exited  chan struct{}
	exit    error
	meter   meter
	watch   workWatch
	startup startup
}

func newShared(ctx context.Context, root *actor.RootContext, launch job.Launch) *shared {
	s := &shared{
		Launch:  launch,
		setting: check.NewSetting(launch),
		root:    root,
		outbox:  make(chan batch, 1),
		calls:   make(chan *call),
		exited:  make(chan struct{}),
		watch:   workWatch{wanted: make(chan struct{}, 1)},
		startup: startup{ready: make(chan struct{})},
	}
	s.ctx, s.kill = context.WithCancel(ctx)
	return s
}

// notify sends the process a notification.
func (s *shared) notify(method string, params lsp.Params) {
	s.root.Send(s.server, outgoing{Message: framing.Message{Method: method}, params: params})
}

// request sends the process a request.
func (s *shared) request(method string, params lsp.Params) actorkit.Reply[*framing.Message] {
	reply := actorkit.NewReply[*framing.Message]()
	s.root.Send(s.server, outgoing{Message: framing.Message{Method: method}, params: params, reply: reply})
	return reply
}

// failBroken has the supervisor discard a server that has crashed or broken the protocol.
func (s *shared) failBroken(format string, operands ...any) {
	s.Notify(job.Broken(s.Server.Name, format, operands...))
}

// failOverLimit has the supervisor discard a server that has passed a limit.
func (s *shared) failOverLimit(format string, operands ...any) {
	s.Notify(job.OverLimit(s.Server.Name, format, operands...))
}

// reportFailure passes a failure on, as that of one call, or with nil of every call. Any
// other error means that the server has been killed already.
func (s *shared) reportFailure(err error, order *job.Call) {
	if failure, ok := errors.AsType[*job.Failure](err); ok {
		failure.Call = order
		s.Notify(failure)
	}
}

// spawn runs f in a goroutine that ends with the server.
func (s *shared) spawn(f func()) {
	s.routines.Go(func() {
		defer s.containPanic()
		f()
	})
}

// containPanic makes a panic a failure of this server, and not the end of the host.
func (s *shared) containPanic() {
	if reason := recover(); reason != nil {
		const format = "was discarded after a panic in lspfleet: %v"
		s.Notify(job.Fail(s.Server.Name, messages.CausePanic, messages.CodeServerFailed, format, reason))
	}
}
