package supervisor

import (
	"cmp"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/ledger"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// written is what one AfterWrite means for one server.
type written struct{ paths, project []string }

// A waiter is a call of AfterWrite or Flush, which waits for checks.
type waiter struct {
	callID uint64
	// writes has an entry for each lane.
	writes []written
	// changed are the files of late checks that the caller found changed.
	changed []string
	flush   bool
	// until ends the wait of a write. A flush waits for its checks' own deadlines.
	until time.Time
	reply actorkit.Reply[delivery]

	timer *time.Timer
	// awaited says of each check whether its findings in the written files had
	// been shown before this waiter came.
	awaited  map[*check]bool
	delivery delivery
	released bool
}

// A delivery is what a report is made from.
type delivery struct {
	parts []part
	err   *messages.Error
}

// A part is the state of one check.
type part struct {
	server         string
	paths, project []string
	status         messages.CheckStatus
	err            *messages.Error
	findings       job.Findings
	// repeat is set if the findings in the written files were in an earlier report.
	repeat bool
}

func (w *waiter) handle(a *sessionActor) {
	if err := a.admit(); err != nil {
		w.released = true
		w.reply <- delivery{err: err}
		return
	}
	a.calls++
	for i := range a.lanes {
		l := &a.lanes[i]
		for _, late := range l.checks.late {
			late.outdated = late.outdated || slices.ContainsFunc(late.findings.Files, func(f job.Finding) bool { return slices.Contains(w.changed, f.Path) })
		}
		ck := a.schedule(l, w.writes[i], w.callID)
		if w.flush {
			ck = cmp.Or(l.checks.next, l.checks.running)
		}
		if ck != nil {
			w.join(ck)
		}
	}
	if len(w.awaited) == 0 {
		a.release(w, nil)
	} else if !w.flush {
		a.waitTimer(w, w.until)
	}
}

func (w *waiter) join(ck *check) {
	if w.awaited == nil {
		w.awaited = map[*check]bool{}
	}
	w.awaited[ck], ck.waiters = ck.shown, append(ck.waiters, w)
}

func (w *waiter) leave(ck *check) (repeat bool) {
	repeat = w.awaited[ck]
	delete(w.awaited, ck)
	ck.waiters = slices.DeleteFunc(ck.waiters, func(other *waiter) bool { return other == w })
	return repeat
}

func (w *waiter) take(ck *check, status messages.CheckStatus, repeat bool) {
	w.delivery.parts = append(w.delivery.parts, part{ck.lane.server.Name, ck.paths, ck.project, status, ck.err, ck.findings, repeat})
}

// takeNames reports a check as pending, with none of its findings.
func (w *waiter) takeNames(ck *check) {
	w.take(&check{lane: ck.lane, paths: ck.paths, project: ck.project}, messages.Pending, false)
}

// waitOver says that a waiter's time has run out, or with an error, that its
// context has ended.
type waitOver struct {
	waiter *waiter
	err    *messages.Error
}

func (m waitOver) handle(a *sessionActor) {
	w := m.waiter
	if w.released {
		return
	}
	w.delivery.err = m.err
	// A cancelled write takes its checks with it. A flush only stops waiting:
	// the checks were never its own.
	for i := 0; i < len(a.lanes) && m.err != nil && !w.flush; i++ {
		cs := &a.lanes[i].checks
		_, running := w.awaited[cs.running]
		_, next := w.awaited[cs.next]
		if running && (cs.running.call.instance != nil || len(cs.running.waiters) == 1) || next && cs.running.call.instance != nil {
			a.abandon(cs.running.call, m.err)
		}
	}
	a.release(w, m.err)
}

// release answers a waiter with all that is known by now.
func (a *sessionActor) release(w *waiter, err *messages.Error) {
	if w.released {
		return
	}
	w.released = true
	a.calls--
	if w.timer != nil {
		w.timer.Stop()
	}
	// A host may not look at a report that comes with an error, so nothing more
	// is used up on it.
	deliver := cmp.Or(err, w.delivery.err) == nil && !a.closing
	for i := range a.lanes {
		cs := &a.lanes[i].checks
		for _, ck := range []*check{cs.running, cs.next} {
			if _, mine := w.awaited[ck]; mine {
				a.takePending(w, ck, deliver)
			} else if ck != nil && len(ck.waiters) == 0 {
				w.takeNames(ck)
			}
		}
		cs.late = slices.DeleteFunc(cs.late, func(late *check) bool { return deliver && a.takeLate(w, late) })
	}
	if a.closing {
		w.delivery.err = fail.Closed()
	}
	w.reply <- w.delivery
}

// takePending reports a check that goes on, with what it has found so far.
func (a *sessionActor) takePending(w *waiter, ck *check, deliver bool) {
	repeat := w.leave(ck)
	if !deliver || !ck.partial || ck.outdated {
		w.takeNames(ck)
		return
	}
	a.settle(ck, false)
	w.take(ck, messages.Pending, repeat)
	ck.shown = true
}

// takeLate reports a check that ended with nobody waiting, and whether it is
// done with. One that is outdated stays, for the next call to run again.
func (a *sessionActor) takeLate(w *waiter, ck *check) bool {
	if ck.outdated && ck.err == nil {
		w.takeNames(ck)
		return false
	}
	if ck.outdated {
		ck.findings = job.Findings{}
	}
	a.settle(ck, ck.err == nil)
	w.take(ck, ended(ck), ck.shown)
	return true
}

// askLate lists the files that undelivered findings are about, so that a caller
// can see whether they are still current.
type askLate struct {
	reply actorkit.Reply[[]*workspace.File]
}

func (m askLate) handle(a *sessionActor) {
	var files []*workspace.File
	for i := range a.lanes {
		for _, late := range a.lanes[i].checks.late {
			for _, f := range late.findings.Files {
				if f.File != nil {
					files = append(files, f.File)
				}
			}
		}
	}
	m.reply <- files
}

// expect records the state of files that are about to be written.
type expect struct {
	key   ledger.Key
	state *ledger.State
}

func (m expect) handle(a *sessionActor) { a.ledger.Expect(m.key, m.state) }
