package hook

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file wakes an agent whose turn has ended before its verdict.
//
// Such an agent runs two hooks side by side at the end of a turn. It waits for the first, which reviews as
// usual, and then leaves a file that says whether the verdict is late. The second runs in the background.
// If the verdict is late, that one goes on with the review. Any later event of the main agent's removes the
// file, and so calls it off.

const (
	// WakeWait bounds the wait for a late verdict. It is the longest checker_timeout_seconds.
	WakeWait = time.Hour
	// firstHookWait is longer than the first hook can take.
	firstHookWait = inputWait + 2*stepWait + service.ReviewWait
	// lookGap is the time between two looks at the file.
	lookGap = 100 * time.Millisecond
)

// A WakeCall is the text to wake an agent with. It must go to standard error, with exit status 2.
type WakeCall string

func (c WakeCall) Error() string { return string(c) }

// A turnEnd is the path of the first hook's file.
type turnEnd string

// What the file says.
const (
	inTime = "in time"
	late   = "late"
)

func turnEndOf(address daemon.Address, r service.Request) turnEnd {
	return turnEnd(address.NotePath("end of turn\x00" + r.Session))
}

func (t turnEnd) read() string {
	text, _ := os.ReadFile(string(t))
	return string(text)
}

// write takes the outcome of the first hook's review. An agent is not sent back twice in a turn, so after
// once no verdict is worth the wait.
func (t turnEnd) write(r service.Request, reply service.Reply) {
	text := inTime
	if isLate(reply.Report) && !r.WasJustSentBack && !reply.ShouldSendBack {
		text = late
	}
	_ = settings.WritePrivate(string(t), []byte(text)) // without it, the agent hears at its next event
}

// remove reports whether the file was there. Of two callers, only one finds it.
func (t turnEnd) remove() bool { return os.Remove(string(t)) == nil }

func isLate(r messages.Report) bool {
	return isPending(r) || slices.ContainsFunc(r.Gaps, func(gap messages.Gap) bool { return gap.Code == messages.GapPending })
}

// wake is the second hook.
func wake(ctx context.Context, address daemon.Address, r service.Request, dir string) (outcome, error) {
	if r.Op != service.Review || r.Agent != "" || r.WasJustSentBack {
		return outcome{}, nil
	}
	// It starts no daemon: that would resume a session which has ended.
	review := func(ctx context.Context) (service.Reply, error) {
		conn, err := address.Connect(ctx)
		if err != nil {
			return service.Reply{}, err
		}
		return conn.Do(ctx, readNotes(address, r).inform(r))
	}
	reply, hasCome := turnEndOf(address, r).await(ctx, r.Owner.HasEnded, review)
	if !hasCome {
		return outcome{}, nil
	}
	noted := readNotes(address, r)
	result := outcome{message: tell(r, reply, noted.IsPending, dir), report: reply.Report}
	if !reply.ShouldSendBack {
		// The model is not woken, so it is still due the answer that it was promised.
		return result, nil
	}
	return result, writeNotes(address, r, noted, noted.after(r, reply))
}

// await returns a late verdict, or its first errors. There is none if the verdict was in time, or if the
// agent has gone or has gone on. Its next review then says what there is to say.
func (t turnEnd) await(
	ctx context.Context, isGone func() bool, review func(context.Context) (service.Reply, error),
) (reply service.Reply, hasCome bool) {
	first, cancelFirst := context.WithTimeout(ctx, firstHookWait)
	defer cancelFirst()
	waitUntil(first, func() bool { return t.read() != "" || isGone() })
	isCalledOff := func() bool { return t.read() != late || isGone() }
	if isCalledOff() {
		return reply, false
	}

	ctx, cancel := context.WithTimeout(ctx, WakeWait)
	defer cancel()
	go func() {
		waitUntil(ctx, isCalledOff)
		cancel()
	}()
	for ctx.Err() == nil {
		next := time.Now().Add(service.ReviewWait)
		reply, err := review(ctx)
		if err != nil {
			break
		}
		if reply.ShouldSendBack || !isLate(reply.Report) {
			return reply, t.remove()
		}
		// A review that has not used its time is not repeated at once.
		waitUntil(ctx, func() bool { return !time.Now().Before(next) })
	}
	return reply, false
}

// waitUntil also returns when ctx ends.
func waitUntil(ctx context.Context, holds func() bool) {
	for !holds() {
		select {
		case <-ctx.Done():
			return
		case <-time.After(lookGap):
		}
	}
}
