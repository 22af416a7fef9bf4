package actorkit

import (
	"context"
	"time"
)

// Pause waits for either channel, or until a time, and reports whether the time came.
// A nil channel and the zero time are not waited for.
func Pause(ctx context.Context, until time.Time, a, b <-chan struct{}) (expired bool, err error) {
	var timeUp <-chan time.Time
	if !until.IsZero() {
		timer := time.NewTimer(time.Until(until))
		defer timer.Stop()
		timeUp = timer.C
	}
	select {
	case <-a:
	case <-b:
	case <-timeUp:
		return true, nil
	case <-ctx.Done():
	}
	return false, ctx.Err()
}

// SleepUntil waits until a time, or until ctx ends.
func SleepUntil(ctx context.Context, until time.Time) error {
	_, err := Pause(ctx, until, nil, nil)
	return err
}
