// Package wire defines what can be asked of a session, once for every way of asking.
//
// A method of the public session makes a [Request], and gives it to a [Doer]. On this
// machine, the request is run at once. A cluster and the command's daemon send it as a
// [Message], run it at the other end, and send the [Reply] back. Neither has a list of
// requests, so a new one needs no change to them.
package wire

import "context"

// A Doer carries out a session's requests, here or by passing them on. A reply may come
// with an error, as the report of a review that ran out of time does.
type Doer interface {
	Do(ctx context.Context, request Request) (Reply, error)
}

// A Handle is embedded in the public session. It lets a worker or the daemon give that
// any request, with [Do], and adds no name to the public API.
type Handle struct{ doer Doer }

// NewHandle makes the handle of a session.
func NewHandle(doer Doer) Handle { return Handle{doer} }

func (h *Handle) behind() Doer { return h.doer }

// A Session is a type that embeds a [Handle].
type Session interface{ behind() Doer }

// Do has a public session carry out a request.
func Do(ctx context.Context, s Session, request Request) (Reply, error) {
	return s.behind().Do(ctx, request)
}
