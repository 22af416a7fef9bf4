package supervisor

import (
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/ledger"
	"github.com/lspfleet/lspfleet/messages"
)

// A check is the work that some writes make for one server.
type check struct {
	lane *lane
	// paths are the written files, and project the written project files.
	paths, project []string
	callID         uint64
	call           *call
	waiters        []*waiter

	// findings are whole once the call has ended without an error. With partial
	// set they at least cover the written files.
	findings job.Findings
	partial  bool
	err      *messages.Error
	// shown is set once the findings in the written files have been delivered.
	shown bool
	// outdated is set if a file has changed since the server was asked.
	outdated bool
}

// checks is a lane's line of checks. One runs at a time, since each starts from
// the baselines that the one before it leaves.
type checks struct {
	running *check
	// next gathers the writes that come while one runs.
	next *check
	// late are those that ended with nobody waiting.
	late []*check
}

func (cs *checks) outdate() {
	for _, ck := range append(slices.Clip(cs.late), cs.running) {
		if ck != nil {
			ck.outdated = true
		}
	}
}

// absorb takes over another check's files, to look at them afresh.
func (ck *check) absorb(paths, project []string) {
	ck.paths, ck.project = union(ck.paths, paths), union(ck.project, project)
}

func union(a, b []string) []string {
	all := slices.Concat(a, b)
	slices.Sort(all)
	return slices.Compact(all)
}

// schedule has files checked, with those of any late check that is no longer
// current, and returns the check that will do it. It returns nil if there is
// nothing to do.
func (a *sessionActor) schedule(l *lane, w written, callID uint64) *check {
	cs := &l.checks
	if len(w.paths) == 0 && len(w.project) > 0 && a.ledger.Known(l.server.Index, 1) == nil && cs.running == nil {
		w.project = nil // no file is known that could be checked against it
	}
	fresh := &check{lane: l, callID: callID}
	fresh.absorb(w.paths, w.project)
	wrote := len(fresh.paths)+len(fresh.project) > 0
	cs.late = slices.DeleteFunc(cs.late, func(late *check) bool {
		if late.err != nil {
			// A failure is reported, not tried again, unless the file is rewritten.
			late.paths = slices.DeleteFunc(late.paths, func(path string) bool { return slices.Contains(w.paths, path) })
			return len(late.paths)+len(late.project) == 0
		}
		if late.outdated || wrote {
			fresh.absorb(late.paths, late.project)
		}
		return late.outdated || wrote
	})
	if len(fresh.paths)+len(fresh.project) == 0 {
		return nil
	}
	for _, path := range fresh.paths {
		a.ledger.Owe(ledger.Key{Server: l.server.Index, Path: path})
	}

	switch {
	case cs.running == nil:
		a.run(fresh)
		return fresh
	case cs.running.call.Check == nil: // no server has it yet
		cs.running.absorb(fresh.paths, fresh.project)
		return cs.running
	case cs.next == nil:
		cs.next = fresh
		// A flush wants the last word, which the running check no longer has.
		for _, w := range slices.Clone(cs.running.waiters) {
			if w.flush {
				w.leave(cs.running)
				w.join(fresh)
			}
		}
	default:
		cs.next.absorb(fresh.paths, fresh.project)
	}
	return cs.next
}

func (a *sessionActor) run(ck *check) {
	ck.call = &call{server: ck.lane.server, Call: job.Call{ID: ck.callID}, check: ck}
	ck.lane.checks.running = ck
	a.enqueue(ck.call)
}

// orders tells a server what to check, against the baselines as they are now.
func (a *sessionActor) orders(ck *check) *job.Check {
	server := ck.lane.server
	ck.outdated = false
	orders := &job.Check{Known: a.ledger.Known(server.Index, server.Limits.MaxDependents), Project: len(ck.project) > 0}
	for _, path := range ck.paths {
		orders.Written = append(orders.Written, a.ledger.Baseline(ledger.Key{Server: server.Index, Path: path}))
	}
	return orders
}

// finishCheck takes the outcome of a lane's running check.
func (a *sessionActor) finishCheck(l *lane, done job.Done) {
	cs := &l.checks
	ck, next := cs.running, cs.next
	cs.running, cs.next = nil, nil
	if ck.err = done.Err; ck.err == nil {
		ck.findings, ck.outdated = done.Findings, ck.outdated || done.Findings.Stale
	}

	if next != nil && len(ck.waiters) == 0 {
		next.absorb(ck.paths, ck.project)
	} else {
		a.conclude(ck)
	}
	switch {
	case next == nil:
	case ck.err != nil:
		// It was waiting for the same server, and only a new call starts another.
		next.err = ck.err
		a.conclude(next)
	default:
		for _, path := range next.paths {
			a.ledger.Owe(ledger.Key{Server: l.server.Index, Path: path})
		}
		a.run(next)
	}
}

// conclude delivers a check that has ended, or keeps it for the next report.
func (a *sessionActor) conclude(ck *check) {
	if len(ck.waiters) == 0 {
		ck.lane.checks.late = append(ck.lane.checks.late, ck)
		return
	}
	a.settle(ck, ck.err == nil)
	for _, w := range slices.Clone(ck.waiters) {
		w.take(ck, ended(ck), w.leave(ck))
		if len(w.awaited) == 0 {
			a.release(w, nil)
		}
	}
}

func ended(ck *check) messages.CheckStatus {
	if ck.err != nil {
		return messages.Unavailable
	}
	return messages.Checked
}

// settle moves the baselines up to the findings that are being delivered.
func (a *sessionActor) settle(ck *check, whole bool) {
	for _, f := range ck.findings.Files {
		key := ledger.Key{Server: ck.lane.server.Index, Path: f.Path}
		switch {
		case f.Err != nil:
		case f.Dependent:
			a.ledger.Observe(key, f.State)
		default:
			a.ledger.Settle(key, f.State, whole)
		}
	}
}

// waitTimer has a waiter released when its wait runs out.
func (a *sessionActor) waitTimer(w *waiter, until time.Time) {
	s := a.Session
	w.timer = time.AfterFunc(time.Until(until), func() { s.send(waitOver{w, nil}) })
}
