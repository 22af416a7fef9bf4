// Package link carries messages between one client and one worker: whole, once and
// in order, or else the link ends.
//
// NATS delivers at most once, and says nothing of a peer that has died. So frames are
// numbered, and both sides send heartbeats. Nothing is ever sent again, and a link
// that has ended never resumes.
package link

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// MissedBeats is how many heartbeats of silence end a link.
	MissedBeats = 5
	// maxPartBytes keeps a long message from holding up the short ones beside it.
	maxPartBytes = 256 << 10
	// window bounds the parts on their way: NATS drops a reader that falls behind.
	window = 16
)

// Options describe one end of a link.
type Options struct {
	ID      uint64
	Publish func(frame []byte) error
	// MaxFrameBytes is the most that NATS carries, and MaxMessageBytes the most that
	// this end takes.
	MaxFrameBytes, MaxMessageBytes int
	Heartbeat                      time.Duration
}

// A Link is one end. It is safe for concurrent use, but for [Link.Receive].
type Link struct {
	options Options
	ctx     context.Context
	end     context.CancelCauseFunc

	// sending keeps frames in the order of their numbers.
	sending sync.Mutex
	// sendingParts lets one long message through at a time.
	sendingParts sync.Mutex
	// confirmed counts the sent frames that the other side has had.
	sent, confirmed, received atomic.Uint64
	progress                  chan struct{}
	heard                     atomic.Bool

	// parts is the beginning of the message of partsCall.
	parts     []byte
	partsCall uint64
}

// New makes a link. Someone must call [Link.Watch].
func New(o Options) *Link {
	l := &Link{options: o, progress: make(chan struct{}, 1)}
	l.ctx, l.end = context.WithCancelCause(context.Background())
	return l
}

// Context ends with the link, and its cause says why.
func (l *Link) Context() context.Context { return l.ctx }

// End ends the link. The first cause stands.
func (l *Link) End(cause error) { l.end(cause) }

// Watch sends heartbeats until the link ends, and then tells the other side.
func (l *Link) Watch() {
	ticker := time.NewTicker(l.options.Heartbeat)
	defer ticker.Stop()
	// Counting ticks, not time, forgives the other side a pause of this process.
	silent := 0
	for {
		select {
		case <-l.ctx.Done():
			_ = l.options.Publish(Farewell(l.options.ID, context.Cause(l.ctx).Error())) // silence says the same
			return
		case <-ticker.C:
		}
		silent++
		if hasHeard := l.heard.Swap(false); hasHeard {
			silent = 0
		}
		if silent >= MissedBeats {
			l.end(fmt.Errorf("nothing was heard for %v", MissedBeats*l.options.Heartbeat))
		}
		l.Signal(Ping, 0)
	}
}

// Farewell is the frame that ends a link.
func Farewell(id uint64, why string) []byte {
	return Frame{Header{Kind: Bye, Link: id}, []byte(why)}.Encode()
}

// Signal sends a frame that has no body.
func (l *Link) Signal(kind Kind, call uint64) { l.send(kind, call, nil) }

// Send sends a message of any length. If it cannot, the link ends.
func (l *Link) Send(call uint64, message []byte) {
	size := min(maxPartBytes, l.options.MaxFrameBytes-headerBytes)
	if len(message) > size {
		l.sendingParts.Lock()
		defer l.sendingParts.Unlock()
	}
	for len(message) > size {
		l.send(Part, call, message[:size])
		message = message[size:]
		if err := l.awaitWindow(); err != nil {
			return
		}
	}
	l.send(Message, call, message)
}

// awaitWindow waits until few enough frames are on their way, or the link ends.
func (l *Link) awaitWindow() error {
	for l.sent.Load() > l.confirmed.Load()+window {
		select {
		case <-l.progress:
		case <-l.ctx.Done():
			return l.ctx.Err()
		}
	}
	return nil
}

func (l *Link) send(kind Kind, call uint64, body []byte) {
	l.sending.Lock()
	defer l.sending.Unlock()
	if l.ctx.Err() != nil {
		return
	}
	if kind != Ping {
		l.sent.Add(1)
	}
	header := Header{Kind: kind, Link: l.options.ID, Call: call, Sequence: l.sent.Load(), Received: l.received.Load()}
	f := Frame{header, body}
	if err := l.options.Publish(f.Encode()); err != nil && kind != Ping {
		l.end(errors.New("the hub cannot be reached"))
	}
}

// Receive takes the frames from the other side, on one goroutine. It reports
// whether there is something to act on, and gives a message its whole body.
func (l *Link) Receive(f Frame) (_ Frame, ok bool) {
	expected := l.received.Load()
	if f.Kind != Ping {
		expected++
	}
	switch {
	case f.Kind == Bye:
		l.end(fmt.Errorf("%.200s", f.Body))
	case f.Sequence != expected:
		l.end(errors.New("a message was lost on the way"))
	case len(f.Body) > l.options.MaxMessageBytes-len(l.parts) && (f.Kind == Part || f.Call == l.partsCall):
		l.end(fmt.Errorf("a message was longer than %d bytes", l.options.MaxMessageBytes))
	}
	if l.ctx.Err() != nil {
		return f, false
	}
	l.heard.Store(true)
	l.received.Store(expected)
	l.confirmed.Store(f.Received)
	select {
	case l.progress <- struct{}{}:
	default:
	}
	switch {
	case f.Kind == Part:
		l.parts = append(l.parts, f.Body...)
		l.partsCall = f.Call
		l.Signal(Ping, 0)
	case f.Kind == Message && f.Call == l.partsCall:
		f.Body = append(l.parts, f.Body...)
		l.parts = nil
		l.partsCall = 0
	}
	return f, f.Kind != Ping && f.Kind != Part
}
