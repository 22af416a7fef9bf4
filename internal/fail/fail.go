// Package fail builds the errors that reach a host.
package fail

import (
	"context"
	"errors"
	"fmt"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// New formats an error. A %w operand stays visible to [errors.Is].
func New(code messages.Code, format string, operands ...any) *messages.Error {
	err := fmt.Errorf(format, operands...)
	cause := errors.Unwrap(err)
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		cause = errors.Join(several.Unwrap()...)
	}
	return &messages.Error{Code: code, Message: plain.Text(err.Error()), Err: cause}
}

// From returns the coded error in err, or else gives err the code.
func From(err error, code messages.Code) *messages.Error {
	if coded, ok := errors.AsType[*messages.Error](err); ok {
		return coded
	}
	return New(code, "%w", err)
}

// Context describes a caller's context that has ended.
func Context(ctx context.Context) *messages.Error {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return New(messages.CodeTimeout, "the caller's deadline passed (%w); allow more time, or fall back to search", ctx.Err())
	}
	return New(messages.CodeCancelled, "the call was cancelled (%w); call again if the answer is still needed", ctx.Err())
}

// Closed is the answer of a session or engine that has been closed.
func Closed() *messages.Error {
	return New(messages.CodeClosed, "the session or its engine is closed; open a new one")
}
