package hook

import (
	"context"
	"errors"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

// The clock in this test is synctest's.
func TestOnlyALateVerdictIsAwaited(t *testing.T) {
	const verdictAt, never = 3 * time.Minute, 2 * WakeWait
	pending := replyWith(messages.Report{Status: messages.Pending})
	for name, c := range map[string]struct {
		// first is the first hook's reply, and sentBack is in its request.
		first                    service.Reply
		sentBack, fails          bool
		verdict, nextEvent, exit time.Duration
		hasCome                  bool
		endsAt                   time.Duration
	}{
		"late":                 {first: pending, verdict: verdictAt, hasCome: true, endsAt: verdictAt},
		"in time":              {first: service.Reply{}, endsAt: service.ReviewWait},
		"sent back just now":   {first: service.Reply{Reply: pending.Reply, ShouldSendBack: true}, endsAt: service.ReviewWait},
		"sent back earlier":    {first: pending, sentBack: true, endsAt: service.ReviewWait},
		"a new turn":           {first: pending, verdict: verdictAt, nextEvent: time.Minute, endsAt: time.Minute},
		"the agent is killed":  {first: pending, verdict: verdictAt, exit: time.Minute, endsAt: time.Minute},
		"the daemon is gone":   {first: pending, fails: true, endsAt: service.ReviewWait},
		"a check with no end":  {first: pending, verdict: never, endsAt: service.ReviewWait + WakeWait},
		"a turn as it arrives": {first: pending, verdict: verdictAt, nextEvent: verdictAt - time.Millisecond, endsAt: verdictAt},
	} {
		synctest.Test(t, func(t *testing.T) {
			start, end := time.Now(), turnEnd(filepath.Join(t.TempDir(), "notes", "end"))
			time.AfterFunc(service.ReviewWait, func() { end.write(service.Request{WasJustSentBack: c.sentBack}, c.first) })
			if c.nextEvent > 0 {
				time.AfterFunc(c.nextEvent, func() { end.remove() })
			}
			isGone := func() bool { return c.exit > 0 && time.Since(start) >= c.exit }
			review := func(ctx context.Context) (service.Reply, error) {
				if c.fails {
					return service.Reply{}, errors.New("no daemon")
				}
				select {
				case <-time.After(c.verdict - time.Since(start)):
					return service.Reply{ShouldSendBack: true}, nil
				case <-time.After(service.ReviewWait):
					return pending, nil
				case <-ctx.Done():
					return service.Reply{}, ctx.Err()
				}
			}
			_, hasCome := end.await(t.Context(), isGone, review)
			kit.Equal(t, name+": a verdict", hasCome, c.hasCome)
			kit.Equal(t, name+": its end", time.Since(start).Truncate(time.Second), c.endsAt)
		})
	}
}
