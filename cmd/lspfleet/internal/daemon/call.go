package daemon

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"os"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is a client's side of a connection: it checks the greeting, sends one request,
// and reads the response.

// protocol is the version of all that follows the greeting.
const protocol = 4

// A greeting keeps these fields in every version. The first release has only the first two.
type greeting struct {
	Protocol int `json:"protocol"`
	PID      int `json:"pid"`
	// WriteWait is that of [service.Service.WriteWait].
	WriteWait time.Duration `json:"write_wait,omitempty"`
	Build     build         `json:"build"`
}

type response struct {
	service.Reply
	Error *wire.Failure `json:"error,omitempty"`
}

const (
	// maxRequestBytes leaves room for the largest max_argument_bytes.
	maxRequestBytes = 2 << 20
	// cancelGrace is how long a cancelled call waits for the daemon to confirm
	// it, so that the next call finds the server discarded.
	cancelGrace = 250 * time.Millisecond
)

// A Conn is good for one request to a daemon that has answered.
type Conn struct {
	// PID is the daemon's process.
	PID int
	// WriteWait is how long the check of a write may take, or 0 if only the configuration can say.
	WriteWait time.Duration
	hello     greeting
	conn      net.Conn
	decoder   *json.Decoder
}

// Connect reaches the daemon, of whichever version, or returns [ErrAbsent].
func (a Address) Connect(ctx context.Context) (*Conn, error) {
	conn, err := a.dial()
	if err != nil {
		return nil, err
	}
	return a.greet(ctx, conn)
}

func (a Address) greet(ctx context.Context, conn net.Conn) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, prompt)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = conn.Close() })
	decoder := json.NewDecoder(conn)
	var hello greeting
	err := decoder.Decode(&hello)
	wasInTime := stop()
	switch {
	case !wasInTime:
		return nil, a.silent(ctx)
	case err != nil:
		_ = conn.Close()
		return nil, ErrAbsent
	}
	return &Conn{hello.PID, hello.WriteWait, hello, conn, decoder}, nil
}

func (a Address) silent(ctx context.Context) error {
	if errors.Is(ctx.Err(), context.Canceled) {
		return cancelled(ctx)
	}
	return service.Errorf(messages.CodeTimeout, "the daemon at %s does not answer; end its process, lspfleet serve", a.Socket())
}

func cancelled(ctx context.Context) error {
	return service.Errorf(messages.CodeCancelled, "the call was cancelled (%w)", ctx.Err())
}

// Close gives up a connection, used or not.
func (c *Conn) Close() { _ = c.conn.Close() }

// Do sends a request, waits for its reply, and closes the connection. A daemon of an earlier protocol is as good as absent.
func (c *Conn) Do(ctx context.Context, r service.Request) (service.Reply, error) {
	defer c.Close()
	switch {
	case c.hello.Protocol < protocol:
		return service.Reply{}, ErrAbsent
	case c.hello.Protocol > protocol:
		return service.Reply{}, service.Errorf(messages.CodeUnsupported,
			"the daemon is of a later version than %s; run that version's lspfleet setup or, to go back, lspfleet stop", ownProgram().path)
	}
	line, err := json.Marshal(r)
	if err != nil {
		return service.Reply{}, err
	}
	if len(line) >= maxRequestBytes {
		return service.Reply{}, service.Errorf(messages.CodeLimitExceeded,
			"the request is longer than %d bytes; shorten its arguments", maxRequestBytes)
	}
	answer, err := c.exchange(ctx, line)
	switch {
	case err == nil && answer.Error == nil:
		return answer.Reply, nil
	case errors.Is(ctx.Err(), context.Canceled):
		return service.Reply{}, cancelled(ctx)
	case ctx.Err() != nil || errors.Is(err, os.ErrDeadlineExceeded):
		return service.Reply{}, service.Errorf(messages.CodeTimeout, "the daemon did not answer in time; if that persists, run lspfleet stop")
	case err == nil:
		return service.Reply{}, answer.Error.Err()
	}
	return service.Reply{}, ErrAbsent
}

// exchange sends a request even if ctx has ended: the servers must hear of a write, and a
// session must end, whoever waits for that.
func (c *Conn) exchange(ctx context.Context, line []byte) (response, error) {
	_ = c.conn.SetWriteDeadline(time.Now().Add(prompt))
	if _, err := c.conn.Write(append(line, '\n')); err != nil {
		return response{}, err
	}
	stop := context.AfterFunc(ctx, c.cancel)
	defer stop()
	var answer response
	err := c.decoder.Decode(&answer)
	return answer, err
}

// cancel closes the client's side, and leaves the daemon a moment to confirm that.
func (c *Conn) cancel() {
	_ = c.conn.(interface{ CloseWrite() error }).CloseWrite()
	_ = c.conn.SetReadDeadline(time.Now().Add(cancelGrace))
}
