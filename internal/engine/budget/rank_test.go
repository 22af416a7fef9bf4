package budget

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/messages"
)

// A desk is a holder that writes down the answers to its tickets.
type desk struct {
	*Budget
	answers []string
}

func newDesk(maxServers, maxQueued int) *desk {
	return &desk{Budget: New(config.Fleet{MaxServers: maxServers, MaxStarting: 1, MaxQueued: maxQueued, MaxMemoryMB: 1 << 20})}
}

func (d *desk) ID() string                       { return "" }
func (d *desk) Root() string                     { return "" }
func (d *desk) Family() Holder                   { return d }
func (d *desk) Granted(t *Ticket)                { d.answers = append(d.answers, t.Name) }
func (d *desk) Refused(t *Ticket)                { d.answers = append(d.answers, "no "+t.Name) }
func (d *desk) Recalled(*Ticket, messages.Cause) {}

func (d *desk) want(name string, rank Rank) *Ticket {
	t := NewTicket(d, Program{Name: name, IsChecker: name == "checker", MemoryLimitMB: 1})
	d.Take(News{Kind: Wanted, Ticket: t, Rank: rank}, epoch)
	return t
}

func TestRanksAreServedFromTheTopAndShedFromTheBottom(t *testing.T) {
	d := newDesk(1, 4)
	d.want("running", ForCall)
	d.want("ahead", Ahead)
	raised := d.want("raised", Ahead)
	d.want("write", ForCall)
	d.want("last", Ahead)
	d.want("turn", ForEndOfTurn)
	d.Take(News{Kind: Needed, Ticket: raised, Rank: ForEndOfTurn}, epoch)
	for d.live.Len() > 0 {
		d.Take(News{Kind: Free, Ticket: tickets(&d.live)[0]}, epoch)
	}
	if got := strings.Join(d.answers, ", "); got != "running, no last, turn, raised, write, ahead" || d.queue.size != 0 {
		t.Errorf("the answers are %s, and %d wait", got, d.queue.size)
	}
}

func TestSlowStartHoldsUpNoChecker(t *testing.T) {
	d := newDesk(4, 4)
	d.want("starting", ForCall)
	d.want("waiting", ForCall)
	d.want("checker", ForEndOfTurn)
	if got := strings.Join(d.answers, ", "); got != "starting, checker" {
		t.Errorf("the answers are %s", got)
	}
}
