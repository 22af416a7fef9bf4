package budget

// This file serves the tickets that wait by what waits for them. Within a rank, families take turns.

// A Rank says what waits for a ticket.
type Rank int

// The ranks, from the last to be served to the first.
const (
	// Ahead is for work that nothing waits for yet.
	Ahead Rank = iota - 1
	// ForCall is for a write or a query.
	ForCall
	ForEndOfTurn
)

// A rankedQueue has a fair queue for each rank. The zero value is empty.
type rankedQueue struct {
	// queues has the highest rank first.
	queues [ForEndOfTurn - Ahead + 1]fairQueue
	size   int
}

func (q *rankedQueue) of(t *Ticket) *fairQueue { return &q.queues[ForEndOfTurn-t.rank] }

func (q *rankedQueue) push(t *Ticket) {
	q.of(t).push(t)
	q.size++
}

// peek returns the ticket whose turn it is, or nil.
func (q *rankedQueue) peek() *Ticket {
	for i := range q.queues {
		if t := q.queues[i].peek(); t != nil {
			return t
		}
	}
	return nil
}

func (q *rankedQueue) pop() *Ticket {
	q.size--
	return q.of(q.peek()).pop()
}

func (q *rankedQueue) remove(t *Ticket) {
	if t.queued != nil {
		q.of(t).remove(t)
		q.size--
	}
}

// setRank moves a ticket that waits to the end of another rank.
func (q *rankedQueue) setRank(t *Ticket, rank Rank) {
	if t.queued != nil {
		q.remove(t)
		t.rank = rank
		q.push(t)
	}
}

// shed removes a ticket of the lowest rank that has any. The queue must not be empty.
func (q *rankedQueue) shed(newcomer *Ticket) *Ticket {
	lowest := len(q.queues) - 1
	for q.queues[lowest].size == 0 {
		lowest--
	}
	q.size--
	return q.queues[lowest].shed(newcomer)
}

// ofFamily lists the tickets of a holder's family.
func (q *rankedQueue) ofFamily(holder Holder) (all []*Ticket) {
	for i := range q.queues {
		all = append(all, q.queues[i].ofFamily(holder)...)
	}
	return all
}
