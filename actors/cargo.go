package actors

import (
	"io/fs"
	"path"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/cargo"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/imports"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/plain"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the strategy checker = "cargo". Problems come from cargo check
// alone, which runs beside the server and ends with it. The server only navigates.

// runsCargo is false while a template is warmed, which is to fill the server's caches.
func (t *task) runsCargo() bool { return t.Server.RunsCargo() && !t.Flat }

// checkWithCargo is [task.check].
func (t *task) checkWithCargo(c *job.Check) (answer account.Answer, err error) {
	var overlays map[string]*string
	if c.Rewind {
		overlays = t.earlierTexts(c.Changes)
	}
	var paths []string
	var files []reading
	for _, w := range c.Files {
		r := reading{path: w.Path, err: fs.ErrNotExist}
		if text, overlaid := overlays[w.Path]; !overlaid {
			r.file, r.err = t.Workspace.Read(w.Path)
		} else if text != nil {
			r.file, r.err = t.Workspace.WithText(w.Path, *text), nil
		}
		paths, files = append(paths, w.Path), append(files, r)
	}
	result, err := t.runCargo(paths, overlays)
	if err != nil {
		return answer, err
	}

	for _, r := range files {
		d := t.cargoDiagnosis(r, result)
		// What cargo check leaves out has no errors to its name. But that it left a
		// file out of the origin does not show that the file had none.
		d.unchecked = d.unchecked && result.Built && (!c.Rewind || !slices.ContainsFunc(result.Crates, leftOut))
		answer.Files = append(answer.Files, t.finding(d))
		if r.file != nil && !c.Rewind && t.Workspace.Changed(r.file) {
			t.changed = append(t.changed, r.path)
		}
	}
	answer.Caveats, answer.Partial = cargoCaveats(result), result.Truncated
	return answer, nil
}

func leftOut(c cargo.Crate) bool { return c.Unchecked != "" || c.Failed }

// listWithCargo is [task.listDiagnostics].
func (t *task) listWithCargo(f *workspace.File) (messages.Result, view, error) {
	result, err := t.runCargo([]string{f.Path}, nil)
	if err != nil {
		return messages.Result{}, view{}, err
	}
	d := t.cargoDiagnosis(reading{path: f.Path, file: f}, result)
	if d.err != nil {
		return messages.Result{}, view{}, d.err
	}
	t.notes, t.observed = cargoCaveats(result), new(t.finding(d))
	v, err := t.sync(nil, false)
	v.open = append(slices.Clip(v.open), f)
	return messages.Result{Diagnostics: slices.Clone(d.list), Freshness: d.freshness}, v, err
}

// earlierTexts are the files of the origin that differ from the disk, or may at any moment.
func (t *task) earlierTexts(changes []account.Change) map[string]*string {
	overlays := map[string]*string{}
	for _, change := range changes {
		earlier := change.Origin(imports.TextOf(t.Workspace.Read(change.Path)))
		if text, existed := earlier.Content(); existed {
			overlays[change.Path] = &text
		} else if earlier.IsKnown() {
			overlays[change.Path] = nil
		}
	}
	return overlays
}

func (t *task) runCargo(paths []string, overlays map[string]*string) (cargo.Result, error) {
	scratch, err := t.Scratch.Second()
	if err != nil {
		return cargo.Result{}, fail.New(messages.CodeUnavailable, "cargo check has no scratch (%w); free space in fleet.scratch_dir", err)
	}
	result, err := t.cargo.Check(t.ctx, cargo.Request{
		Workspace: t.Workspace, Install: t.Install, Limits: t.Server.Limits, Backend: t.Backend, Secrets: t.guard.Secrets,
		Scratch: scratch, Paths: paths, Overlays: overlays, Progress: t.progress,
	})
	if t.ctx.Err() != nil {
		return result, t.ctx.Err() // the server has been killed, and no answer is due
	}
	return result, err
}

func (t *task) cargoDiagnosis(r reading, result cargo.Result) diagnosis {
	d := diagnosis{reading: r, list: slices.Clone(result.Problems[r.path]), freshness: messages.FreshnessPull}
	if why := result.Unchecked(r.path); r.file != nil && why != "" {
		err := fail.New(messages.CodeUnavailable, "cargo does not check %s: %s", plain.Path(r.path), why)
		err.Err = job.ErrUnchecked
		return diagnosis{reading: reading{path: r.path, err: err}, unchecked: true}
	}
	return d
}

// cargoCaveats name the crates that were not checked whole.
func cargoCaveats(result cargo.Result) (caveats []string) {
	for _, crate := range result.Crates {
		if crate.Unchecked != "" && len(caveats) < maxCargoCaveats {
			caveats = append(caveats, "not all of "+plain.Path(path.Join(crate.Dir, "Cargo.toml"))+" was checked: "+crate.Unchecked)
		}
	}
	return caveats
}

const maxCargoCaveats = 5
