package actors

import (
	"errors"
	"io/fs"
	"slices"

	"github.com/lspfleet/lspfleet/internal/delta"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/ledger"
	"github.com/lspfleet/lspfleet/internal/outline"
	"github.com/lspfleet/lspfleet/internal/render"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// maxRechecks is how often a check starts again because a file changed under
// it. After that its findings are marked stale.
const maxRechecks = 2

// check finds what some writes have caused: in the written files, and then, if
// a declaration changed, in the files that use it.
func (t *task) check(c *job.Check) (found job.Findings, err error) {
	written := slices.Clone(c.Written)
	if err := t.completeBaselines(written); err != nil {
		return found, err
	}
	var edits []edit
	for rechecks := 0; rechecks == 0 || found.Stale && rechecks <= maxRechecks; rechecks++ {
		if found, edits, err = t.checkWritten(written); err != nil {
			return found, err
		}
	}
	found.Drifted = t.drifted
	if found.Notes, err = t.omissions(); err != nil {
		return found, err
	}
	if len(edits) == 0 && !c.Project {
		return found, nil
	}
	t.Notify(job.Progress{Call: t.call, Findings: found})
	t.drifted, t.notes = nil, nil

	s := search{task: t, check: c, written: written, edits: edits}
	dependents, err := s.run()
	found.Files = append(slices.Clip(found.Files), dependents...)
	found.Drifted, found.Notes = slices.Concat(found.Drifted, t.drifted), slices.Concat(found.Notes, s.caveats)
	if s.relevant {
		found.Dependents = &messages.Dependents{Checked: len(dependents), Truncated: len(s.caveats) > 0}
	}
	found.Stale = found.Stale || slices.ContainsFunc(found.Files, func(f job.Finding) bool { return f.File != nil && t.Workspace.Changed(f.File) })
	return found, err
}

// canRewind reports whether the server can be shown the earlier texts of so
// many files. They must all be open at once.
func (l *shared) canRewind(files int) bool {
	return l.syncs() && files <= l.Server.Limits.MaxOpenDocuments
}

// completeBaselines has the server check the earlier texts whose problems are
// not known yet.
func (t *task) completeBaselines(written []ledger.Baseline) error {
	var overlays, wanted []*workspace.File
	var targets []*ledger.Baseline
	for i, b := range written {
		if b.Own == nil || b.Own == ledger.Absent {
			continue
		}
		f := t.Workspace.WithText(b.Path, b.Own.Text)
		if overlays = append(overlays, f); !b.Own.Checked {
			wanted, targets = append(wanted, f), append(targets, &written[i])
		}
	}
	if wanted == nil || !t.canRewind(len(overlays)) {
		return nil
	}
	t.overlays = overlays
	defer func() { t.overlays = nil }()
	earlier, _, err := t.diagnose(wanted)
	for i, d := range earlier {
		if d.unchecked {
			continue
		}
		b := targets[i]
		state := t.stateOf(d)
		if state.Outline = b.Own.Outline; state.Outline == nil && t.followsUsers() && err == nil {
			state.Outline, err = t.outline(d.file)
		}
		if b.Users == b.Own {
			b.Users = state
		}
		b.Own = state
	}
	return err
}

// checkWritten checks the written files, as many at a time as may be open, and
// lists the edits that may concern other files.
func (t *task) checkWritten(written []ledger.Baseline) (found job.Findings, edits []edit, err error) {
	for batch := range slices.Chunk(written, t.Server.Limits.MaxOpenDocuments) {
		out, v, err := t.examine(t.unread(batch))
		if err != nil {
			return found, nil, err
		}
		for i, d := range out {
			finding := t.compare(batch[i].Own, d)
			e, err := t.classify(batch[i], finding)
			if err != nil {
				return found, nil, err
			}
			if found.Files = append(found.Files, finding); e != nil {
				edits = append(edits, *e)
			}
		}
		found.Stale = found.Stale || t.stale(v)
	}
	return found, edits, nil
}

// unread names files for a sync, which will read them.
func (t *task) unread(files []ledger.Baseline) []*workspace.File {
	handles := make([]*workspace.File, len(files))
	for i, b := range files {
		handles[i] = t.Workspace.WithText(b.Path, "")
	}
	return handles
}

func (t *task) stateOf(d diagnosis) *ledger.State {
	state := &ledger.State{Text: d.file.Text, Checked: true, Diagnostics: d.list}
	if !t.Catalog.ReportHints {
		state.Diagnostics = render.WithoutHints(d.list)
	}
	return state
}

// compare sets a diagnosis against a baseline, which may be nil.
func (t *task) compare(before *ledger.State, d diagnosis) job.Finding {
	f := job.Finding{Path: d.path, File: d.file, State: ledger.Absent}
	switch {
	case d.file != nil:
		f.State, f.Freshness = t.stateOf(d), d.freshness
	case !errors.Is(d.err, fs.ErrNotExist):
		return job.Finding{Path: d.path, Err: fail.From(d.err, messages.CodeUnavailable)}
	}
	// A file first seen as a dependent may have been written by then already.
	if before == nil || !before.Checked || before.Unseen && before.Text == f.State.Text {
		f.NoBaseline, before = true, ledger.Absent
	}
	f.Delta = delta.Compare(before.Text, before.Diagnostics, f.State.Text, f.State.Diagnostics)
	return f
}

// An edit is a write that may have changed what a file declares.
type edit struct {
	path string
	// before is nil if the file's earlier text is unknown.
	before, after *ledger.State
}

// followsUsers reports whether the server can say which files use a declaration.
func (l *shared) followsUsers() bool {
	return !l.Server.Companion() && l.offers(messages.Symbols) && l.offers(messages.References)
}

// classify returns the edit, unless it cannot concern another file. It gives the
// finding's state its outline, which lets the next edit to a body go free.
func (t *task) classify(b ledger.Baseline, f job.Finding) (_ *edit, err error) {
	e := &edit{b.Path, b.Users, f.State}
	switch {
	case f.Err != nil || t.Server.Companion():
		return nil, nil
	case e.after == ledger.Absent && e.before != ledger.Absent:
		return e, nil
	case e.before == nil || e.after == ledger.Absent:
		return nil, nil
	case e.before.Text == e.after.Text && e.before != ledger.Absent:
		e.after.Outline = e.before.Outline
		return nil, nil
	case !t.followsUsers():
		return e, nil
	}
	if e.before.Outline != nil {
		if followed, ok := e.before.Outline.Follow(e.before.Text, e.after.Text); ok && e.before != ledger.Absent {
			e.after.Outline = followed
			return nil, nil
		}
	}
	if e.after.Outline, err = t.outline(f.File); err != nil {
		return nil, err
	}
	if e.before.Outline == nil {
		if _, ok := e.after.Outline.Follow(e.after.Text, e.before.Text); ok {
			return nil, nil
		}
	} else if _, changed := outline.Compare(e.before.Outline, e.before.Text, e.after.Outline, e.after.Text); !changed && e.before != ledger.Absent {
		return nil, nil
	}
	return e, nil
}

func (t *task) outline(f *workspace.File) (*outline.Outline, error) {
	symbols, err := t.symbols(f)
	return outline.Build(f.Text, symbols), err
}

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
	t.found.Files = []job.Finding{{Path: d.path, State: t.stateOf(d)}}
	return messages.Result{Diagnostics: d.list, Freshness: d.freshness}, v, nil
}
