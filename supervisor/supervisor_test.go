package supervisor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/budget"
	"github.com/lspfleet/lspfleet/internal/engine/eviction"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/observe"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A bench is a fleet with one slot, in which no process ever starts: its approver
// never answers. Its clock moves only when everything waits.
type bench struct {
	*Fleet
	t    *testing.T
	spec job.Session
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func onBench(t *testing.T, test func(b *bench)) {
	server := config.Server{Name: "toy", Command: must(os.Executable()), Extensions: []string{"x"}}
	spec := job.Session{
		Catalog:   must(catalog.Build(config.Config{Safety: config.SafetyStrict, Servers: []config.Server{server}})),
		Workspace: must(workspace.Open(t.TempDir(), workspace.Policy{MaxFileBytes: 1 << 10})),
	}
	limits := must(catalog.Fleet(config.Fleet{MaxServers: 1, IdleTimeoutSeconds: 60}))
	synctest.Test(t, func(t *testing.T) {
		store := must(scratch.Open(t.TempDir(), ""))
		f := NewFleet(job.Host{Budget: limits, Store: store, Events: observe.NewEvents(nil, nil), Approver: func(ctx context.Context, _ messages.Approval) error {
			<-ctx.Done()
			return ctx.Err()
		}})
		defer func() {
			if err := errors.Join(f.Close(), store.Close()); err != nil {
				t.Error(err)
			}
		}()
		test(&bench{f, t, spec})
	})
}

// claim asks for a slot, for a session whose inbox nobody but the test reads.
func (b *bench) claim() claim {
	s := &Session{spec: b.spec, fleet: b.Fleet}
	s.routines.Close()
	c := claim{s, s.newTicket(programOf(b.spec.Catalog.Servers[0]))}
	c.say(budget.Wanted)
	return c
}

type claim struct {
	session *Session
	ticket  *budget.Ticket
}

func (c claim) say(kind budget.Kind) { c.session.tellFleet(kind, c.ticket) }

// wantAnswers lets some time pass, and checks what a ticket's session has been told.
func (b *bench) wantAnswers(after time.Duration, t claim, want ...string) {
	b.t.Helper()
	<-time.After(after)
	synctest.Wait()
	var got []string
	for _, m := range t.session.inbox.take() {
		if recall, ok := m.(slotRecalled); ok {
			got = append(got, string(recall.cause))
		} else {
			got = append(got, fmt.Sprintf("%T", m))
		}
	}
	if !slices.Equal(got, want) {
		b.t.Fatalf("the session was told %q, want %q", got, want)
	}
}

const granted = "supervisor.slotGranted"

func TestIdleServerLingersAndThenMakesRoom(t *testing.T) {
	onBench(t, func(b *bench) {
		first, second := b.claim(), b.claim()
		b.wantAnswers(0, first, granted)
		first.say(budget.Idle)
		b.wantAnswers(eviction.MinHold-time.Millisecond, first)
		b.wantAnswers(time.Millisecond, first, "budget")
		b.wantAnswers(time.Second, second) // the slot is taken until the tree is gone
		first.say(budget.Free)
		b.wantAnswers(0, second, granted)

		second.say(budget.Idle)
		b.wantAnswers(time.Minute-time.Millisecond, second)
		b.wantAnswers(time.Millisecond, second, "idle")
	})
}

func TestBusyServerGivesWayAfterItsTurn(t *testing.T) {
	onBench(t, func(b *bench) {
		first := b.claim()
		b.claim()
		b.wantAnswers(0, first, granted)
		for range 2 {
			first.say(budget.Used)
			b.wantAnswers(budget.MinTurn*3/4, first)
		}
		first.say(budget.Used)
		b.wantAnswers(0, first, "budget")
	})
}

func TestWriteWaitsItsTimeAndStaysPending(t *testing.T) {
	onBench(t, func(b *bench) {
		s, began := must(b.Open(nil, b.spec)), time.Now()
		for _, step := range []struct {
			call   func(context.Context) (messages.Report, error)
			status messages.CheckStatus
			ends   time.Duration
		}{
			{func(ctx context.Context) (messages.Report, error) { return s.AfterWrite(ctx, "a.x") }, messages.Pending, 5 * time.Second},
			{s.Flush, messages.Unavailable, 30 * time.Second},
			{s.Flush, messages.Skipped, 30 * time.Second},
			{s.Review, messages.Unavailable, 60 * time.Second},
		} {
			if r := must(step.call(b.t.Context())); r.Status != step.status || time.Since(began) != step.ends {
				b.t.Fatalf("%s after %v, want %s after %v:\n%s", r.Status, time.Since(began), step.status, step.ends, r)
			}
		}
	})
}

// If the write waited for the fleet, everything would be blocked, and the test would fail for that.
func TestWriteIsNotHeldUpByTheFleet(t *testing.T) {
	onBench(t, func(b *bench) {
		writer, other := must(b.Open(nil, b.spec)), must(b.Open(nil, b.spec))
		if err := other.Remember("a.x", nil); err != nil {
			b.t.Fatal(err)
		}
		stuck := make(actorkit.Reply[messages.Stats])
		b.send(askStats{stuck})
		if r := must(writer.AfterWrite(b.t.Context(), "notes.txt")); r.Status != messages.Skipped {
			b.t.Error(r)
		}
		<-stuck
	})
}

func TestSlotThatComesJustAfterACloseStartsNoServer(t *testing.T) {
	onBench(t, func(b *bench) {
		first, spec := b.claim(), b.spec
		spec.Catalog = must(catalog.Build(config.Config{Servers: []config.Server{{Name: "toy", Command: must(os.Executable()), Extensions: []string{"x"}}}}))
		s := must(b.Open(nil, spec))
		must(s.AfterWrite(b.t.Context(), "a.x")) // which leaves it in the queue
		synctest.Wait()
		// Both messages are in the inbox when the supervisor next looks.
		s.inbox.messages = []sessionMessage{closeSupervisor{}}
		first.say(budget.Free)
		synctest.Wait()
		m := askStatus{actorkit.NewReply[[]messages.ServerStatus]()}
		s.send(m)
		if status := <-m.reply; status[0].Starts != 0 {
			b.t.Errorf("a closed session has %+v", status)
		}
	})
}
