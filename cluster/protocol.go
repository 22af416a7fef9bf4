package cluster

import (
	"time"

	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/wire"
)

// This file is what clients and workers say to each other, as JSON. A session's requests
// are those of package wire. The cluster adds only what opens and closes sessions, and
// what a call needs to cross a network. A change that an older peer would misread needs
// a new link.Protocol.

// The cluster's own operations.
const (
	opOpen     wire.Op = "open"
	opClose    wire.Op = "close"
	opCloseAll wire.Op = "close_all"
)

// A request is a call. It has no place for a program, an argument or a limit: those
// are the worker's alone.
type request struct {
	wire.Message
	// Session is the session's ID or, for an open, its parent's.
	Session string `json:"session,omitempty"`
	// Timeout is what is left until the deadline, if there is one, since two clocks
	// may differ. Ended says how the call ended, if it did before it was sent.
	Timeout *time.Duration `json:"timeout,omitempty"`
	Ended   link.Kind      `json:"ended,omitempty"`
	Open    opening        `json:"open,omitzero"`
}

// ownRequest makes a request for one of the cluster's own operations.
func ownRequest(op wire.Op, session string) request {
	return request{Message: wire.Message{Op: op}, Session: session}
}

// An opening has those choices for a new session that a client may make.
type opening struct {
	Root        wire.Text         `json:"root"`
	Protected   wire.Names        `json:"protected,omitempty"`
	Labels      map[string]string `json:"labels,omitempty"`
	Environment wire.Names        `json:"environment,omitempty"`
	Record      []byte            `json:"record,omitzero"`
	ReportBytes int               `json:"report_bytes,omitempty"`
}

// A reply has the fields that belong to its request.
type reply struct {
	wire.Reply
	Error  *wire.Failure `json:"error,omitempty"`
	Opened opened        `json:"opened,omitzero"`
	// Status is the worker's, after an open or a close.
	Status *WorkerStatus `json:"status,omitempty"`
	// Saved is set if the session's record has changed.
	Saved saved `json:"saved,omitzero"`
}

func failed(err error) reply { return reply{Error: wire.FailureOf(err)} }

// saved is a session's record, which its client keeps in case the worker is lost.
type saved struct {
	// Number orders those of one placement, from 1.
	Number int           `json:"number"`
	Record []byte        `json:"record,omitzero"`
	Error  *wire.Failure `json:"error,omitempty"`
}

// opened describes a session that a worker has opened.
type opened struct {
	ID              string       `json:"id"`
	Root            wire.Text    `json:"root"`
	Tool            *driver.Tool `json:"tool"`
	MaxRequestBytes int          `json:"max_request_bytes"`
}

// An offer is a worker's answer to a search.
type offer struct {
	WorkerStatus
	// ID is new each time that a worker starts.
	ID string `json:"id"`
	// Here counts its sessions in the root that the search was for.
	Here int `json:"here,omitempty"`
}
