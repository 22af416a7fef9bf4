package actors

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps a file that the server does not check from passing for clean.

// markUnchecked replaces a diagnosis with the reason why there is none.
func (t *task) markUnchecked(d *diagnosis, why string) {
	err := fail.New(messages.CodeUnavailable, "%s does not check %s: %s", t.Server.Name, plain.Path(d.path), why)
	err.Err = job.ErrUnchecked
	*d = diagnosis{reading: reading{path: d.path, err: err}, unchecked: true}
}

// omissions says what the server's diagnostics leave out, in any file.
func (t *task) omissions() (notes []string, err error) {
	if caveat := *t.Server.Caveat; caveat != "" {
		notes = append(notes, caveat)
	}
	if t.Server.Ready != config.ReadyServerStatus {
		return notes, nil
	}
	m, err := t.serverState()
	if m.warning != "" {
		notes = append(notes, t.Server.Name+" loaded only part of the project, and may miss errors: "+m.warning)
	}
	return notes, err
}

// refused reports whether the answer to a pull says that the server does not
// check the file.
func (t *task) refused(m outgoing) (bool, error) {
	signs := t.Server.UncheckedErrors
	if len(signs) == 0 {
		return false, nil
	}
	e, err := t.peek(m)
	return e != nil && slices.ContainsFunc(signs, func(s string) bool { return strings.Contains(e.Message, s) }), err
}

// peek waits for the answer to a request and returns its error, if any. The
// answer is left to be awaited.
func (t *task) peek(m outgoing) (*framing.ResponseError, error) {
	response, err := m.reply.Wait(t.ctx)
	if err != nil {
		return nil, err
	}
	m.reply <- response
	return response.Error, nil
}

// A proof is a file in which the server found a planted fault. It holds
// while the comments and attributes that could turn checks off stay the same.
type proof struct{ path, header string }

func proofOf(f *workspace.File) proof {
	end := 0
	for line := range strings.Lines(f.Text) {
		if l := strings.TrimSpace(line); l != "" && l[0] != '#' && !strings.HasPrefix(l, "//") {
			break
		}
		end += len(line)
	}
	return proof{f.Path, strings.TrimSpace(f.Text[:end])}
}

// examine is [task.diagnose] for files whose cleanness will be reported. Where a
// server says the same of a clean file as of one that it skips, it is first
// made to find a fault in each, once.
func (t *task) examine(files []*workspace.File) ([]diagnosis, view, error) {
	began := time.Now()
	out, v, err := t.diagnose(files)
	probe := *t.Server.PlantedFault
	if err != nil || probe == "" || !t.syncs() {
		return out, v, err
	}
	var unproven []int
	var faulty []*workspace.File
	seen := actorkit.NewReply[bool]()
	for i, d := range out {
		if d.file == nil || len(render.WithoutHints(d.list)) > 0 {
			continue
		}
		t.root.Send(t.diagnostics, askProven{proofOf(d.file), seen})
		if proven, err := seen.Wait(t.ctx); err != nil {
			return nil, v, err
		} else if !proven {
			unproven, faulty = append(unproven, i), append(faulty, t.Workspace.WithText(d.path, d.file.Text+"\n"+probe))
		}
	}
	if faulty == nil {
		return out, v, nil
	}

	found, err := t.plant(faulty, time.Since(began))
	if err != nil {
		return nil, v, err
	}
	if t.Server.GuessesFault || !t.pulls(nil) {
		// It may have been loading when it first answered. And the push that follows the
		// real text must be in before the next edit, or it could pass for that one's.
		out, v, err = t.diagnose(files)
	} else {
		_, err = t.sync(nil, false)
	}
	if err != nil {
		return nil, v, err
	}
	for n, i := range unproven {
		switch d := &out[i]; {
		case d.file == nil || len(render.WithoutHints(d.list)) > 0:
		case len(render.WithoutHints(found[n].list)) > 0:
			t.root.Send(t.diagnostics, proofOf(d.file))
		case t.Server.GuessesFault:
			d.unproven = true
		default:
			t.markUnchecked(d, t.Server.UncheckedReason)
		}
	}
	return out, v, nil
}

// guessPatience is the least time that a server which pushes is given to notice the
// generic fault. One that misses it may never speak, and is not discarded for that.
const guessPatience = 3 * time.Second

var errSilent = errors.New("the server pushed nothing")

// plant shows the server faulty texts, and returns what it finds in each. took is
// how long it needed for the real ones.
func (t *task) plant(faulty []*workspace.File, took time.Duration) ([]diagnosis, error) {
	if t.overlays = faulty; t.Server.GuessesFault {
		t.giveUp = time.Now().Add(min(max(guessPatience, 2*took), t.call.Deadline.Sub(t.began)/4))
	}
	found, _, err := t.diagnose(faulty)
	if t.overlays, t.giveUp = nil, never; errors.Is(err, errSilent) {
		return found, nil
	}
	return found, err
}
