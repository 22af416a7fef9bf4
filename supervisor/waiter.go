package supervisor

import (
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// A waiter is a call of AfterWrite, Flush or Review, which waits for a report.
type waiter struct {
	kind   account.Kind
	callID uint64
	// paths are the written files, and refused the statuses of those that are not
	// in the workspace.
	paths   []string
	refused []messages.FileStatus
	// until ends the wait of a write. The others wait for their checks' own deadlines.
	until time.Time
	reply actorkit.Reply[delivery]

	// call is set while it waits.
	call  *account.Call
	timer *alarm
}

type delivery struct {
	report messages.Report
	err    *messages.Error
}

// onWrote records writes even if their call is refused, so that the check is owed.
func (a *sessionActor) onWrote(m wrote) {
	a.onChanged(changed{a.Session, m.changes}, true)
	if a.openAccount().Wrote(m.writes); m.waiter != nil {
		a.onWaiter(m.waiter)
	}
}

func (a *sessionActor) onWaiter(w *waiter) {
	if err := a.admit(); err != nil {
		w.reply <- delivery{err: err}
		return
	}
	a.calls++
	w.call, a.waiters = a.openAccount().Open(w.kind, w.paths), append(a.waiters, w)
	for i := range a.lanes {
		if w.call.Awaits(i) {
			a.lanes[i].callID = w.callID
		}
	}
	if s := a.Session; w.kind == account.AfterWrite {
		w.timer = s.after(time.Until(w.until), waitOver{w, nil})
	}
}

func (a *sessionActor) onWaitOver(m waitOver) {
	w := m.waiter
	if w.call == nil {
		return
	}
	// A cancelled write takes the running check with it, though that is still owed.
	// A flush only stops waiting: the checks were never its own.
	for i := 0; i < len(a.lanes) && m.err != nil && w.kind == account.AfterWrite; i++ {
		shared := slices.ContainsFunc(a.waiters, func(other *waiter) bool { return other != w && other.call.Awaits(i) })
		if c := a.lanes[i].check; c != nil && w.call.Awaits(i) && (c.instance != nil || !shared) {
			a.abandon(c, m.err)
		}
	}
	a.release(w, m.err)
}

func (a *sessionActor) releaseWaiters() {
	for _, w := range slices.Clone(a.waiters) {
		if a.closing {
			a.release(w, fail.Closed())
		} else if a.account.Ready(w.call) {
			a.release(w, nil)
		}
	}
}

// release answers a waiter with all that is known by now. A host may not look at a
// report that comes with an error, so nothing is used up on one.
func (a *sessionActor) release(w *waiter, err *messages.Error) {
	d := delivery{err: err}
	if err == nil {
		d.report = a.account.Deliver(w.call, func(r *messages.Report) { finishReport(r, a.spec.Catalog, w) })
	} else {
		d.report = a.account.Abandon(w.call)
	}
	if w.call = nil; w.timer != nil {
		w.timer.Stop()
	}
	a.calls--
	a.waiters = slices.DeleteFunc(a.waiters, func(other *waiter) bool { return other == w })
	w.reply <- d
}
