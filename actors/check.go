package actors

import (
	"errors"
	"io/fs"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file carries out the checks that a session's account hands out. What to
// check, and what the answers mean, is the account's business.

// check finds the problems of a few files, as they are or as they were.
func (t *task) check(c *job.Check) (answer account.Answer, err error) {
	var past rewind
	if c.Rewind {
		if !t.syncs() {
			return answer, nil
		}
		if past, err = t.rewind(c); err != nil || past.impossible {
			return answer, err
		}
		t.overlays = past.overlays
		defer func() { t.overlays = nil }()
	}

	var whole, others []*workspace.File
	found := map[string]diagnosis{}
	for _, w := range c.Files {
		switch f := t.Workspace.WithText(w.Path, ""); {
		case !t.Server.Handles(w.Path):
			if found[w.Path], err = t.diagnoseProjectFile(w.Path, c); err != nil {
				return answer, err
			}
		case w.Whole:
			whole = append(whole, f)
		default:
			others = append(others, f)
		}
	}
	ask := t.examine
	if c.Rewind {
		ask = t.diagnoseOpen // the earlier text is never called clean
	}
	if err := t.checkEach(whole, ask, found); err != nil {
		return answer, err
	}
	if err := t.checkEach(others, t.diagnoseOthers, found); err != nil {
		return answer, err
	}

	var missing []string
	for _, w := range c.Files {
		d := found[w.Path]
		gaps, doubts := t.blindSpots(&d)
		missing, answer.Caveats = append(missing, gaps...), append(answer.Caveats, doubts...)
		if err := t.addDangling(&d, c.Changes); err != nil {
			return answer, err
		}
		d.list = past.withoutLostImports(d)
		caveats := t.correct(&d)
		answer.Files, answer.Caveats = append(answer.Files, t.finding(d)), append(answer.Caveats, caveats...)
	}
	omissions, err := t.omissions()
	omissions = append(omissions, missing...)
	answer.Caveats, answer.Partial, answer.Drifted = append(answer.Caveats, omissions...), omissions != nil, t.drifted
	return answer, err
}

// checkEach adds the diagnoses of files to found, and notes the open files that
// changed on disk meanwhile.
func (t *task) checkEach(files []*workspace.File, ask func([]*workspace.File) ([]diagnosis, view, error), found map[string]diagnosis) error {
	if files == nil {
		return nil
	}
	out, v, err := ask(files)
	for _, d := range out {
		found[d.path] = d
	}
	for _, f := range v.open {
		if t.overlays == nil && t.Workspace.Changed(f) {
			t.changed = append(t.changed, f.Path)
		}
	}
	return err
}

// correct applies what is known of a source's project, and returns its caveats.
func (t *task) correct(d *diagnosis) (caveats []string) {
	if d.file != nil && t.Server.Handles(d.path) {
		d.list, d.unresolved, caveats = t.sift(d.file, d.list)
		d.list = render.Sorted(d.list)
	}
	if d.unproven {
		caveats = append(caveats, t.Server.Name+" missed a fault that was planted to test it, so its silence may mean nothing; run the language's own checker, and the operator can run lspfleet doctor")
	}
	return caveats
}

// finding puts a diagnosis in the account's terms.
func (t *task) finding(d diagnosis) (f account.Finding) {
	switch {
	case d.file != nil:
		f = account.Finding{File: d.file, Diagnostics: d.list, Freshness: d.freshness, ErrorsOnly: d.errorsOnly, Unresolved: d.unresolved, Unproven: d.unproven}
		if !t.Catalog.ReportHints {
			f.Diagnostics = render.WithoutHints(f.Diagnostics)
		}
	case !errors.Is(d.err, fs.ErrNotExist):
		f = account.Finding{Err: fail.From(d.err, messages.CodeUnavailable), Skipped: d.unchecked}
	}
	return f
}

// progressGap spares the supervisor news of answers that come in quick succession.
const progressGap = 100 * time.Millisecond

// progress gives a check its time anew, since the deadline is for each answer.
func (t *task) progress() {
	if now := time.Now(); t.call.Check != nil && now.Sub(t.progressed) > progressGap {
		t.progressed = now
		t.Notify(job.Progress{Call: t.call})
	}
}

// listDiagnostics answers the diagnostics action.
func (t *task) listDiagnostics(f *workspace.File) (result messages.Result, v view, err error) {
	out, v, err := t.examine([]*workspace.File{f})
	if err != nil {
		return result, v, err
	}
	d := out[0]
	if d.err != nil {
		return result, v, d.err
	}
	if t.notes, err = t.omissions(); err != nil {
		return result, v, err
	}
	gaps, doubts := t.blindSpots(&d)
	t.notes = slices.Concat(t.notes, gaps, doubts, t.correct(&d))
	t.observed = new(t.finding(d))
	return messages.Result{Diagnostics: d.list, Freshness: d.freshness, Unresolved: d.unresolved, Unproven: d.unproven}, v, nil
}
