package wire

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the form in which requests and errors travel between processes, as JSON.

// An Op is the name of a kind of request.
type Op string

// A Message is a request on its way.
type Message struct {
	Op        Op              `json:"op"`
	Arguments json.RawMessage `json:"arguments,omitempty"`
}

// Encode makes a message, which shares no memory with the request.
func Encode(request Request) Message {
	arguments, _ := json.Marshal(request) // every request's fields encode
	return Message{Op: request.Traits().Op, Arguments: arguments}
}

// Decode returns the request in a message.
func (m Message) Decode() (Request, error) {
	for _, k := range kinds() {
		if k.op != m.Op {
			continue
		}
		request, err := k.decode(m.Arguments)
		if err != nil {
			return nil, Unreadable(err)
		}
		return request, nil
	}
	return nil, fail.New(messages.CodeUnsupported, "the worker or daemon has no operation %.40q; upgrade it", m.Op)
}

// Unreadable is the error for a call that cannot be decoded.
func Unreadable(cause error) error {
	return fail.New(messages.CodeInvalidArgument, "the call cannot be read (%w); use lspfleet's own client", cause)
}

// A kind is one type of request.
type kind struct {
	op     Op
	decode func(arguments []byte) (Request, error)
}

func kindOf[R Request]() kind {
	var zero R
	return kind{op: zero.Traits().Op, decode: decodeAs[R]}
}

func decodeAs[R Request](arguments []byte) (Request, error) {
	var request R
	if len(arguments) == 0 {
		return request, nil
	}
	err := json.Unmarshal(arguments, &request)
	return request, err
}

// A Failure is an error on its way, with the causes that a host may test for.
type Failure struct {
	Code      messages.Code `json:"code"`
	Message   string        `json:"message"`
	Cancelled bool          `json:"cancelled,omitempty"`
	Expired   bool          `json:"expired,omitempty"`
}

// FailureOf is nil for no error. Of errors that were joined, the first gives the code and
// all give their words.
func FailureOf(err error) *Failure {
	if err == nil {
		return nil
	}
	code := fail.From(err, messages.CodeUnavailable).Code
	return &Failure{
		Code:      code,
		Message:   strings.TrimPrefix(err.Error(), string(code)+": "),
		Cancelled: errors.Is(err, context.Canceled),
		Expired:   errors.Is(err, context.DeadlineExceeded),
	}
}

// Err is the error again. It is nil for a nil failure.
func (f *Failure) Err() error {
	if f == nil {
		return nil
	}
	err := &messages.Error{Code: f.Code, Message: f.Message}
	switch {
	case f.Cancelled:
		err.Err = context.Canceled
	case f.Expired:
		err.Err = context.DeadlineExceeded
	}
	return err
}
