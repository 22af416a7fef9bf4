package supervisor

import (
	"runtime/metrics"
	"time"

	"github.com/lspfleet/lspfleet/internal/engine/budget"
	"github.com/lspfleet/lspfleet/internal/engine/job"
)

// This file gives the budget the sizes that come with no other news: of a server in the
// middle of a call, and of the engine's own process.

func (a *sessionActor) onServerMeasured(in *instance, m job.Measured) {
	if in.phase == ready && len(in.calls) > 0 {
		a.fleet.send(slotNews{Kind: budget.Measured, Ticket: in.ticket, Memory: m.MemoryBytes})
	}
}

// ownMemoryGap spares rapid calls from measuring a process that cannot have grown by much.
const ownMemoryGap = 100 * time.Millisecond

func (a *fleetActor) measureOwnMemory() {
	if !a.host.CountsOwnMemory || time.Now().Before(a.ownMemoryDue) {
		return
	}
	a.ownMemoryDue = time.Now().Add(ownMemoryGap)
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	mapped, released := samples[0].Value.Uint64(), samples[1].Value.Uint64()
	a.budget.SetOwnMemory(int64(mapped - released))
}
