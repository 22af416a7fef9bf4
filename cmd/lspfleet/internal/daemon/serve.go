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
	"github.com/lspfleet/lspfleet/messages"
)

// Serve answers requests until ctx ends or, with untilIdle, until the last client
// and the last session are gone. It closes the listener.
func (a Address) Serve(ctx context.Context, listener net.Listener, svc *service.Service, untilIdle bool) {
	ctx, cancel := context.WithCancel(ctx)
	var routines sync.WaitGroup
	defer routines.Wait()
	defer cancel()
	defer func() { _ = listener.Close() }()

	accepted, finished := make(chan net.Conn), make(chan struct{})
	routines.Go(func() { accept(ctx, listener, accepted) })
	// The client that started it may have gone before it could connect.
	first := time.NewTimer(prompt)
	defer first.Stop()
	for clients := 0; ; {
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
// is mostly a want of descriptors that the end of some call will mend.
const acceptPause = 100 * time.Millisecond

func accept(ctx context.Context, listener net.Listener, accepted chan<- net.Conn) {
	for failing := false; ; {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil && !failing {
			log.Printf("lspfleet: the daemon cannot accept a client (%v), and will try again; raise the limit on open files", err)
		}
		if failing = err != nil; failing {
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
	encoder := json.NewEncoder(conn)
	if a.checkPeer(conn) != nil || encoder.Encode(greeting{protocol, os.Getpid()}) != nil {
		return
	}
	var request service.Request
	var reply service.Reply
	err := json.NewDecoder(io.LimitReader(conn, maxRequestBytes)).Decode(&request)
	if errors.Is(err, io.EOF) || errors.Is(err, os.ErrDeadlineExceeded) {
		return
	} else if err != nil {
		err = service.Errorf(messages.CodeInvalidArgument, "the request cannot be read (%w); send one JSON object of less than %d bytes", err, maxRequestBytes)
	} else {
		_ = conn.SetDeadline(time.Time{})
		watcher.Go(func() {
			_, _ = io.Copy(io.Discard, conn)
			cancel()
		})
		reply, err = svc.Do(call, request)
	}
	_ = conn.SetWriteDeadline(time.Now().Add(prompt))
	_ = encoder.Encode(response{reply, service.Coded(err)}) // the client may be gone
}
