package supervisor

import (
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/messages"
)

// A fleetMessage is anything that the fleet actor is sent: one of the types in this file.
type fleetMessage interface{ forFleet() }

type (
	openSession struct {
		session *Session
		reply   actorkit.Reply[bool]
	}
	closeSession struct{ session *Session }
	// cleanedUp says that a stopped session's goroutines and scratch are gone.
	cleanedUp  struct{ session *Session }
	closeFleet struct{}
	askStats   struct {
		reply actorkit.Reply[messages.Stats]
	}
)

// A slotMessage is news of a ticket, or with none, of the budget's timer.
type slotMessage struct {
	kind   slotNews
	ticket *ticket
	pid    int
	memory int64
	cause  messages.Cause
}

type slotNews int

const (
	slotTimer slotNews = iota
	slotWanted
	// slotSpareWanted asks for a slot that anybody may take, until slotNeeded.
	slotSpareWanted
	slotNeeded
	slotStarted
	slotBusy
	// slotUsed is the end of a call, with others still running.
	slotUsed
	slotIdle
	slotEnding
	// slotFree gives up a place in the queue, or a slot whose tree is gone.
	slotFree
)

func (openSession) forFleet()  {}
func (closeSession) forFleet() {}
func (cleanedUp) forFleet()    {}
func (closeFleet) forFleet()   {}
func (askStats) forFleet()     {}
func (slotMessage) forFleet()  {}
