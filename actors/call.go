package actors

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file runs one call, on a goroutine that may wait. Package check decides what to
// ask. To it the call is a [check.Server], whose methods are messages to the three actors.

// progressGap spares the supervisor news of answers that come in quick succession.
const progressGap = 100 * time.Millisecond

// A call is a [job.Call] in progress. It keeps no deadline: when that passes, the
// supervisor kills the server, and every wait ends.
type call struct {
	*shared
	order *job.Call
	// drifted are the open files that it found changed, with no write reported.
	drifted      []string
	lastProgress time.Time
}

// serveCalls serves calls that do not overlap. A new goroutine for each would spend much
// of a warm call on growing its stack.
func (s *shared) serveCalls() {
	for {
		select {
		case next := <-s.calls:
			next.serve()
		case <-s.ctx.Done():
			return
		}
	}
}

func (c *call) serve() {
	c.watch.begin()
	defer c.watch.end()
	c.lastProgress = time.Now()
	if path := c.guard.Breach(); path != "" {
		c.Notify(job.Breach{Call: c.order, Path: path})
		return
	}
	watch := c.Scratch.Watch()
	defer watch.Stop()

	stopMeter := c.meterMemory()
	done, err := c.work()
	stopMeter()
	c.root.Send(c.documents, leave{c})
	if refusal, ok := errors.AsType[*messages.Error](err); ok {
		// The call is refused, and the server is kept.
		done.Err = refusal
		err = nil
	}
	err = cmp.Or(c.checkScratch(watch), err)
	if err == nil {
		done.MemoryBytes, err = c.measure()
	}
	if err != nil {
		c.reportFailure(err, c.order)
		return
	}
	c.Notify(done)
}

func (c *call) work() (job.Done, error) {
	switch {
	case c.order.Query != nil:
		reply, err := check.Query(c.ctx, c, c.setting, c.order.Query, c.order.Deadline)
		reply.Result.Drifted = c.drifted
		return job.Done{Call: c.order, Result: reply.Result, Next: reply.Next, Observed: reply.Observed}, err
	case c.order.Check != nil:
		outcome, err := check.Run(c.ctx, c, c.setting, c.order.Check, c.order.Deadline)
		outcome.Answer.Drifted = c.drifted
		return job.Done{Call: c.order, Answer: outcome.Answer, Changed: outcome.Changed}, err
	case c.order.Preload != nil:
		outcome, err := check.Run(c.ctx, c, c.setting, c.order.Preload, c.order.Deadline)
		return job.Done{Call: c.order, Answer: outcome.Answer}, err
	}
	return job.Done{Call: c.order}, nil
}

func (c *call) Send(method string, params lsp.Params) actorkit.Reply[*framing.Message] {
	return c.request(method, params)
}

func (c *call) Progress() {
	now := time.Now()
	if c.order.Check != nil && now.Sub(c.lastProgress) > progressGap {
		c.lastProgress = now
		c.Notify(job.Progress{Call: c.order})
	}
}

// Sync takes its turn with the documents actor, reads the disk, and has the actor apply
// what it has read.
func (c *call) Sync(want check.Sync) (check.View, error) {
	turn := actorkit.NewReply[[]*workspace.File]()
	c.root.Send(c.documents, takeTurn{call: c, reply: turn})
	open, err := turn.Wait(c.ctx)
	if err != nil {
		return check.View{}, err
	}

	changed, wanted := readDocuments(c.Workspace, open, want)
	reply := actorkit.NewReply[applied]()
	c.root.Send(c.documents, apply{
		call:     c,
		changed:  changed,
		wanted:   wanted,
		overlays: want.Overlays,
		renew:    want.Renew,
		together: want.Together,
		reply:    reply,
	})
	result, err := reply.Wait(c.ctx)
	if err != nil {
		return check.View{}, err
	}
	for _, path := range result.drifted {
		c.Notify(job.Drift{Call: c.order, Path: path})
		if !slices.Contains(c.drifted, path) {
			c.drifted = append(c.drifted, path)
		}
	}
	return result.view, nil
}

// readDocuments reads each open or wanted file once, unless an overlay stands in for it.
// It returns the open files that may have changed, and all that are wanted.
func readDocuments(w *workspace.Workspace, open []*workspace.File, want check.Sync) (changed, wanted []check.Reading) {
	readings := map[string]check.Reading{}
	for _, overlay := range want.Overlays {
		readings[overlay.Path] = check.Reading{Path: overlay.Path, File: overlay}
	}
	for _, f := range open {
		if _, isOverlaid := readings[f.Path]; isOverlaid {
			continue
		}
		reading := refresh(w, f)
		readings[f.Path] = reading
		if reading.File != f {
			changed = append(changed, reading)
		}
	}
	for _, f := range want.Wanted {
		if _, isRead := readings[f.Path]; !isRead {
			readings[f.Path] = refresh(w, f)
		}
		wanted = append(wanted, readings[f.Path])
	}
	return changed, wanted
}

func refresh(w *workspace.Workspace, f *workspace.File) check.Reading {
	now, err := w.Refresh(f)
	return check.Reading{Path: f.Path, File: now, Err: err}
}

func (c *call) Touch(path string) (int32, error) {
	reply := actorkit.NewReply[int32]()
	c.root.Send(c.documents, touch{path: path, reply: reply})
	return reply.Wait(c.ctx)
}

func (c *call) Reopen(path string, version int32) {
	c.root.Send(c.documents, reopen{path: path, version: version})
}

func (c *call) MarkChecked(version int32) { c.root.Send(c.documents, checked{version}) }

func (c *call) OverlayCount() (int, error) {
	reply := actorkit.NewReply[int]()
	c.root.Send(c.documents, askOverlayCount{reply})
	return reply.Wait(c.ctx)
}

func (c *call) State() (check.State, error) {
	reply := actorkit.NewReply[check.State]()
	c.root.Send(c.diagnostics, askState{reply})
	state, err := reply.Wait(c.ctx)
	state.IsWorking = c.watch.isWorking.Load()
	return state, err
}

func (c *call) PushFor(path string, version int32) (check.Push, error) {
	reply := actorkit.NewReply[check.Push]()
	c.root.Send(c.diagnostics, askPush{path: path, version: version, reply: reply})
	return reply.Wait(c.ctx)
}

func (c *call) LastPushes(paths []string) ([]*lsp.Published, error) {
	reply := actorkit.NewReply[[]*lsp.Published]()
	c.root.Send(c.diagnostics, askLastPushes{paths: paths, reply: reply})
	return reply.Wait(c.ctx)
}

func (c *call) MarkCaughtUp(events []check.Event) { c.root.Send(c.diagnostics, caughtUp{events}) }

func (c *call) RunHelper(command quirks.Command) (string, error) { return c.runHelper(command) }
