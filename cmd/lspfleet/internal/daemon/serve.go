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

// Serve answers requests until ctx ends or, with untilIdle, until the last client
// and the last session are gone. It closes the listener.
func (a Address) Serve(ctx context.Context, listener net.Listener, svc *service.Service, untilIdle bool) {
	ctx, cancel := context.WithCancel(ctx)
	var routines sync.WaitGroup
	defer routines.Wait()
	defer cancel()
	defer func() { _ = listener.Close() }()

	accepted := make(chan net.Conn)
	finished := make(chan struct{})
	routines.Go(func() { accept(ctx, listener, accepted) })
	// The client that started it may have gone before it could connect.
	first := time.NewTimer(prompt)
	defer first.Stop()
	clients := 0
	for {
		select {
		case <-first.C:
		case conn := <-accepted:
			clients++
			routines.Go(func() {
				a.answer(ctx, conn, svc)
				select {
				case finished <- struct{}{}:
				case <-ctx.Done():
				}
			})
		case <-finished:
			clients--
		case <-svc.Ended():
		case <-ctx.Done():
			return
		}
		// A client that connects just now gets no greeting, and tries again.
		if untilIdle && clients == 0 && svc.Idle() {
			return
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

func (a Address) answer(ctx context.Context, conn net.Conn, svc *service.Service) {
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
	if err := json.NewEncoder(conn).Encode(greeting{protocol, os.Getpid(), svc.WriteWait()}); err != nil {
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
