//go:build linux

package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// This file is the checkers' part of the chaos.

// review writes a file that only the checker reads anything into, and ends the turn.
func (a *agent) review(ctx context.Context, text string) (messages.Report, error) {
	if err := errors.Join(a.BeforeWrite(ctx, "turn.fk"), a.write("turn.fk", text)); err != nil {
		return messages.Report{}, err
	}
	if _, err := a.AfterWrite(ctx, "turn.fk"); err != nil {
		return messages.Report{}, err
	}
	return a.Review(ctx)
}

// endTurn wants the error that it has just made, or a gap that says why it is missing.
func (a *agent) endTurn(ctx context.Context) error {
	a.edits++
	mistake := fmt.Sprint(a.name, " turn ", a.edits)
	report, err := a.review(ctx, "strict "+mistake)
	isFound := slices.ContainsFunc(report.Diagnostics, func(d messages.Diagnostic) bool { return d.Message == mistake && d.Confirmed })
	switch {
	case err != nil || isFound:
		return err
	case report.Complete():
		return errors.New("a complete verdict lacks its error:\n" + report.String())
	}
	return &messages.Error{Code: messages.CodeUnavailable, Message: report.String()}
}

func (c *chaos) strikeChecker(a *agent) error {
	defer func() {
		// As somebody else's change, it would have a later verdict go back to the state that hangs.
		_ = a.BeforeWrite(context.Background(), "turn.fk") // the fault may have closed the session
		kit.Check(c.t, a.write("turn.fk", ""))
	}()
	judge := func(command string) func(context.Context) error {
		return func(ctx context.Context) error {
			report, err := a.review(ctx, "judge "+command)
			if err == nil && report.Complete() {
				return errors.New("a failed checker passed for clean: " + command)
			}
			return err
		}
	}
	moment := time.Duration(a.random.IntN(200)) * time.Millisecond
	interrupted := func(interrupt func(context.CancelFunc)) error {
		return c.within(time.Second, func(ctx context.Context) error {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			done := make(chan struct{})
			time.AfterFunc(moment, func() {
				interrupt(cancel)
				close(done)
			})
			defer func() { <-done }()
			return judge("daemon & hang")(ctx)
		})
	}
	switch session := a.Session; a.random.IntN(6) {
	case 0:
		return interrupted(func(cancel context.CancelFunc) { cancel() })
	case 1:
		return interrupted(func(context.CancelFunc) { session.Invalidate() })
	case 2:
		return interrupted(func(context.CancelFunc) { _ = session.Close() })
	case 3:
		c.panics.Store(victim{actorkit.Checker, a.ID()}, true)
		return c.within(5*time.Minute, a.endTurn)
	case 4:
		return c.within(5*time.Minute, judge("daemon & crash"))
	}
	return c.within(5*time.Minute, judge("stderr 100000 & crash"))
}
