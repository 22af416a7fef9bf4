package actors

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/actorkit"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/internal/render"
	"github.com/lspfleet/lspfleet/internal/workspace"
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
	out, v, err := t.diagnose(files)
	probe := *t.Server.PlantedFault
	if err != nil || probe == "" || !t.syncs() {
		return out, v, err
	}
	var unproven []*diagnosis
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
			unproven, faulty = append(unproven, &out[i]), append(faulty, t.Workspace.WithText(d.path, d.file.Text+"\n"+probe))
		}
	}
	if faulty == nil {
		return out, v, nil
	}

	t.overlays = faulty
	found, _, err := t.diagnose(faulty)
	if t.overlays = nil; err != nil {
		return nil, v, err
	}
	for i, d := range unproven {
		if len(render.WithoutHints(found[i].list)) == 0 {
			t.markUnchecked(d, t.Server.UncheckedReason)
		} else {
			t.root.Send(t.diagnostics, proofOf(d.file))
		}
	}
	_, err = t.sync(nil, false)
	return out, v, err
}
