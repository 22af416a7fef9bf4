package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/repair"
	"github.com/lspfleet/lspfleet/internal/engine/reports"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps the callers that wait for a report, and answers each when the account
// and the checkers that it waits for are ready.

// A waiter is a call of AfterWrite, Flush or Review. With isQuery it waits for all that
// the checkers find in one file instead.
type waiter struct {
	reports.Call
	isQuery bool
	// isQuiet asks for syntax errors alone.
	isQuiet bool
	callID  uint64
	// until ends the wait of a write. The others wait for their checks' own deadlines.
	until time.Time
	// hasRescanned says that its caller has just looked for changes that nobody reported.
	hasRescanned bool
	reply        actorkit.Reply[delivery]

	// call is set while it waits.
	call  *account.Call
	timer *alarm
	// patience is set while a write that has errors to report still waits for the remaining files.
	patience *alarm
	// checkers are those that it waits for. spared are the servers that it does not wait
	// for, as long as a checker may do their work.
	checkers []*checkerState
	spared   []*serverState
}

type delivery struct {
	report messages.Report
	err    *messages.Error
	// material is nil if the report needs no repairs.
	material *repair.Material
}

func newWaiter(kind account.Kind, callID uint64) *waiter {
	return &waiter{Call: reports.Call{Kind: kind}, callID: callID, reply: actorkit.NewReply[delivery]()}
}

// seen says what the next report of some kind would rest on.
func (a *sessionActor) seen(kind account.Kind) seen {
	files := a.openAccount().Seen(kind)
	return seen{files: files, hasVerdict: a.restsOnResults(kind)}
}

func (a *sessionActor) onWaiter(w *waiter) {
	if err := a.refusal(); err != nil {
		w.reply <- delivery{err: err}
		return
	}
	a.calls++
	a.waiters = append(a.waiters, w)
	w.call = a.openAccount().Open(w.Kind, w.Paths)
	a.awaitCheckers(w)
	if w.isQuiet {
		w.call.MakeQuiet()
	}
	if w.isQuery {
		a.askAbout(w.Paths[0])
		return
	}
	for i := range a.servers {
		if w.Kind == account.Review {
			w.spared = append(w.spared, &a.servers[i])
		} else {
			a.involve(w, &a.servers[i])
		}
	}
	if w.Kind == account.AfterWrite {
		w.timer = a.after(time.Until(w.until), waitOver{w, nil})
		w.patience = a.after(writePatience, patienceOver{w})
	}
}

// writePatience is how long a write waits for a complete report, once it has errors that
// the agent could be working on. Most projects need less.
const writePatience = time.Second

func (w *waiter) endPatience() {
	if w.patience != nil {
		w.patience.Stop()
		w.patience = nil
	}
}

func (a *sessionActor) involve(w *waiter, server *serverState) {
	a.account.Involve(w.call, server.config.Index)
	if w.call.Awaits(server.config.Index) {
		server.callID = w.callID
	}
}

// involveServers has reviews wait for the servers whose word has turned out to be needed.
func (a *sessionActor) involveServers() {
	for _, w := range a.waiters {
		if w.Kind != account.Review {
			continue
		}
		state := a.stateFor(w)
		ruling := state.Ruling()
		w.call.Rule(ruling) // which says what the servers may leave out
		for _, server := range slices.Clone(w.spared) {
			need := state.NeedOf(server.config)
			hasFilesLeft := need == reports.NotNeeded && a.account.LeavesUnchecked(server.config.Index, ruling)
			if need == reports.Needed || need == reports.Helpful || hasFilesLeft {
				w.spared = without(w.spared, server)
				a.involve(w, server)
			}
		}
	}
}

