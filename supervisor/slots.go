package supervisor

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/budget"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is a supervisor's side of the budget. It hands in a ticket for each server or
// checker that is to run, and takes the fleet's answers.

// A slotHolder is a session as the budget sees it. The budget's answers go to the session's inbox.
type slotHolder struct{ session *Session }

func (h slotHolder) ID() string   { return h.session.id }
func (h slotHolder) Root() string { return h.session.root() }

func (h slotHolder) Family() budget.Holder {
	top := h.session
	for top.parent != nil {
		top = top.parent
	}
	return slotHolder{top}
}

func (h slotHolder) Granted(t *budget.Ticket) { h.session.post(slotGranted{t}) }
func (h slotHolder) Refused(t *budget.Ticket) { h.session.post(slotRefused{t}) }

func (h slotHolder) Recalled(t *budget.Ticket, cause messages.Cause) {
	h.session.post(slotRecalled{t, cause})
}

func (s *Session) newTicket(program budget.Program) *budget.Ticket {
	return budget.NewTicket(slotHolder{s}, program)
}

// tellFleet sends news of a ticket that has no details.
func (s *Session) tellFleet(kind budget.Kind, t *budget.Ticket) {
	s.fleet.send(slotNews{Kind: kind, Ticket: t})
}

// rankOfServer says what waits for a server.
func (a *sessionActor) rankOfServer(server *serverState) budget.Rank {
	endsTurn := func(w *waiter) bool { return w.Kind == account.Review && w.call.Awaits(server.config.Index) }
	isWork := func(c *call) bool { return c.Query != nil || c.Check != nil }
	switch {
	case slices.ContainsFunc(a.waiters, endsTurn):
		return budget.ForEndOfTurn
	case slices.ContainsFunc(server.waiting, isWork):
		return budget.ForCall
	}
	return budget.Ahead
}

// rankOfChecker is for a checker that is wanted now. One that checks no writes can only be so for a review.
func (a *sessionActor) rankOfChecker(checker *checkerState) budget.Rank {
	isReview := func(w *waiter) bool { return w.Kind == account.Review }
	if !checker.checksWrites() || slices.ContainsFunc(a.waiters, isReview) {
		return budget.ForEndOfTurn
	}
	return budget.ForCall
}

// raiseRank moves a ticket up the queue, if it has a higher rank now than the fleet has heard.
func (a *sessionActor) raiseRank(t *budget.Ticket, heard *budget.Rank, now budget.Rank) {
	if now > *heard {
		*heard = now
		a.fleet.send(slotNews{Kind: budget.Needed, Ticket: t, Rank: now})
	}
}

// userOf finds the instance or the run that has a ticket. It finds neither if that has been given up.
func (a *sessionActor) userOf(t *budget.Ticket) (*instance, *checkerRun) {
	if !t.IsChecker {
		in := a.servers[t.Index].instance
		if in != nil && in.ticket == t {
			return in, nil
		}
		return nil, nil
	}
	for _, checker := range a.checkers() {
		if checker.run != nil && checker.run.ticket == t {
			return nil, checker.run
		}
	}
	return nil, nil
}

func (a *sessionActor) onSlotGranted(m slotGranted) {
	in, run := a.userOf(m.ticket)
	if in != nil {
		a.spawnServer(in)
	}
	if run != nil {
		a.spawnChecker(run)
	}
}

func (a *sessionActor) onSlotRefused(m slotRefused) {
	in, run := a.userOf(m.ticket)
	switch {
	case in != nil:
		const text = "the queue for servers is full (fleet.max_queued); fall back to search, or try later"
		a.refuseWaiting(in.server, fail.New(messages.CodeOverloaded, text))
	case run != nil && run.isAhead:
		a.giveUpSlot(run, messages.CauseBudget)
	case run != nil:
		a.failRun(run, messages.CauseBudget, fail.New(messages.CodeOverloaded, "the queue for slots is full (fleet.max_queued)"))
	}
}

func (a *sessionActor) onSlotRecalled(m slotRecalled) {
	in, run := a.userOf(m.ticket)
	if in != nil && (in.drain == "" || in.isChecking) {
		in.drain = m.cause
	}
	if a.templateFor != nil {
		a.discard(in, discarding{cause: m.cause})
	}
	if run != nil {
		a.giveUpSlot(run, m.cause)
	}
}

// giveUpSlot ends a run for which there is no spare slot. It is not tried again in this pause.
func (a *sessionActor) giveUpSlot(run *checkerRun, cause messages.Cause) {
	run.checker.hasLostSlot = true
	a.endRun(run, cause)
}
