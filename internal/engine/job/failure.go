package job

import (
	"encoding/json"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file words the failures for which a server is discarded.

// A Failure says that the server must be discarded.
type Failure struct {
	Cause messages.Cause
	Err   *messages.Error
	// Call is the call that failed, or nil if the failure is every call's.
	Call *Call
}

func (f *Failure) Error() string { return f.Err.Error() }

// Fail words a failure as the name of a server, and then what it did.
func Fail(server string, cause messages.Cause, code messages.Code, format string, operands ...any) *Failure {
	return &Failure{Cause: cause, Err: fail.New(code, server+" "+format, operands...)}
}

// Broken is the failure of a server that has crashed or broken the protocol.
func Broken(server, format string, operands ...any) *Failure {
	return Fail(server, messages.CauseFailed, messages.CodeServerFailed, format, operands...)
}

// OverLimit is the failure of a server that has passed a limit.
func OverLimit(server, format string, operands ...any) *Failure {
	return Fail(server, messages.CauseLimit, messages.CodeLimitExceeded, format, operands...)
}

// maxQuoteChars bounds a server's own words in an error or a note.
const maxQuoteChars = 500

// Quote makes a server's own words fit for an error or a note.
func Quote(words string) string { return plain.Line(words, maxQuoteChars) }

// Decode reads a server's reply to a request. An error reply, or one that cannot be
// read, is a [*Failure].
func Decode[T any](server, method string, reply *framing.Message, decode func(json.RawMessage) (T, error)) (T, error) {
	if e := reply.Error; e != nil {
		var none T
		return none, Broken(server, "answered %s with error %d: %s", method, e.Code, Quote(e.Message))
	}
	value, err := decode(reply.Result)
	if err != nil {
		return value, Broken(server, "sent a bad answer to %s: %w", method, err)
	}
	return value, nil
}
