package budget

import "container/list"

// This file orders the tickets that wait, so that no session can starve another.

// A fairQueue serves families in turn, and each one's tickets in order. The zero value is empty.
type fairQueue struct {
	families map[Holder]*family
	turns    list.List // of *family
	size     int
}

// A family is a top-level session with its descendants.
type family struct {
	tickets list.List
	turn    *list.Element
}

func (q *fairQueue) push(t *Ticket) {
	if q.families == nil {
		q.families = map[Holder]*family{}
	}
	top := t.holder.Family()
	f := q.families[top]
	if f == nil {
		f = new(family)
		f.turn = q.turns.PushBack(f)
		q.families[top] = f
	}
	t.queued = f.tickets.PushBack(t)
	q.size++
}

// peek returns the ticket whose turn it is, or nil.
func (q *fairQueue) peek() *Ticket {
	if q.size == 0 {
		return nil
	}
	first := q.turns.Front().Value.(*family)
	return first.tickets.Front().Value.(*Ticket)
}

func (q *fairQueue) pop() *Ticket {
	t := q.peek()
	q.turns.MoveToBack(q.turns.Front())
	q.remove(t)
	return t
}

func (q *fairQueue) remove(t *Ticket) {
	if t.queued == nil {
		return
	}
	top := t.holder.Family()
	f := q.families[top]
	f.tickets.Remove(t.queued)
	t.queued = nil
	q.size--
	if f.tickets.Len() == 0 {
		q.turns.Remove(f.turn)
		delete(q.families, top)
	}
}

// shed removes the newest ticket of the family that has the most, so that one
// which floods cannot fill the queue against the others. A tie goes against
// the newcomer.
func (q *fairQueue) shed(newcomer *Ticket) *Ticket {
	longest := q.families[newcomer.holder.Family()]
	for _, f := range q.families {
		if longest == nil || f.tickets.Len() > longest.tickets.Len() {
			longest = f
		}
	}
	t := longest.tickets.Back().Value.(*Ticket)
	q.remove(t)
	return t
}

// ofFamily lists the tickets of a holder's family.
func (q *fairQueue) ofFamily(holder Holder) []*Ticket {
	f := q.families[holder.Family()]
	if f == nil {
		return nil
	}
	return tickets(&f.tickets)
}
