package actors

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A task is the goroutine of one call. It has no deadline of its own to keep:
// when the call's passes, the supervisor kills the server, and every wait ends.
//
// Its methods return a [*job.Failure] to have the server discarded, and a
// [*messages.Error] to refuse the call and keep the server.
type task struct {
	*shared
	call  *job.Call
	began time.Time
	// overlays, while set, are shown to the server in place of the disk, and
	// keep every other task from syncing.
	overlays []*workspace.File
	// giveUp, if set, is when a wait for a push ends with errSilent.
	giveUp  time.Time
	drifted []string
	notes   []string
	// observed, changed and progressed are as in [job.Done] and [job.Progress].
	observed   *account.Finding
	changed    []string
	progressed time.Time
}

// serveTasks serves calls that do not overlap. A new goroutine for each would spend
// much of a warm call on growing its stack.
func (l *shared) serveTasks() {
	for {
		select {
		case t := <-l.tasks:
			t.serve()
		case <-l.ctx.Done():
			return
		}
	}
}

func (t *task) serve() {
	t.began = time.Now()
	t.progressed = t.began
	if path := t.guard.Breach(); path != "" {
		t.Notify(job.Breach{Call: t.call, Path: path})
		return
	}
	watch := t.Scratch.Watch()
	defer watch.Stop()
	done := job.Done{Call: t.call}
	var err error
	switch {
	case t.call.Query != nil:
		done.Result, err = t.query(t.call.Query)
		done.Observed = t.observed
	case t.call.Check != nil:
		done.Answer, err = t.check(t.call.Check)
		done.Changed = t.changed
	}
	t.root.Send(t.documents, leave{t})
	if refusal, ok := errors.AsType[*messages.Error](err); ok {
		done.Err, err = refusal, nil
	}
	err = t.distrust(watch, err)
	if err == nil {
		done.MemoryBytes, err = t.measure()
	}
	if err != nil {
		t.report(err)
		return
	}
	t.Notify(done)
}

// report passes a failure on. Any other error means that the server has been
// killed already.
func (t *task) report(err error) {
	if failure, ok := errors.AsType[*job.Failure](err); ok {
		failure.Call = t.call
		t.Notify(failure)
	}
}

// after is the time at which a share of the call's allowance has been used.
func (t *task) after(share float64) time.Time {
	return t.began.Add(time.Duration(share * float64(t.call.Deadline.Sub(t.began))))
}

// A view is the server's documents just after a sync.
type view struct {
	// wanted are the files that were asked for, in order.
	wanted     []synced
	unreported []synced
	open       []*workspace.File
	rewinds    int
}

// changedOthers are the documents that the server must take in before it is asked
// about the wanted ones.
func (v view) changedOthers() []synced {
	return slices.DeleteFunc(slices.Clone(v.unreported), func(d synced) bool { return len(v.wanted) == 1 && d.path == v.wanted[0].path })
}

type synced struct {
	reading
	version int32
}

// sync rechecks every open document, and opens the wanted files. One that can
// no longer be read has an error in the view.
func (t *task) sync(wanted []*workspace.File, renew bool) (view, error) {
	turn := actorkit.NewReply[[]*workspace.File]()
	t.root.Send(t.documents, takeTurn{t, turn})
	open, err := turn.Wait(t.ctx)
	if err != nil {
		return view{}, err
	}

	m := apply{task: t, overlays: t.overlays, renew: renew, reply: actorkit.NewReply[applied]()}
	shown := map[string]*workspace.File{}
	for _, f := range t.overlays {
		shown[f.Path] = f
	}
	current := map[string]reading{}
	read := func(f *workspace.File) reading {
		if overlay := shown[f.Path]; overlay != nil {
			return reading{path: f.Path, file: overlay}
		}
		if _, ok := current[f.Path]; !ok {
			now, err := t.Workspace.Refresh(f)
			current[f.Path] = reading{f.Path, now, err}
		}
		return current[f.Path]
	}
	var v view
	for _, f := range open {
		if r := read(f); r.file != f && shown[f.Path] == nil {
			m.reread = append(m.reread, r)
		}
	}
	for _, f := range wanted {
		r := read(f)
		if v.wanted = append(v.wanted, synced{reading: r}); r.file != nil {
			m.wanted = append(m.wanted, r.file)
		}
	}

	t.root.Send(t.documents, m)
	result, err := m.reply.Wait(t.ctx)
	if err != nil {
		return view{}, err
	}
	for i := range v.wanted {
		if v.wanted[i].file != nil {
			v.wanted[i].version, result.versions = result.versions[0], result.versions[1:]
		}
	}
	for _, path := range result.drifted {
		t.Notify(job.Drift{Call: t.call, Path: path})
		if !slices.Contains(t.drifted, path) {
			t.drifted = append(t.drifted, path)
		}
	}
	v.open, v.unreported, v.rewinds = result.open, result.unreported, result.rewinds
	return v, nil
}

// stale reports whether an open document has changed on disk since a sync.
func (t *task) stale(v view) bool { return slices.ContainsFunc(v.open, t.Workspace.Changed) }

// rewound reports whether the server has been shown earlier texts since a sync,
// by a check that ran beside this task. Its answer may then be about those.
func (t *task) rewound(v view) (bool, error) {
	reply := actorkit.NewReply[int]()
	t.root.Send(t.documents, askRewinds{reply})
	rewinds, err := reply.Wait(t.ctx)
	return rewinds != v.rewinds, err
}

func (t *task) serverState() (serverState, error) {
	reply := actorkit.NewReply[serverState]()
	t.root.Send(t.diagnostics, askState{reply})
	m, err := reply.Wait(t.ctx)
	if m.trouble != "" {
		return m, t.failure(messages.CauseFailed, messages.CodeServerFailed, "cannot answer, since %.1000s", m.trouble)
	}
	return m, err
}

// settle waits for the server's work to end, or until a time if that is set.
func (t *task) settle(until time.Time) (serverState, error) {
	for {
		m, err := t.serverState()
		if err != nil || !m.busy || !until.IsZero() && !time.Now().Before(until) {
			return m, err
		}
		wake := until
		if wake.IsZero() || !m.until.IsZero() && m.until.Before(wake) {
			wake = m.until
		}
		if _, err := pause(t.ctx, wake, m.changed, nil); err != nil {
			return m, err
		}
	}
}

// pause waits for either channel, or until a time if that is set, and reports
// whether the time came.
func pause(ctx context.Context, until time.Time, a, b <-chan struct{}) (expired bool, err error) {
	var timeUp <-chan time.Time
	if !until.IsZero() {
		timer := time.NewTimer(time.Until(until))
		defer timer.Stop()
		timeUp = timer.C
	}
	select {
	case <-a:
	case <-b:
	case <-timeUp:
		return true, nil
	case <-ctx.Done():
	}
	return false, ctx.Err()
}
