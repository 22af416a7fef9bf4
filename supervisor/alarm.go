package supervisor

import (
	"context"
	"time"
)

// This file has the timers of a session.

// An alarm sends a session a message at a time. It also stops when the session ends: a
// timer that a panic had left running would keep the whole engine in memory.
type alarm struct {
	*time.Timer
	release func() bool
}

func (s *Session) after(d time.Duration, m sessionMessage) *alarm {
	timer := time.AfterFunc(d, func() { s.send(m) })
	release := context.AfterFunc(s.ctx, func() { timer.Stop() })
	return &alarm{timer, release}
}

func (a *alarm) Stop() {
	a.release()
	a.Timer.Stop()
}
