package supervisor

import (
	"context"
	"time"
)

// An alarm sends a session a message at a time. It also stops when the session ends: a
// timer that a panic had left running would keep the whole engine in memory.
type alarm struct {
	*time.Timer
	release func() bool
}

func (s *Session) after(d time.Duration, m sessionMessage) *alarm {
	timer := time.AfterFunc(d, func() { s.send(m) })
	return &alarm{timer, context.AfterFunc(s.ctx, func() { timer.Stop() })}
}

func (a *alarm) Stop() {
	a.release()
	a.Timer.Stop()
}
