package messages

// This file has the one type of error that a host sees. Its code is for programs, and its message for
// people and models.

// An Error is any failure that the engine reports. Find it with [errors.As].
type Error struct {
	Code Code `json:"code"`
	// Message names the cause and what to do next.
	Message string `json:"message"`
	// Err is the underlying error, such as a context's. It is not stored.
	Err error `json:"-"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Unwrap returns Err.
func (e *Error) Unwrap() error { return e.Err }

// A Code is the stable kind of an [Error].
type Code string

// The codes.
const (
	// CodeInvalidArgument is a bad argument or configuration.
	CodeInvalidArgument Code = "invalid_argument"
	// CodeNoServer is a file that no enabled server handles.
	CodeNoServer Code = "no_server"
	// CodeUnsupported is an action that the session or the server lacks.
	CodeUnsupported Code = "unsupported"
	// CodeDenied is a protected path, or a start that was not approved.
	CodeDenied Code = "denied"
	// CodeUnavailable is a missing program or a sandbox that does not work.
	CodeUnavailable Code = "unavailable"
	// CodeTimeout is a deadline that passed.
	CodeTimeout Code = "timeout"
	// CodeCancelled is a call whose context was cancelled.
	CodeCancelled Code = "cancelled"
	// CodeDiscarded is a call whose server was discarded for another reason.
	CodeDiscarded Code = "discarded"
	// CodeServerFailed is a crash, a broken reply or an error reply.
	CodeServerFailed Code = "server_failed"
	// CodeLimitExceeded is a size or count beyond its limit.
	CodeLimitExceeded Code = "limit_exceeded"
	// CodeOverloaded is a full queue, or a wait in it that ran out.
	CodeOverloaded Code = "overloaded"
	// CodeClosed is a session or engine that has been closed.
	CodeClosed Code = "closed"
)
