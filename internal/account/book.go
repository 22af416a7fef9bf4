package account

import (
	"io/fs"
	"slices"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A book is one server's part of the account.
type book struct {
	Server
	account *Account
	index   int

	// active are the files that are owed a check or a report, or that hold a
	// problem of the session's.
	active map[string]*file
	// queues give the order of the owed files. They may hold others too.
	queues [rest + 1][]*file
	// untraced are the session's edits whose reach is not known yet. foreign are
	// other changes, and anything stands for too many of those to list.
	untraced []imports.Edit
	foreign  []string
	anything bool
	// trace and check are the work that has been handed out.
	trace *Trace
	check *Check

	// awake is set while work may be handed out. Only a call sets it, so that no
	// server is ever started again unasked.
	awake bool
	// failure is why the work stopped, and failureTold that a report has said so.
	failure     *messages.Error
	failureTold bool
	// rounds counts how often others' changes have undone work since the last call.
	rounds int
	// epoch counts the times that the origin may have changed, and foreigns the
	// times that somebody else is known to have changed it.
	epoch, foreigns int
	// used is set once the session has written one of the server's files.
	used bool

	// These wait for the next report.
	spread  bool
	drifted []string
	gaps    []gap
	// caveats and partial are from the answers since the last report that had any.
	caveats              []string
	partial, caveatsTold bool
}

// A gap is a reason why the check of the session's changes is not complete. It is
// in the next report, and in every review.
type gap struct {
	about, note string
	told        bool
}

// A stage is how far a file's check has come.
type stage int

const (
	settled stage = iota
	owed
	// asked is a file of the check that is under way.
	asked
	// answered waits until it is known that no change has overtaken the answer.
	answered
	// unexplained waits for its problems in the origin.
	unexplained
	// failed was in a check that the server did not survive.
	failed
)

// A rank says how soon a file is checked.
type rank int

const (
	written rank = iota
	// likely mentions a word that changed, or has a problem of the session's.
	likely
	rest
)

// A doubt is a reason why the origin cannot say whether a problem is old.
type doubt int

const (
	noDoubt doubt = iota
	// doubtAuthor is for a file that sees a change which may be somebody else's.
	doubtAuthor
	// doubtInput is for a file that sees a change which cannot be undone.
	doubtInput
	// doubtText is for a written file whose earlier text is unknown.
	doubtText
)

// A file is a path as one server sees it.
type file struct {
	*record
	role   Role
	stage  stage
	rank   rank
	doubt  doubt
	answer *Finding
	// failures counts the failed checks in a row that it was in.
	failures int

	// judged is set once problems are known. They are those of the text seen,
	// which is kept only while it is needed, as of the book's count of foreigns.
	judged   bool
	foreigns int
	seen     *workspace.File
	problems []problem
	origin   *origin

	unresolved []string
	unproven   bool
	freshness  messages.Freshness
	err        *messages.Error
	// unreported is set from a write until a report has given the outcome of its check.
	unreported bool
	// reached is set once an input is known to be read by some source.
	reached bool
	// fresh is set, and resolved counted, from a judgement until the next report.
	fresh      bool
	resolved   int
	noBaseline bool
}

func (f *file) text() string {
	if f.seen == nil {
		return ""
	}
	return f.seen.Text
}

func (f *file) hasOwn() bool {
	return slices.ContainsFunc(f.problems, func(p problem) bool { return p.own })
}

func (b *book) file(path string) *file {
	r := b.account.record(path)
	if r.files[b.index] == nil {
		r.files[b.index] = &file{record: r, role: b.Role(path)}
	}
	return r.files[b.index]
}

// owe has a file checked, again if need be, and drops any answer that waits.
func (b *book) owe(f *file, r rank) {
	if f.hasOwn() || f.unreported && f.stage != failed {
		r = min(r, likely)
	}
	if f.stage != settled && f.stage != failed {
		r = min(r, f.rank)
	}
	if f.stage != owed || f.rank != r {
		b.queues[r] = append(b.queues[r], f)
	}
	f.stage, f.rank, f.answer, b.active[f.Path] = owed, r, nil, f
}

// outstanding reports whether a file of some rank, or a sooner one, is owed work.
func (b *book) outstanding(last rank) bool {
	for _, f := range b.active {
		if f.stage != settled && f.stage != failed && f.rank <= last {
			return true
		}
	}
	return false
}

// maxRounds is how often a call starts again because others keep changing files.
// After that it takes the answers that it has, and calls them stale.
const maxRounds = 8

func (b *book) overtaken() bool { return b.anything || len(b.foreign) > 0 }

// tracing reports whether some change may have overtaken any answer.
func (b *book) tracing() bool {
	return b.trace != nil || len(b.untraced) > 0 || b.overtaken() && b.rounds < maxRounds
}

func (b *book) working() bool { return b.tracing() || b.outstanding(rest) }

func (b *book) wrote(edits []imports.Edit) {
	edits = slices.DeleteFunc(slices.Clone(edits), func(e imports.Edit) bool {
		role := b.Role(e.Path)
		return role == Unrelated || role == MaybeInput && !b.used
	})
	if len(edits) == 0 {
		return
	}
	waiting := map[string]int{}
	for i, e := range b.untraced {
		// A trace leaves out the files that it is about, though they may see each other.
		if waiting[e.Path] = i; b.Role(e.Path) >= Project {
			b.owe(b.file(e.Path), written)
		}
	}
	for _, e := range edits {
		if b.takeWrite(e); b.file(e.Path).Spreads && e.Before.Exists() {
			e.Before = imports.Known("") // so that all of its declarations count as changed
		}
		if i, ok := waiting[e.Path]; ok {
			b.untraced[i].After = e.After
		} else if e.Before != e.After || !e.Before.IsKnown() {
			b.untraced = append(b.untraced, e)
		}
	}
	if b.changes() == nil && edits[0].Before.IsKnown() {
		b.gaps = slices.DeleteFunc(b.gaps, func(g gap) bool { return g.told }) // all has been undone
	}
}

func (b *book) takeWrite(e imports.Edit) {
	f, role := b.file(e.Path), b.Role(e.Path)
	b.drifted = slices.DeleteFunc(b.drifted, func(path string) bool { return path == e.Path })
	f.unreported, f.failures, f.reached, b.active[e.Path] = true, 0, false, f
	if c := b.check; c != nil && c.Rewind && !slices.ContainsFunc(c.Changes, func(c Change) bool { return c.Path == e.Path }) {
		c.spoilt = true // the server may take this write for part of the origin
	}
	switch {
	case role < Project:
	case e.Before == imports.Absent() && e.After == imports.Absent() && f.stage == settled:
		f.err = fail.New(messages.CodeInvalidArgument, "%q: %w, nor did it before; give the path that was written, relative to the workspace root", e.Path, fs.ErrNotExist)
	default:
		if b.used = true; !e.Before.IsKnown() {
			f.doubt = doubtText
		} else if f.isUnsure {
			f.doubt = max(f.doubt, doubtAuthor)
		}
		b.owe(f, written)
	}
}

// maxForeign is where checking again becomes cheaper than tracing each change.
const maxForeign = 1024

func (b *book) takeForeign(paths []string) {
	for _, path := range paths {
		switch role := b.Role(path); {
		case role < Input:
		case role == Project || len(b.foreign) >= maxForeign:
			b.takeAnything()
		default:
			b.epoch, b.foreigns = b.epoch+1, b.foreigns+1
			if len(b.active) > 0 && !slices.Contains(b.foreign, path) {
				b.foreign = append(b.foreign, path)
			}
		}
	}
}

func (b *book) takeAnything() {
	b.epoch, b.foreigns = b.epoch+1, b.foreigns+1
	b.foreign, b.anything = nil, len(b.active) > 0
}

// changes lists what must be undone to show the server the origin.
func (b *book) changes() (changes []Change) {
	for path, r := range b.account.changed {
		if b.file(path).role == Source {
			changes = append(changes, r.Change)
		}
	}
	return changes
}

// maxGaps bounds the reasons that are kept. One is enough to say "not complete".
const maxGaps = 64

func (b *book) addGap(about, note string) {
	b.closeGap(about)
	b.gaps = append(b.gaps[max(0, len(b.gaps)+1-maxGaps):], gap{about: about, note: note})
}

func (b *book) closeGap(about string) {
	b.gaps = slices.DeleteFunc(b.gaps, func(g gap) bool { return g.about == about })
}
