package supervisor

import (
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/budget"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has all that the fleet actor is sent.

// A fleetMessage is one of the types below.
type fleetMessage interface{ forFleet() }

type (
	openSession struct {
		session *Session
		reply   actorkit.Reply[bool]
	}
	closeSession struct{ session *Session }
	// cleanedUp says that a stopped session's goroutines and scratch are gone.
	cleanedUp struct{ session *Session }

	// slotNews is what a supervisor says of a ticket.
	slotNews budget.News
	// budgetDue comes from the budget's timer.
	budgetDue struct{}

	askStats struct {
		reply actorkit.Reply[messages.Stats]
	}
	closeFleet struct{}
)

func (openSession) forFleet()  {}
func (closeSession) forFleet() {}
func (cleanedUp) forFleet()    {}
func (slotNews) forFleet()     {}
func (budgetDue) forFleet()    {}
func (askStats) forFleet()     {}
func (closeFleet) forFleet()   {}
