package account

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A Check asks a server for the problems of a few files. It is small, so that new
// writes and queries get their turn, and a failure loses little.
type Check struct {
	Files []Wanted
	// Rewind asks for their problems in the origin.
	Rewind bool
	// Changes are what the session has done to the server's files.
	Changes []Change

	files []*file
	epoch int
	// spoilt is set if its answer may not be about the origin after all.
	spoilt bool
}

// Wanted is one file of a [Check].
type Wanted struct {
	Path string
	// Whole asks for all of its problems, and for proof that the server checks it
	// at all. Of other files, the errors will do.
	Whole bool
}

// An Answer is the outcome of a [Check].
type Answer struct {
	// Files has an entry for each wanted file, in order. It is nil if the server
	// cannot be shown the origin.
	Files []Finding
	// Caveats hold for a whole language or project. Partial says that one of them
	// is about errors which the server never finds.
	Caveats []string
	Partial bool
	// Drifted are the open files that had changed with no write reported.
	Drifted []string
}

// A Finding is a server's word on one file.
type Finding struct {
	// File is nil if it does not exist, or with Err.
	File        *workspace.File
	Diagnostics []messages.Diagnostic
	// ErrorsOnly says that lesser problems were not looked for.
	ErrorsOnly bool
	Freshness  messages.Freshness
	Unresolved []string
	// Unproven says that the server missed a fault that was planted in it.
	Unproven bool
	// Err says why it was not checked. Skipped is set if that is the server's choice.
	Err     *messages.Error
	Skipped bool
}

func (f *Finding) text() imports.Text {
	if f.File == nil {
		return imports.Absent()
	}
	return imports.Known(f.File.Text)
}

// NextCheck hands out the next check for a server, or nil. Written files come
// first, then those that are likely to be broken, then the rest.
func (a *Account) NextCheck(server int) *Check {
	b := a.books[server]
	if !b.awake || b.check != nil {
		return nil
	}
	// Seeing a written file's origin first spares the server a way back from it,
	// and lets the report count what the write has resolved.
	if files := b.first(written, b.lacksOrigin); files != nil {
		return b.handOut(files, true)
	}
	for r := written; r <= rest && (r == written || !b.tracing()); r++ {
		if files := b.first(r, func(*file) bool { return true }); files != nil {
			return b.handOut(files, false)
		}
		var files []*file
		for _, f := range b.active {
			if f.stage == unexplained && f.rank == r && !b.tracing() {
				files = append(files, f)
			}
		}
		if slices.SortFunc(files, byPath); files != nil {
			return b.handOut(files[:min(len(files), b.batch(r))], true)
		}
	}
	b.awake = b.working() || b.awaited()
	return nil
}

func (b *book) batch(r rank) int {
	if r == written {
		return b.Batch
	}
	return max(b.Batch, b.OthersBatch)
}

func (b *book) lacksOrigin(f *file) bool {
	return f.origin == nil && !f.judged && f.doubt != doubtText && f.from.Start.Exists() && f.from.Start != f.from.Latest
}

// first lists the first owed files of a rank that pass a test, up to a batch.
func (b *book) first(r rank, passes func(*file) bool) (files []*file) {
	waits := func(f *file) bool { return f.stage == owed && f.rank == r }
	for len(b.queues[r]) > 0 && !waits(b.queues[r][0]) {
		b.queues[r] = b.queues[r][1:]
	}
	for _, f := range b.queues[r] {
		if waits(f) && passes(f) && !slices.Contains(files, f) {
			if files = append(files, f); len(files) == b.batch(r) {
				break
			}
		}
	}
	return files
}

func (b *book) handOut(files []*file, rewind bool) *Check {
	c := &Check{Rewind: rewind, Changes: b.changes(), files: files, epoch: b.epoch}
	for _, f := range files {
		w := Wanted{f.Path, f.unreported || f.Start != f.Latest || slices.ContainsFunc(f.problems, problem.isOwnWarning)}
		if f.role == Project {
			c.Changes = append(c.Changes, f.Change)
		}
		if rewind {
			// Ahead of the file's own check its errors will do, which spares a run of the
			// analyzers. The rest is asked for if that check finds anything.
			w.Path, w.Whole = f.from.Path, f.answer != nil && (w.Whole || !f.answer.ErrorsOnly)
		} else {
			f.stage = asked
		}
		c.Files = append(c.Files, w)
	}
	b.check = c
	return c
}

// Checked takes the answer to a check.
func (a *Account) Checked(server int, c *Check, answer Answer) {
	b := a.books[server]
	if b.check != c {
		return
	}
	b.check, b.drifted = nil, union(b.drifted, answer.Drifted)
	if !c.Rewind {
		if b.caveatsTold {
			b.caveats, b.partial, b.caveatsTold = nil, false, false
		}
		b.caveats, b.partial = union(b.caveats, answer.Caveats), b.partial || answer.Partial
	}
	for i, f := range c.files {
		switch {
		case !c.Rewind && f.stage == asked:
			f.stage, f.answer = answered, &answer.Files[i]
		case !c.Rewind || c.spoilt:
		default:
			if f.origin = (&origin{unknown: true, epoch: c.epoch}); answer.Files != nil {
				f.origin = newOrigin(&answer.Files[i], c.epoch)
			}
			if f.stage == unexplained {
				f.stage, f.origin.after = answered, f.answer
			}
			a.update(f.record)
		}
	}
	b.judgeAnswers()
}

// maxFailures is how many failed checks a file may be in before only a review,
// or a change that it sees, has it tried again. It may be what the server dies of.
const maxFailures = 2

// Failed takes the failure of a check. No more work is handed out until the next
// call, and all that was owed stays so.
func (a *Account) Failed(server int, c *Check, err *messages.Error) {
	b := a.books[server]
	if b.check != c {
		return
	}
	b.check, b.awake, b.failure, b.failureTold = nil, false, err, false
	for _, f := range c.files {
		switch {
		case !interruption(err) && (c.Rewind || f.stage == asked):
			f.stage, f.answer, f.err, f.fresh = failed, nil, err, true
			f.failures++
		case f.stage == asked:
			b.owe(f, f.rank)
		}
	}
}

// interruption reports whether an error says nothing against a server or its files.
func interruption(err *messages.Error) bool {
	return err.Code == messages.CodeCancelled || err.Code == messages.CodeDiscarded || err.Code == messages.CodeOverloaded || errors.Is(err, context.DeadlineExceeded)
}

// Observe takes the problems that a query has found in a file. They serve as the
// file's earlier state, should the session write it with no notice.
func (a *Account) Observe(server int, found Finding) {
	b := a.books[server]
	f := b.file(found.File.Path)
	if a.changed[f.Path] == nil && b.active[f.Path] == nil {
		f.Start, f.Latest = found.text(), found.text()
		f.problems, f.seen, f.judged, f.foreigns = notOwn(found.Diagnostics), found.File, true, b.foreigns
		if b.changes() == nil {
			f.origin = newOrigin(&found, b.epoch)
		}
	}
	a.update(f.record)
	a.trim()
}

func (b *book) sorted() []*file { return slices.SortedFunc(maps.Values(b.active), byPath) }

func byPath(x, y *file) int { return strings.Compare(x.Path, y.Path) }

func union(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}
