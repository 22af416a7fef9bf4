package e2e

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// The rig's time-outs are a minute, so a call that ends with any other code
// than timeout was answered because of the fault, and not by the clock.

func TestFailureDiscards(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		command string
		code    messages.Code
		cause   messages.Cause
		says    string
	}{
		"crash":            {"crash boom", messages.CodeServerFailed, messages.CauseFailed, "exit status 3"},
		"EOF":              {"hangup", messages.CodeServerFailed, messages.CauseFailed, "closed its output"},
		"half a frame":     {`print Content-Length: 90\r\n\r\n{ & crash`, messages.CodeServerFailed, messages.CauseFailed, "1 of a frame's 90 bytes"},
		"bad frame":        {`print Content-Length: 3\r\n\r\nabc & hang`, messages.CodeServerFailed, messages.CauseFailed, `"abc"`},
		"two lengths":      {`print Content-Length: 2\r\nContent-Length: 2\r\n\r\n{} & hang`, messages.CodeServerFailed, messages.CauseFailed, "two Content-Length"},
		"bad response":     {"reply [7]", messages.CodeServerFailed, messages.CauseFailed, "bad answer to textDocument/hover"},
		"unasked response": {`print Content-Length: 22\r\n\r\n{\"id\":999,\"result\":11} & hang`, messages.CodeServerFailed, messages.CauseFailed, "999"},
		"error reply":      {"fail -32603 it broke", messages.CodeServerFailed, messages.CauseFailed, "it broke"},
		"huge frame":       {`print Content-Length: 99999999999\r\n\r\n & hang`, messages.CodeLimitExceeded, messages.CauseLimit, "max_frame_bytes"},
		"flood of asks":    {"requests 3000 & hang", messages.CodeLimitExceeded, messages.CauseLimit, "max_server_requests"},
		"balks too often":  {"balk 11 -32801", messages.CodeServerFailed, messages.CauseFailed, "-32801"},
		"no retrigger":     {`balk 1 -32802 {"retriggerRequest":false}`, messages.CodeServerFailed, messages.CauseFailed, "-32802"},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{})
			fails(t, r.Try("daemon & stderr 100 & "+c.command), c.code, c.says, "noise", "fall back to search")
			kit.Contains(t, r.Status().LastError, c.says)
			discarded(t, r, c.cause)
		})
	}
}

// panics has the session ids whose actors are to panic, by kind of actor.
var panics sync.Map

type victim struct {
	actor   actorkit.Actor
	session string
}

func init() {
	actorkit.SetFault(func(actor actorkit.Actor, session string) {
		if _, ok := panics.LoadAndDelete(victim{actor, session}); ok {
			panic("planted in " + actor)
		}
	})
}

func TestPanicDiscards(t *testing.T) {
	t.Parallel()
	for _, actor := range []actorkit.Actor{actorkit.Server, actorkit.Documents, actorkit.Diagnostics} {
		t.Run(string(actor), func(t *testing.T) {
			r := rig(t, fake.Setup{Files: "-- a.fk --\nerror x\n"})
			bystander := r.Go(t.Context(), r.Command("daemon & gate never"))
			r.Reached("never")
			panics.Store(victim{actor, r.ID()}, true)
			_, err := r.Query(t.Context(), diagnostics("a.fk"))
			// The panic can come from the bystander's last message, ahead of this call.
			if fails(t, <-bystander, messages.CodeServerFailed, "planted in "+string(actor)); err != nil {
				fails(t, err, messages.CodeServerFailed, "planted in "+string(actor))
				discarded(t, r, messages.CausePanic)
			}
		})
	}
}

func TestSupervisorPanicEndsOnlyItsSession(t *testing.T) {
	r := rig(t, fake.Setup{})
	child, other := r.With(r.Child()), r.Beside("")
	child.Do("id")
	held := r.Go(t.Context(), r.Command("daemon & gate never"))
	r.Reached("never")
	panics.Store(victim{actorkit.Supervisor, r.ID()}, true)
	fails(t, r.Try("id"), messages.CodeClosed)
	fails(t, <-held, messages.CodeClosed)
	kit.Check(t, r.Close())
	fails(t, child.Try("id"), messages.CodeClosed)
	kit.Equal(t, "the number of processes", len(fake.Running(r.Tag)), 0)
	kit.Equal(t, "the slots in use", r.Engine.Stats().Live, 0)
	kept(t, other)
}

func TestCancellationDiscards(t *testing.T) {
	r := rig(t, fake.Setup{})
	ctx, cancel := context.WithCancel(t.Context())
	cancelled, bystander := r.Go(ctx, r.Command("daemon & gate one")), r.Go(t.Context(), r.Command("gate two"))
	r.Reached("one")
	r.Reached("two")
	cancel()
	err := <-cancelled
	fails(t, err, messages.CodeCancelled)
	kit.Equal(t, "errors.Is(err, context.Canceled)", errors.Is(err, context.Canceled), true)
	fails(t, <-bystander, messages.CodeDiscarded, "call again")
	discarded(t, r, messages.CauseCancelled)
}

