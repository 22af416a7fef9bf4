package budget

import (
	"slices"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/messages"
)

// A claimant is a session with one ticket, which only notes the budget's answers.
type claimant struct {
	budget                *Budget
	ticket                *Ticket
	isGranted, isRecalled bool
}

func (c *claimant) ID() string                       { return "" }
func (c *claimant) Root() string                     { return "" }
func (c *claimant) Family() Holder                   { return c }
func (c *claimant) Granted(*Ticket)                  { c.isGranted = true }
func (c *claimant) Refused(*Ticket)                  { panic("the queue is full") }
func (c *claimant) Recalled(*Ticket, messages.Cause) { c.isRecalled = true }

func (c *claimant) say(kind Kind, memoryMB int64) {
	c.budget.Take(News{Kind: kind, Ticket: c.ticket, Memory: memoryMB << 20, Cause: messages.CauseFinished}, epoch)
}

func (c *claimant) ask(isChecker bool) {
	c.isGranted, c.isRecalled = false, false
	c.ticket = NewTicket(c, Program{MemoryLimitMB: 4096, IsChecker: isChecker})
	c.say(Wanted, 0)
}

// claimants asks for some slots in a budget that has 1,800 MB to give.
func claimants(count int, areCheckers bool, ownMB int64) (all []*claimant) {
	b := New(config.Fleet{MaxMemoryMB: 2000, MaxServers: 100, MaxStarting: 100, MaxQueued: 100, IdleTimeoutSeconds: 300})
	b.SetOwnMemory(ownMB << 20)
	for range count {
		c := &claimant{budget: b}
		c.ask(areCheckers)
		all = append(all, c)
	}
	return all
}

func wantGranted(t *testing.T, when string, all []*claimant, want int) {
	t.Helper()
	granted := slices.DeleteFunc(slices.Clone(all), func(c *claimant) bool { return !c.isGranted })
	if len(granted) != want {
		t.Errorf("%s, %d slots have been granted, want %d", when, len(granted), want)
	}
}

func TestOnlyFinishedWorkLowersTheExpectedSize(t *testing.T) {
	for areCheckers, end := range map[bool]Kind{true: Free, false: Used} {
		all := claimants(8, areCheckers, 0)
		wantGranted(t, "at first", all, 3)
		all[0].say(Measured, 30)
		wantGranted(t, "when one has just begun", all, 3)
		all[0].say(Measured, 200)
		all[0].say(end, 200)
		wantGranted(t, "when one has turned out small", all, 8)
	}
}

func TestOwnMemoryLeavesLessForThePrograms(t *testing.T) {
	wantGranted(t, "with 400 MB", claimants(8, false, 400), 2)
	wantGranted(t, "with more than the budget", claimants(8, false, 3000), 1)
}

func TestOvergrownCheckersRunInTurn(t *testing.T) {
	all := claimants(2, true, 0)
	first, second := all[0], all[1]
	first.say(Measured, 1000)
	second.say(Measured, 700)
	if first.isRecalled || second.isRecalled {
		t.Fatal("a checker was recalled while both fit")
	}
	first.say(Measured, 1200)
	first.say(Measured, 1900)
	if first.isRecalled || !second.isRecalled {
		t.Fatalf("recalled: the first %t, the second %t", first.isRecalled, second.isRecalled)
	}
	second.say(Free, 0)
	second.ask(true)
	wantGranted(t, "while the first runs", all, 1)
	first.say(Free, 0)
	wantGranted(t, "after it", all, 2)
}
