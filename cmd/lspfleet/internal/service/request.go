package service

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// An Op is what a [Request] asks for.
type Op string

// The operations.
const (
	// Call runs the lsp tool.
	Call Op = "call"
	// BeforeWrite and AfterWrite surround the write of a file.
	BeforeWrite Op = "before_write"
	AfterWrite  Op = "after_write"
	// AfterShell rescans, and reports the pending checks that have finished.
	AfterShell Op = "after_shell"
	// Hold keeps a session from expiring, and ends it when the caller goes.
	Hold Op = "hold"
	// End closes an agent's child sessions or, with no agent, the whole session.
	End    Op = "end"
	Warm   Op = "warm"
	Status Op = "status"
)

// A Request is one piece of work. With [Reply], it is the daemon's protocol: a
// change that an older peer would misread needs a new version of that.
type Request struct {
	Op Op `json:"op"`
	// Session is a name of the client's choice. The first request opens it.
	Session string `json:"session,omitempty"`
	// An Agent, or another Workspace than the first, gets a child session.
	Agent     string `json:"agent,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Path is the written file.
	Path string `json:"path,omitempty"`
	// Arguments are the tool's. Rescan has the disk looked at before the call.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Rescan    bool            `json:"rescan,omitempty"`
}

// A Reply answers a [Request], in the field that belongs to its operation.
type Reply struct {
	Result messages.Result `json:"result,omitzero"`
	Report messages.Report `json:"report,omitzero"`
	Stats  messages.Stats  `json:"stats,omitzero"`
}

// Errorf makes an error with a code.
func Errorf(code messages.Code, format string, operands ...any) error {
	err := fmt.Errorf(format, operands...)
	return &messages.Error{Code: code, Message: err.Error(), Err: errors.Unwrap(err)}
}

// Coded gives any error the form that clients see. One without a code comes
// from the command's own checks of its input.
func Coded(err error) *messages.Error {
	if err == nil {
		return nil
	}
	coded, ok := errors.AsType[*messages.Error](err)
	switch {
	case !ok:
		return &messages.Error{Code: messages.CodeInvalidArgument, Message: err.Error(), Err: err}
	case coded.Error() == err.Error():
		return coded
	}
	// Several errors were joined: keep the words of them all.
	return &messages.Error{Code: coded.Code, Message: strings.TrimPrefix(err.Error(), string(coded.Code)+": "), Err: err}
}
