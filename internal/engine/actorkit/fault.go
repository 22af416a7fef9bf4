package actorkit

import "sync/atomic"

// An Actor is a kind of actor.
type Actor string

// The actors that consult the hook.
const (
	Supervisor  Actor = "supervisor"
	Server      Actor = "server"
	Checker     Actor = "checker"
	Documents   Actor = "documents"
	Diagnostics Actor = "diagnostics"
)

var hook atomic.Pointer[func(Actor, string)]

// SetFault installs a function that every actor calls, with its session's id, before
// it handles a message of the engine's own. Nil removes it.
func SetFault(f func(actor Actor, sessionID string)) { hook.Store(&f) }

// FaultPoint calls the hook, if there is one.
func FaultPoint(actor Actor, sessionID string) {
	if f := hook.Load(); f != nil && *f != nil {
		(*f)(actor, sessionID)
	}
}