func TestCancellationDuringStartDiscards(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{OnStart: "gate start"}})
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := r.Go(ctx, r.Command("id"))
	r.Reached("start")
	kit.Equal(t, "the state", r.Status().State, messages.StateStarting)
	cancel()
	fails(t, <-cancelled, messages.CodeCancelled)
	r.Open("start")
	discarded(t, r, messages.CauseCancelled)
}

func TestCancelledWriteDiscards(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\ncheck gate never\n"})
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	var report messages.Report
	go func() {
		var err error
		report, err = r.AfterWrite(ctx, "a.fk")
		done <- err
	}()
	r.Reached("never")
	cancel()
	fails(t, <-done, messages.CodeCancelled)
	reports(t, report, messages.Unavailable)
	discarded(t, r, messages.CauseCancelled)
}

func TestQueryDeadlineDiscards(t *testing.T) {
	r := rig(t, fake.Setup{Configure: shortQuery})
	fails(t, r.Try("hang"), messages.CodeTimeout, "timeout_seconds")
	discarded(t, r, messages.CauseTimeout)
}

func TestStartDeadlineDiscards(t *testing.T) {
	r := rig(t, fake.Setup{
		Script:    script.Script{OnStart: "hang"},
		Configure: limits(func(l *lspfleet.Limits) { l.StartTimeoutSeconds = 1 }),
	})
	fails(t, r.Try("id"), messages.CodeTimeout, "did not start")
	kit.Equal(t, "the cause", r.Events.Nth(t, 1, messages.EventDiscarded).Cause, messages.CauseTimeout)
	kit.Equal(t, "the number of processes", len(fake.Running(r.Tag)), 0)
}

// expiring is a context whose deadline passes when the test says so.
type expiring struct{ context.Context }

func (e expiring) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestCallersDeadlineDiscards(t *testing.T) {
	r := rig(t, fake.Setup{})
	ctx, expire := context.WithCancel(t.Context())
	done := r.Go(expiring{ctx}, r.Command("gate never"))
	r.Reached("never")
	expire()
	err := <-done
	fails(t, err, messages.CodeTimeout)
	kit.Equal(t, "errors.Is(err, context.DeadlineExceeded)", errors.Is(err, context.DeadlineExceeded), true)
	discarded(t, r, messages.CauseTimeout)
}

func TestRefusalsDiscardNothing(t *testing.T) {
	r := rig(t, fake.Setup{
		Files:     "-- a.fk --\ncall f 1\n",
		Configure: func(c *lspfleet.Config) { c.ExtraActions = []messages.Action{messages.Callers} },
	})
	r.Do("id")
	dead, cancel := context.WithDeadline(t.Context(), time.Time{})
	defer cancel()
	fails(t, <-r.Go(dead, diagnostics("a.fk")), messages.CodeTimeout)
	fails(t, <-r.Go(t.Context(), at(messages.Hover, "a.fk", 1, "absent")), messages.CodeInvalidArgument, "call f 1")
	fails(t, <-r.Go(t.Context(), at(messages.Hover, "a.fk", 0, "absent")), messages.CodeInvalidArgument, "names no declaration")
	fails(t, <-r.Go(t.Context(), at(messages.Callers, "a.fk", 1, "f")), messages.CodeUnsupported, "does not offer")
	fails(t, <-r.Go(t.Context(), at(messages.Callees, "a.fk", 1, "f")), messages.CodeUnsupported, "extra_actions")
	kept(t, r)
}

func TestLeavingTheQueueDiscardsNothing(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { c.Fleet.MaxServers = 1 }})
	busy := r.Go(t.Context(), r.Command("gate busy"))
	r.Reached("busy")
	other := r.Beside("")
	leave := func(ctx context.Context, end func()) error {
		done := other.Go(ctx, other.Command("id"))
		queued(t, r, 1)
		end()
		err := <-done
		queued(t, r, 0)
		return err
	}
	ctx, cancel := context.WithCancel(t.Context())
	fails(t, leave(ctx, cancel), messages.CodeCancelled)
	ctx, cancel = context.WithCancel(t.Context())
	fails(t, leave(expiring{ctx}, cancel), messages.CodeOverloaded, "max_servers")

	impatient := r.Config
	impatient.Limits.SlotWaitSeconds = 1
	third := r.With(r.Engine.NewSession(other.Root(), lspfleet.WithCatalog(impatient)))
	fails(t, third.Try("id"), messages.CodeOverloaded)

	kit.Equal(t, "the other session's starts", other.Status().Starts+third.Status().Starts, 0)
	r.Open("busy")
	kit.Check(t, <-busy)
	kept(t, r)
}

func TestNothingThereIsAnEmptyResult(t *testing.T) {
	r := rig(t, fake.Setup{})
	for command, note := range map[string]string{"reply null": "", "fail 0 sorry, nothing here": "sorry, nothing here"} {
		for _, action := range []messages.Action{messages.Hover, messages.Definition, messages.References} {
			q := r.Command(command)
			q.Action = action
			result := r.Ask(q)
			kit.Equal(t, "the note", result.Note, note)
			kit.Contains(t, result.String(), "no results")
		}
	}
	kept(t, r)

	// For diagnostics the same words would pass for "clean".
	r.Write("a.fk", "check fail 0 nothing here\n")
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeServerFailed)
}

