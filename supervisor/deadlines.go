package supervisor

import (
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/progress"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file decides what it means that the timer of a call or of a start has rung. A query's caller
// is answered on time, come what may. But a server that is visibly at work is kept until its ceiling,
// so that its work is not lost. The timer is then set again.

func (a *sessionActor) onExpired(c *call) {
	// The timer may have been stopped or reset since it rang.
	if c.isAnswered || c.due.IsZero() || time.Now().Before(c.due) {
		return
	}
	in := c.instance
	switch {
	case in == nil:
		a.onWaitExpired(c)
	case in.phase == ending:
		a.refuse(c, in.err)
	case in.phase == starting:
		a.onHoldExpired(c)
	default:
		a.onAnswerExpired(c)
	}
}

// onWaitExpired is for a call that has no server. A check waits on for a slot: those who hold the
// slots are at work, or they would have been evicted.
func (a *sessionActor) onWaitExpired(c *call) {
	limits := c.server.Limits
	left := progress.LimitOf(limits, limits.SlotWaitSeconds).Ceiling - time.Since(c.since)
	in := a.servers[c.server.Index].instance
	awaitsSlot := in != nil && in.phase != preparing
	if c.Check != nil && awaitsSlot && left > 0 {
		a.setTimer(c, left)
		return
	}
	a.refuse(c, a.stillWaiting(c, nil))
}

// onHoldExpired is for a query whose server is still starting.
func (a *sessionActor) onHoldExpired(c *call) {
	a.onStartExpired(c.instance)
	if c.instance.phase == starting {
		const text = "%s did not start within %d s (timeout_seconds), but is still at it. Fall back to search, or call again later"
		a.refuse(c, fail.New(messages.CodeTimeout, text, c.server.Name, c.server.Limits.StartTimeoutSeconds))
	}
}

func (a *sessionActor) onAnswerExpired(c *call) {
	name, limits := c.server.Name, c.server.Limits
	limit := progress.LimitOf(limits, limits.QueryTimeoutSeconds)
	if left := limit.Left(c.since, c.instance.workedAt); left > 0 {
		a.setTimer(c, left)
		if c.Query != nil && !a.isWarming {
			const text = "%s gave no answer within %d s (timeout_seconds), but is still at work; nothing was checked. " +
				"Fall back to search, or call again later"
			c.dismissCaller(fail.New(messages.CodeTimeout, text, name, limits.QueryTimeoutSeconds))
		}
		return
	}
	err := fail.New(messages.CodeTimeout,
		"%s gave no answer within %d s, and was discarded; nothing was checked. Fall back to search, or raise timeout_seconds",
		name, limits.QueryTimeoutSeconds)
	if limit.IsAtCeiling(c.since) {
		err = fail.New(messages.CodeTimeout,
			"%s worked for %.0f s with no answer, and was discarded; nothing was checked. Fall back to search, or raise max_timeout_factor",
			name, limit.Ceiling.Seconds())
	}
	a.discard(c.instance, discarding{cause: messages.CauseTimeout, culprit: c, err: err})
}

func (a *sessionActor) onStartExpired(in *instance) {
	if in.phase != starting {
		return
	}
	name, limits := in.server.config.Name, in.server.config.Limits
	limit := progress.LimitOf(limits, limits.StartTimeoutSeconds)
	if left := limit.Left(in.spawnedAt, in.workedAt); left > 0 {
		in.startTimer.Reset(left)
		return
	}
	err := fail.New(messages.CodeTimeout, "%s did not start within %d s (timeout_seconds)", name, limits.StartTimeoutSeconds)
	if limit.IsAtCeiling(in.spawnedAt) {
		err = fail.New(messages.CodeTimeout, "%s worked for %.0f s, and did not start (max_timeout_factor)", name, limit.Ceiling.Seconds())
	}
	a.discard(in, discarding{cause: messages.CauseTimeout, err: err, explain: true})
}

func (a *sessionActor) onRunExpired(run *checkerRun) {
	limits := run.checker.config.Limits
	ceiling := progress.LimitOf(limits, limits.SlotWaitSeconds).Ceiling
	left := ceiling - time.Since(run.began)
	switch {
	case run.phase == preparing:
		err := fail.New(messages.CodeTimeout, "it was not planned and approved within %d s (slot_wait_seconds)", limits.SlotWaitSeconds)
		a.failRun(run, messages.CauseTimeout, err)
	case run.phase == queued && left > 0:
		run.timer.Reset(left)
	case run.phase == queued:
		err := fail.New(messages.CodeOverloaded, "no slot came free within %.0f s (fleet.max_servers)", ceiling.Seconds())
		a.failRun(run, messages.CauseTimeout, err)
	}
}
