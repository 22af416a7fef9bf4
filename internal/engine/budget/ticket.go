package budget

import (
	"container/list"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/eviction"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has what a budget and the sessions say to each other.

// A Holder is a session, as the budget knows it. It is comparable, and its methods do not block.
type Holder interface {
	ID() string
	Root() string
	// Family is the top-level session that it belongs to. Families take turns in the queue.
	Family() Holder

	// Granted gives a ticket its slot, and Refused says that it will get none.
	Granted(*Ticket)
	Refused(*Ticket)
	// Recalled asks for a slot back. It stays taken until the news that it is [Free].
	Recalled(*Ticket, messages.Cause)
}

// A Program is a server or a checker.
type Program struct {
	Name string
	// Index is its place among its session's programs.
	Index         int
	MemoryLimitMB int
	IsChecker     bool
}

// A Ticket is one program's claim on a slot, from its request until its process
// tree is gone. Its holder may read only its Program.
type Ticket struct {
	Program
	holder  Holder
	history *history

	// queued, live and idle are its places in the budget's lists.
	queued, live, idle *list.Element
	granted            time.Time
	// idleSince is zero while the server is busy. turnEnds is zero until the end
	// of its first call.
	idleSince, turnEnds              time.Time
	isStarting, isRecalled, isEnding bool
	// isSpare says that any other ticket may take its slot.
	isSpare bool
	// rank is its place in the queue.
	rank Rank

	pid  int
	size size
}

// NewTicket returns a ticket that has not been handed in.
func NewTicket(holder Holder, program Program) *Ticket {
	return &Ticket{Program: program, holder: holder}
}

func (t *Ticket) pauses() *eviction.Model { return &t.history.model.pauses }

// News is what a holder says of a ticket.
type News struct {
	Kind   Kind
	Ticket *Ticket
	// PID and Memory are those of its process, or zero if there is nothing new.
	PID    int
	Memory int64
	// Rank is for one that is [Wanted] or [Needed].
	Rank Rank
	// Cause says why it is [Free].
	Cause messages.Cause
}

// A Kind is a kind of news.
type Kind int

// The kinds, in the order of a ticket's life.
const (
	// Wanted asks for a slot.
	Wanted Kind = iota
	// SpareWanted asks for a slot that anybody may take, until it is Needed.
	SpareWanted
	// Needed says that something more urgent has come to wait for it.
	Needed
	// Started says that others need not wait for its start any more.
	Started
	// Busy is the start of a call, after it was idle.
	Busy
	// Measured has a size from the middle of a call or a run.
	Measured
	// Used is the end of a call, with others still running.
	Used
	// Idle is the end of its last call.
	Idle
	// Ending says that its process tree is being ended.
	Ending
	// Free gives up a place in the queue, or a slot whose tree is gone.
	Free
)

// tickets lists those of one of the budget's lists.
func tickets(l *list.List) []*Ticket {
	var all []*Ticket
	for e := l.Front(); e != nil; e = e.Next() {
		all = append(all, e.Value.(*Ticket))
	}
	return all
}
