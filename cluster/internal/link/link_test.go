package link

import (
	"bytes"
	"context"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A pair is two ends, and what the far one has received.
type pair struct {
	near, far *Link
	received  map[uint64][]byte
}

// connect joins two ends through queues that lose the frames which drop picks. They run
// until the function that it returns is called.
func connect(drop func(Frame) bool) (*pair, func()) {
	p := &pair{received: map[uint64][]byte{}}
	var running sync.WaitGroup
	there, back := make(chan []byte, 1<<16), make(chan []byte, 1<<16)
	end := func(out, in chan []byte) *Link {
		l := New(Options{ID: 1, Heartbeat: time.Second, MaxFrameBytes: 100, MaxMessageBytes: 10_000, Publish: func(frame []byte) error {
			if f, _ := Decode(frame); out == back || !drop(f) {
				out <- frame
			}
			return nil
		}})
		running.Go(l.Watch)
		running.Go(func() {
			for {
				select {
				case <-l.ctx.Done():
					return
				case data := <-in:
					f, _ := Decode(data)
					if f, ok := l.Receive(f); ok {
						p.received[f.Call] = f.Body
					}
				}
			}
		})
		return l
	}
	p.near, p.far = end(there, back), end(back, there)
	return p, func() {
		p.near.End(context.Canceled)
		p.far.End(context.Canceled)
		running.Wait()
	}
}

func TestMessagesArriveWholeOrTheLinkEnds(t *testing.T) {
	for seed := range uint64(40) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			lost := random.Uint64N(600)
			dropped := false
			p, stop := connect(func(f Frame) bool {
				drop := f.Sequence == lost && (f.Kind == Part || f.Kind == Message)
				if drop {
					dropped = true
				}
				return drop
			})
			sent := map[uint64][]byte{}
			var senders sync.WaitGroup
			for call := uint64(1); call <= 20; call++ {
				message := bytes.Repeat([]byte{byte(call)}, random.IntN(50)*random.IntN(80))
				sent[call] = message
				senders.Go(func() { p.near.Send(call, message) })
			}
			senders.Wait()
			time.Sleep(time.Minute)
			ended := p.near.ctx.Err() != nil && p.far.ctx.Err() != nil
			stop()
			for call, body := range p.received {
				if !bytes.Equal(body, sent[call]) {
					t.Fatalf("seed %d: message %d has %d bytes of %d", seed, call, len(body), len(sent[call]))
				}
			}
			if ended != dropped || !dropped && len(p.received) != len(sent) {
				t.Fatalf("seed %d: %d arrived; dropped is %v, and ended %v", seed, len(p.received), dropped, ended)
			}
		})
	}
}

func TestCauses(t *testing.T) {
	for says, c := range map[string]struct {
		drop  func(Frame) bool
		bytes int
	}{
		"nothing was heard for 5s": {func(Frame) bool { return true }, 1},
		"a message was lost":       {func(f Frame) bool { return f.Kind == Message }, 1},
		"longer than 10000 bytes":  {func(Frame) bool { return false }, 10_001},
	} {
		synctest.Test(t, func(t *testing.T) {
			p, stop := connect(c.drop)
			defer stop()
			p.near.Send(1, make([]byte, c.bytes))
			if <-p.near.ctx.Done(); !strings.Contains(context.Cause(p.near.ctx).Error(), says) {
				t.Fatalf("the sender is told %q, want %q", context.Cause(p.near.ctx), says)
			}
		})
	}
}
