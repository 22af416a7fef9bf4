package service

import "context"

// This file says what it means that a hook hangs up. It does so when its own time or its agent's has run
// out, as happens on a busy machine. Nobody has called the work off, and a later event will want its answer.

// A hookContext ends with its hook's connection, as if a deadline had passed. The engine then stops
// waiting and discards nothing, as it would for a cancellation.
type hookContext struct {
	context.Context
	hungUp <-chan struct{}
}

func untilHangUp(connection context.Context) context.Context {
	// A context that is derived from this one must not find the connection's, and take its error.
	return hookContext{context.WithoutCancel(connection), connection.Done()}
}

func (c hookContext) Done() <-chan struct{} { return c.hungUp }

func (c hookContext) Err() error {
	select {
	case <-c.hungUp:
		return context.DeadlineExceeded
	default:
		return nil
	}
}
