package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// A waiter is a call of AfterWrite, Flush or Review, which waits for a report. With isQuery
// it waits for all that the checkers find in one file instead.
type waiter struct {
	kind    account.Kind
	isQuery bool
	callID  uint64
	// paths are the written files, and refused the statuses of those that are not
	// in the workspace.
	paths   []string
	refused []messages.FileStatus
	// unseen says why the workspace could not be looked at, so that changes may be missing.
	unseen error
	// until ends the wait of a write. The others wait for their checks' own deadlines.
	until time.Time
	reply actorkit.Reply[delivery]

	// call is set while it waits.
	call  *account.Call
	timer *alarm
	// checkers are those that it waits for. spared are the servers that it does not wait
	// for, as long as a checker may do their work.
	checkers []*checkerLane
	spared   []*lane
}

type delivery struct {
	report messages.Report
	err    *messages.Error
}

// onWrote records writes even if their call is refused, so that the check is owed.
func (a *sessionActor) onWrote(m wrote) {
	a.openVerdicts()
	a.onChanged(changed{a.Session, m.changes}, true)
	for _, l := range a.checkerLanes() {
		isWritten := slices.ContainsFunc(m.writes, func(w account.Write) bool { return l.concerns(w.Path) })
		l.hasWrites = l.hasWrites || isWritten && l.checker.AtWrites
		l.isUsed = l.isUsed || l.hasWrites
	}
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
	a.waiters = append(a.waiters, w)
	w.call = a.openAccount().OpenAlone(w.kind, w.paths)
	if v := a.openVerdicts(); v != nil {
		v.surveys = 0
		w.checkers = a.awaitedCheckers(w)
	}
	if w.isQuery {
		a.onQuery(w)
		return
	}
	for i := range a.lanes {
		if w.kind == account.Review {
			w.spared = append(w.spared, &a.lanes[i])
		} else {
			a.involve(w, &a.lanes[i])
		}
	}
	if s := a.Session; w.kind == account.AfterWrite {
		w.timer = s.after(time.Until(w.until), waitOver{w, nil})
	}
}

// onQuery has the projects of a query's file judged, though nothing may have changed.
func (a *sessionActor) onQuery(w *waiter) {
	v := a.verdicts
	v.asked = append(v.asked, w.paths[0])
	v.current = nil
	a.changes++ // a survey that is under way lacks the file
	for _, l := range v.lanes {
		l.ledger.Replan()
		if l.run != nil && l.run.phase == preparing {
			a.overtake(l.run)
		}
	}
}

func (a *sessionActor) involve(w *waiter, l *lane) {
	a.account.Involve(w.call, l.server.Index)
	if w.call.Awaits(l.server.Index) {
		l.callID = w.callID
	}
}

// involveServers has reviews wait for the servers whose word has turned out to be needed.
func (a *sessionActor) involveServers() {
	for _, w := range a.waiters {
		w.spared = slices.DeleteFunc(w.spared, func(l *lane) bool {
			n := a.needOf(l.server)
			isNeeded := n == needed || n == helpful
			if isNeeded {
				a.involve(w, l)
			}
			return isNeeded
		})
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
	// A verdict that is only late goes on. One whose call was cancelled is discarded.
	isCancelled := m.err != nil && !errors.Is(m.err, context.DeadlineExceeded) && w.kind != account.Flush
	for _, l := range w.checkers {
		shared := slices.ContainsFunc(a.waiters, func(other *waiter) bool { return other != w && slices.Contains(other.checkers, l) })
		l.isOwed = !isCancelled || l.checker.AtWrites && shared
		if isCancelled && !shared {
			a.endRun(l.run, messages.CauseCancelled)
		}
	}
	a.release(w, m.err)
}

func (a *sessionActor) releaseWaiters() {
	for _, w := range slices.Clone(a.waiters) {
		if a.closing {
			a.release(w, fail.Closed())
		} else if a.isReady(w) {
			a.release(w, nil)
		}
	}
}

func (a *sessionActor) isReady(w *waiter) bool {
	for _, l := range w.checkers {
		if !l.ledger.IsSettled() && !a.verdicts.hasGivenUp(l) {
			return false
		}
	}
	return a.account.Ready(w.call)
}

// release answers a waiter with all that is known by now. A host may not look at a
// report that comes with an error, so nothing is used up on one.
func (a *sessionActor) release(w *waiter, err *messages.Error) {
	d := delivery{err: err}
	w.call.Rule(a.ruling(w))
	switch {
	case w.isQuery:
		a.account.Abandon(w.call)
		d.report = a.answerQuery(w)
		i := slices.Index(a.verdicts.asked, w.paths[0])
		a.verdicts.asked = slices.Delete(a.verdicts.asked, i, i+1)
	case err == nil:
		d.report = a.account.Deliver(w.call, func(r *messages.Report) { a.finishReport(r, w) })
		for _, l := range w.checkers {
			l.hasWrites = l.hasWrites && !l.ledger.IsSettled()
			if w.kind == account.Review {
				l.ledger.Reviewed()
			}
		}
		a.startPause()
	default:
		d.report = a.account.Abandon(w.call)
		a.finishAbandoned(&d.report, w)
	}
	if w.call = nil; w.timer != nil {
		w.timer.Stop()
	}
	a.calls--
	a.waiters = slices.DeleteFunc(a.waiters, func(other *waiter) bool { return other == w })
	w.reply <- d
}