func TestAskAgain(t *testing.T) {
	r := rig(t, fake.Setup{})
	id := r.Do("id")
	for _, balk := range []string{"1 -32801", "5 -32801", `1 -32802 {"retriggerRequest":true}`, "1 -32802"} {
		kit.Equal(t, "the process that answered", r.Do("balk "+balk+" & id"), id)
	}
	kept(t, r)
}

func TestNoReasks(t *testing.T) {
	r := rig(t, fake.Setup{Configure: limits(func(l *lspfleet.Limits) { l.MaxReasks = new(0) })})
	fails(t, r.Try("balk 1 -32801"), messages.CodeServerFailed)
	discarded(t, r, messages.CauseFailed)
}

func TestPendingCheckGoesOnAndHoldsItsSlot(t *testing.T) {
	eachMode(t, fake.Setup{Files: "-- a.fk --\ncheck gate slow\nerror late\n", Configure: shortWait}, func(t *testing.T, r *fake.Rig) {
		report := r.Report("a.fk")
		reports(t, report, messages.Pending)
		lacks(t, report.String(), "no new problems")
		r.Reached("slow")
		r.Do("id") // navigation does not wait for the check
		kit.Equal(t, "the idle servers", r.Engine.Stats().Idle, 0)
		r.Open("slow")
		reports(t, r.Report(), messages.Checked, "a.fk:2 late")
		kit.Equal(t, "a second flush", r.Report().String(), "")
		kept(t, r)
	})
}

func TestPendingCheckTimesOut(t *testing.T) {
	setup := fake.Setup{Files: "-- a.fk --\ncheck hang\n", Configure: func(c *lspfleet.Config) { shortWait(c); shortQuery(c) }}
	eachMode(t, setup, func(t *testing.T, r *fake.Rig) {
		reports(t, r.Report("a.fk"), messages.Pending)
		r.Events.Nth(t, 1, messages.EventDiscarded)
		report := r.Report()
		reports(t, report, messages.Unavailable)
		kit.Equal(t, "the code", report.Files[0].Error.Code, messages.CodeTimeout)
		discarded(t, r, messages.CauseTimeout)
	})
}

func TestGracefulEnds(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		end   func(*fake.Rig)
		cause messages.Cause
	}{
		"stop":       {func(r *fake.Rig) { r.Ask(messages.Query{Action: messages.Stop}) }, messages.CauseStopped},
		"Invalidate": {func(r *fake.Rig) { r.Invalidate() }, messages.CauseInvalidated},
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{
				Script:    script.Script{OnShutdown: "mark farewell"},
				Configure: limits(func(l *lspfleet.Limits) { l.GracefulStopMillis = 10_000 }),
			})
			held := r.Go(t.Context(), r.Command("daemon & gate never"))
			r.Reached("never")
			c.end(r)
			fails(t, <-held, messages.CodeDiscarded)
			r.Reached("farewell")
			discarded(t, r, c.cause)
		})
	}
}

func TestServerThatIgnoresShutdownIsKilled(t *testing.T) {
	r := rig(t, fake.Setup{
		Script:    script.Script{OnShutdown: "hang"},
		Configure: limits(func(l *lspfleet.Limits) { l.GracefulStopMillis = 20 }),
	})
	r.Do("daemon")
	stopped := r.Ask(messages.Query{Action: messages.Stop})
	kit.Equal(t, "the state", stopped.Servers[0].State, messages.StateNotStarted)
	kit.Equal(t, "the number of processes", len(fake.Running(r.Tag)), 0)
	discarded(t, r, messages.CauseStopped)
}

func TestClose(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\n"})
	child := r.With(r.Child())
	held := child.Go(t.Context(), child.Command("daemon & gate never"))
	r.Reached("never")
	r.Do("id")
	kit.Check(t, r.Close())
	kit.Equal(t, "the number of processes", len(fake.Running(r.Tag)), 0)
	kit.Equal(t, "the number of scratches", len(r.Scratches("tmp")), 0)
	kit.Equal(t, "the number of actors", r.Engine.Stats().Actors, 1)
	fails(t, <-held, messages.CodeClosed)

	kit.Check(t, errors.Join(r.Close(), child.Close(), r.Engine.Close(), r.Engine.Close(), r.Close()))
	r.Invalidate()
	_, noChild := r.Child()
	_, noSession := r.NewSession(r.Root())
	_, noReport := r.AfterWrite(t.Context(), "a.fk")
	_, noFlush := r.Flush(t.Context())
	for _, err := range []error{
		noChild, noSession, noReport, noFlush, r.Try("id"),
		r.BeforeWrite(t.Context(), "a.fk"), r.Rescan(t.Context()), r.Engine.Warm(t.Context(), r.Root()),
	} {
		fails(t, err, messages.CodeClosed)
	}
}
