package supervisor

import "container/list"

// A fairQueue serves top-level sessions in turn, and each one's tickets in
// order. A child session counts as its top-level ancestor. The zero value is
// empty.
type fairQueue struct {
	families map[*Session]*family
	turns    list.List // of *family
	size     int
}

type family struct {
	tickets list.List
	turn    *list.Element
}

func (q *fairQueue) push(t *ticket) {
	top := t.session.top()
	f := q.families[top]
	if f == nil {
		if q.families == nil {
			q.families = map[*Session]*family{}
		}
		f = new(family)
		q.families[top], f.turn = f, q.turns.PushBack(f)
	}
	t.queued = f.tickets.PushBack(t)
	q.size++
}

// peek returns the ticket whose turn it is, or nil.
func (q *fairQueue) peek() *ticket {
	if q.size == 0 {
		return nil
	}
	return q.turns.Front().Value.(*family).tickets.Front().Value.(*ticket)
}

func (q *fairQueue) pop() *ticket {
	t := q.peek()
	q.turns.MoveToBack(q.turns.Front())
	q.remove(t)
	return t
}

func (q *fairQueue) remove(t *ticket) {
	if t.queued == nil {
		return
	}
	top := t.session.top()
	f := q.families[top]
	f.tickets.Remove(t.queued)
	t.queued = nil
	if q.size--; f.tickets.Len() == 0 {
		q.turns.Remove(f.turn)
		delete(q.families, top)
	}
}

// shed removes the newest ticket of the family that has the most, so that one
// which floods cannot fill the queue against the others. A tie goes against
// the newcomer.
func (q *fairQueue) shed(newcomer *ticket) *ticket {
	longest := q.families[newcomer.session.top()]
	for _, f := range q.families {
		if longest == nil || f.tickets.Len() > longest.tickets.Len() {
			longest = f
		}
	}
	t := longest.tickets.Back().Value.(*ticket)
	q.remove(t)
	return t
}

// of lists the tickets of a session's family.
func (q *fairQueue) of(s *Session) []*ticket {
	if f := q.families[s.top()]; f != nil {
		return tickets(&f.tickets)
	}
	return nil
}