// stateFor gathers what a waiter's report needs, beside the account.
func (a *sessionActor) stateFor(w *waiter) reports.State {
	state := reports.State{Call: w.Call, Catalog: a.spec.Catalog, Role: role, MaxTextBytes: a.spec.MaxReportBytes}
	for _, checker := range a.checkers() {
		state.Checkers = append(state.Checkers, reports.Checker{
			Checker: checker.config, Ledger: &checker.ledger,
			IsAwaited: slices.Contains(w.checkers, checker), HasGivenUp: a.verdicts.hasGivenUp(checker),
			HasHadWrites: checker.writes != noWrites, HasFound: checker.hasFound,
		})
	}
	if a.verdicts != nil && a.verdicts.current != nil {
		state.Case = a.verdicts.current.Case
	}
	return state
}

func (a *sessionActor) onWaitOver(m waitOver) {
	w := m.waiter
	if w.call == nil {
		return
	}
	// A caller whose deadline passes only stops waiting. So does a flush: the checks were never its own.
	isCancelled := m.err != nil && !errors.Is(m.err, context.DeadlineExceeded) && w.Kind != account.Flush
	if isCancelled && w.Kind == account.AfterWrite {
		a.abandonChecks(w, m.err)
	}
	for _, checker := range w.checkers {
		if isCancelled {
			a.cancelVerdict(w, checker)
		} else {
			checker.isPromised = true // a verdict that is only late goes on
		}
	}
	a.release(w, m.err)
}

// abandonChecks is for a write whose caller has cancelled it. It takes the running checks
// with it, though those stay pending.
func (a *sessionActor) abandonChecks(w *waiter, err *messages.Error) {
	for i := range a.servers {
		check := a.servers[i].check
		if check == nil || !w.call.Awaits(i) {
			continue
		}
		isShared := slices.ContainsFunc(a.waiters, func(other *waiter) bool { return other != w && other.call.Awaits(i) })
		if check.instance != nil || !isShared {
			a.abandon(check, err)
		}
	}
}

// cancelVerdict discards a checker's run, unless another call waits for it.
func (a *sessionActor) cancelVerdict(w *waiter, checker *checkerState) {
	isShared := slices.ContainsFunc(a.waiters, func(other *waiter) bool { return other != w && slices.Contains(other.checkers, checker) })
	checker.isPromised = isShared && checker.checksWrites()
	if !isShared {
		a.endRun(checker.run, messages.CauseCancelled)
	}
}

func (a *sessionActor) releaseWaiters() {
	for _, w := range slices.Clone(a.waiters) {
		if a.isClosing {
			a.release(w, fail.Closed())
		} else if a.isReady(w) {
			a.release(w, nil)
		}
	}
}

func (a *sessionActor) isReady(w *waiter) bool {
	for _, checker := range w.checkers {
		if !w.isQuiet && !checker.ledger.HasAllResults() && !a.verdicts.hasGivenUp(checker) {
			return false
		}
	}
	if w.patience != nil {
		return a.account.IsDone(w.call)
	}
	return a.account.Ready(w.call)
}

// release answers a waiter with all that is known by now. A host may not look at a
// report that comes with an error, so nothing counts as reported by one.
func (a *sessionActor) release(w *waiter, err *messages.Error) {
	state := a.stateFor(w)
	w.call.Rule(state.Ruling())
	var report messages.Report
	var material *repair.Material
	switch {
	case w.isQuery:
		a.account.Abandon(w.call)
		report = state.Problems()
		a.stopAskingAbout(w.Paths[0])
	case err != nil:
		report = a.account.Abandon(w.call)
		state.FinishAbandoned(&report)
		material = a.material(w, state, &report)
	case w.isQuiet:
		report = a.account.DeliverSyntax(w.call, func(r *messages.Report) { state.FinishQuiet(r, &a.explained) })
		material = a.material(w, state, &report)
		a.startPause()
	default:
		report = a.account.Deliver(w.call, func(r *messages.Report) {
			state.Finish(r, &a.explained)
			material = a.material(w, state, r)
		})
		for _, checker := range w.checkers {
			checker.markReported(w.Kind)
		}
		a.startPause()
	}
	w.call = nil
	if w.timer != nil {
		w.timer.Stop()
	}
	w.endPatience()
	a.calls--
	a.waiters = without(a.waiters, w)
	w.reply <- delivery{report, err, material}
}
