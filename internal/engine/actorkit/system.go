// Package actorkit is what every actor of the engine is built with: protoactor
// set up to leak nothing, replies that never block an actor, a count of the
// goroutines that it owns, and a way for a test to make it panic.
package actorkit

import (
	"context"
	"log/slog"
	"math"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/asynkron/protoactor-go/eventstream"
)

// NewSystem returns an actor system that is silent and has no goroutine.
func NewSystem() *actor.ActorSystem {
	system := actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(slog.DiscardHandler)
	}))
	// A message to a discarded actor is routine here. The stock subscribers
	// would start a goroutine for it that outlives the engine.
	system.EventStream = eventstream.NewEventStream()
	return system
}

// Registered counts the entries in a system's registry: its actors, and a few
// of protoactor's own. It locks each of some 30,000 shards in turn.
func Registered(system *actor.ActorSystem) (n int) {
	for _, bucket := range system.ProcessRegistry.LocalPIDs.LocalPIDs {
		n += bucket.Count()
	}
	return n
}

// inline runs an idle actor on the goroutine that sends to it. Since no Receive
// blocks, that is safe, and it saves waking a thread at each of a call's hops.
// An actor still handles one message at a time, in order.
var inline = actor.NewSynchronizedDispatcher(math.MaxInt32)

// Props describes an actor that is never restarted, and so is made only once.
func Props(a actor.Actor) *actor.Props {
	return actor.PropsFromProducer(func() actor.Actor { return a }, actor.WithDispatcher(inline))
}

// Lifecycle reports whether the current message is one of protoactor's own.
func Lifecycle(c actor.Context) bool {
	switch c.Message().(type) {
	case actor.SystemMessage, actor.AutoReceiveMessage:
		return true
	}
	return false
}

// A Reply carries one answer from an actor, and never blocks it.
type Reply[T any] chan T

// NewReply makes a reply.
func NewReply[T any]() Reply[T] { return make(chan T, 1) }

// Wait returns the answer. A stopped actor drops its messages silently, so ctx
// must end when the actor does.
func (r Reply[T]) Wait(ctx context.Context) (answer T, err error) {
	select {
	case answer = <-r:
		return answer, nil
	default:
	}
	select {
	case answer = <-r:
		return answer, nil
	case <-ctx.Done():
		return answer, ctx.Err()
	}
}
