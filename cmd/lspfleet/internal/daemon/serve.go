package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"net"
	"os"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the daemon's side: it accepts connections, and answers one request on each.

const (
	// handOverWait bounds how long a daemon that is stopping keeps its address. It is within the time of any hook.
	handOverWait = 2 * time.Second
	// stuckWait is how long it waits for its calls in all.
	stuckWait = 30 * time.Second
)

// Serve answers requests until ctx ends, a client asks it to stop, its program is replaced or, with untilIdle, the
// last client and the last session are gone. It closes the listener. After an error, a call is still in progress.
func (a Address) Serve(ctx context.Context, listener net.Listener, svc *service.Service, untilIdle bool) error {
	listening, stopListening := context.WithCancel(context.WithoutCancel(ctx))
	var acceptor, calls sync.WaitGroup
	accepted := make(chan net.Conn)
	acceptor.Go(func() { accept(listening, listener, accepted) })
	unanswered := a.dispatch(ctx, accepted, &calls, svc, untilIdle)

	// The calls that were cut short save their sessions' records. Until then the address stays taken, and clients
	// wait there, so that no successor reads a record too early.
	drained := make(chan struct{})
	go func() {
		calls.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(handOverWait):
	}
	_ = listener.Close()
	stopListening()
	acceptor.Wait()
	if unanswered != nil {
		_ = unanswered.Close()
	}
	select {
	case <-drained:
		return nil
	case <-time.After(stuckWait):
		return service.Errorf(messages.CodeTimeout, "a call did not end within %v, and the daemon exits without it", stuckWait)
	}
}

// dispatch starts a call for each client until the daemon is to stop, and then cancels them. It returns a client
// that came too late, or nil. Such a one gets no greeting, and tries again.
func (a Address) dispatch(
	ctx context.Context, accepted <-chan net.Conn, calls *sync.WaitGroup, svc *service.Service, untilIdle bool,
) net.Conn {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	self := ownProgram()
	finished := make(chan struct{})
	// The client that started it may have gone before it could connect.
	first := time.NewTimer(prompt)
	defer first.Stop()
	clients := 0
	for {
		select {
		case <-first.C:
		case conn := <-accepted:
			if self.isReplaced() {
				log.Printf("lspfleet: %s has been replaced or removed, so its daemon ends", self.path)
				stop()
			}
			if ctx.Err() != nil {
				return conn
			}
			clients++
			calls.Go(func() {
				a.answer(ctx, conn, svc, stop)
				select {
				case finished <- struct{}{}:
				case <-ctx.Done():
				}
			})
		case <-finished:
			clients--
		case <-svc.Ended():
		case <-ctx.Done():
			return nil
		}
		if untilIdle && clients == 0 && svc.Idle() {
			return nil
		}
	}
}

// acceptPause is how long the daemon leaves its queue alone after a failure, which
// is mostly a want of descriptors that the end of some call will cure.
const acceptPause = 100 * time.Millisecond

func accept(ctx context.Context, listener net.Listener, accepted chan<- net.Conn) {
	failing := false
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil && !failing {
			log.Printf("lspfleet: the daemon cannot accept a client (%v), and will try again; raise the limit on open files", err)
		}
		failing = err != nil
		if failing {
			select {
			case <-time.After(acceptPause):
				continue
			case <-ctx.Done():
				return
			}
		}
		select {
		case accepted <- conn:
		case <-ctx.Done():
			_ = conn.Close()
			return
		}
	}
}

func (a Address) answer(ctx context.Context, conn net.Conn, svc *service.Service, stop func()) {
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer func() { _ = conn.Close() }()
	call, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	// A daemon that is stopping hangs up before it cancels, so that its clients
	// go elsewhere and do not take the cancellation for an answer.
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()

	_ = conn.SetDeadline(time.Now().Add(prompt))
	if err := a.checkPeer(conn); err != nil {
		return
	}
	if err := json.NewEncoder(conn).Encode(greeting{protocol, os.Getpid(), svc.WriteWait(), ownProgram().build}); err != nil {
		return
	}
	var request service.Request
	err := json.NewDecoder(io.LimitReader(conn, maxRequestBytes)).Decode(&request)
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
		return
	}
	if err != nil {
		respond(conn, service.Reply{}, service.Errorf(messages.CodeInvalidArgument,
			"the request cannot be read (%w); send one JSON object of less than %d bytes", err, maxRequestBytes))
		return
	}
	if request.Op == opStop {
		stop()
		return
	}
	_ = conn.SetDeadline(time.Time{})
	// The client cancels the call by closing its side.
	watcher.Go(func() {
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	})
	reply, err := svc.Do(call, request)
	respond(conn, reply, err)
}

func respond(conn net.Conn, reply service.Reply, err error) {
	answer := response{Reply: reply}
	if err != nil {
		answer.Error = wire.FailureOf(service.Coded(err))
	}
	_ = conn.SetWriteDeadline(time.Now().Add(prompt))
	_ = json.NewEncoder(conn).Encode(answer) // the client may be gone
}
