package cluster

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is what clients and workers say to each other, as JSON. A change that
// an older peer would misread needs a new link.Protocol.

// An op is a method of a session.
type op string

const (
	opOpen          op = "open"
	opClose         op = "close"
	opCloseAll      op = "close_all"
	opQuery         op = "query"
	opStart         op = "start"
	opFiles         op = "files"
	opProjects      op = "projects"
	opRescan        op = "rescan"
	opInvalidate    op = "invalidate"
	opBeforeTurn    op = "before_turn"
	opBeforeWrite   op = "before_write"
	opRemember      op = "remember"
	opAfterWrite    op = "after_write"
	opBeforeCommand op = "before_command"
	opAfterCommand  op = "after_command"
	opFlush         op = "flush"
	opReview        op = "review"
	opCheckSince    op = "check_since"
)

// A request is a call. It has no place for a program, an argument or a limit: those
// are the worker's alone.
type request struct {
	Op op `json:"op"`
	// Session is the session's ID or, for an open, its parent's.
	Session string `json:"session,omitempty"`
	// Timeout is what is left until the deadline, if there is one, since two clocks
	// may differ. Ended says how the call ended, if it did before it was sent.
	Timeout *time.Duration `json:"timeout,omitempty"`
	Ended   link.Kind      `json:"ended,omitempty"`

	// Name is the one root, server, folder, revision or path that the call is about.
	Name exact `json:"name,omitempty"`
	// Paths are those to be written or, for an open, to be protected.
	Paths  []exact           `json:"paths,omitempty"`
	Labels map[string]string `json:"labels,omitempty"`
	// Query has its path in Name, and its symbol in Symbol.
	Query  messages.Query `json:"query,omitzero"`
	Symbol exact          `json:"symbol,omitempty"`
	// Writes have their paths in Paths.
	Writes []messages.Written `json:"writes,omitempty"`
	Text   []byte             `json:"text,omitzero"`
	// Record and ReportBytes are for an open.
	Record      []byte `json:"record,omitzero"`
	ReportBytes int    `json:"report_bytes,omitempty"`
}

// A reply has the fields that belong to its request.
type reply struct {
	Error    *failure           `json:"error,omitempty"`
	Result   messages.Result    `json:"result,omitzero"`
	Report   messages.Report    `json:"report,omitzero"`
	Names    []exact            `json:"names,omitempty"`
	Projects []messages.Project `json:"projects,omitzero"`
	Opened   opened             `json:"opened,omitzero"`
	// Status is the worker's, after an open or a close.
	Status *WorkerStatus `json:"status,omitempty"`
	// Saved is set if the session's record has changed.
	Saved saved `json:"saved,omitzero"`
}

// saved is a session's record, which its client keeps in case the worker is lost.
type saved struct {
	// Number orders those of one placement, from 1.
	Number int      `json:"number"`
	Record []byte   `json:"record,omitzero"`
	Error  *failure `json:"error,omitempty"`
}

type opened struct {
	ID              string       `json:"id"`
	Root            exact        `json:"root"`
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

// exact is a string that may not be UTF-8, as a file's name. JSON would change it.
type exact string

func (e exact) MarshalText() ([]byte, error) {
	return base64.StdEncoding.AppendEncode(nil, []byte(e)), nil
}

func (e *exact) UnmarshalText(text []byte) error {
	data, err := base64.StdEncoding.AppendDecode(nil, text)
	*e = exact(data)
	return err
}

func convert[To, From ~string](from []From) (to []To) {
	for _, text := range from {
		to = append(to, To(text))
	}
	return to
}

// A failure is an error, with the causes that a host may test for.
type failure struct {
	Code      messages.Code `json:"code"`
	Message   string        `json:"message"`
	Cancelled bool          `json:"cancelled,omitempty"`
	Expired   bool          `json:"expired,omitempty"`
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	// Of errors that were joined, the first gives the code and all give their words.
	code := fail.From(err, messages.CodeUnavailable).Code
	return &failure{code, strings.TrimPrefix(err.Error(), string(code)+": "), errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded)}
}

func (f *failure) err() error {
	if f == nil {
		return nil
	}
	err := &messages.Error{Code: f.Code, Message: f.Message}
	if f.Cancelled {
		err.Err = context.Canceled
	} else if f.Expired {
		err.Err = context.DeadlineExceeded
	}
	return err
}
