package account

import (
	"fmt"
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// A Trace asks which files can see some changes. It needs no server.
type Trace struct {
	Edits []imports.Edit
	// Watched is set if the edits are somebody else's. The question is then only
	// whether any of these files sees one.
	Watched []string
}

// A Reach answers a [Trace].
type Reach struct {
	imports.Reach
	// Spreads is set unless the edits provably concern no other file, or none of
	// the watched ones.
	Spreads bool
	// Err says why the files could not be found.
	Err error
}

// NextTrace hands out the next trace for a server, or nil. One is under way at a
// time, beside at most one check.
func (a *Account) NextTrace(server int) *Trace {
	b := a.books[server]
	if !b.awake || b.trace != nil || !b.tracing() {
		return nil
	}
	if len(b.untraced) > 0 {
		b.trace = &Trace{Edits: b.takeUntraced()}
		return b.trace
	}
	foreign, anything, watched := b.foreign, b.anything, b.watched()
	if b.foreign, b.anything = nil, false; anything || watched == nil {
		b.startAgain()
		b.judgeAnswers()
		return nil
	}
	b.trace = new(Trace)
	for _, f := range watched {
		b.trace.Watched = append(b.trace.Watched, f.Path)
	}
	for _, path := range foreign {
		b.trace.Edits = append(b.trace.Edits, imports.Edit{Path: path})
	}
	return b.trace
}

// takeUntraced takes edits whose reach is treated alike. An input goes alone, so
// that its report can say whether anything reads it.
func (b *book) takeUntraced() (edits []imports.Edit) {
	first := b.untraced[0]
	b.untraced = slices.DeleteFunc(b.untraced, func(e imports.Edit) bool {
		alike := e.Path == first.Path || b.Role(first.Path) == Source && b.Role(e.Path) == Source && e.Before.IsKnown() == first.Before.IsKnown()
		alike = alike && b.file(e.Path).isUnsure == b.file(first.Path).isUnsure
		if alike {
			edits = append(edits, e)
		}
		return alike
	})
	return edits
}

// watched lists the files whose state a later report will rest on.
func (b *book) watched() (files []*file) {
	for _, f := range b.sorted() {
		if f.role >= Project && f.stage != owed && f.stage != failed && (f.stage != settled || f.unreported || f.hasOwn()) {
			files = append(files, f)
		}
	}
	return files
}

// startAgain checks again whatever a later report will rest on.
func (b *book) startAgain() {
	b.rounds++
	for _, f := range b.watched() {
		if f.unreported {
			b.owe(f, written)
		} else {
			b.owe(f, rest)
		}
	}
}

// Traced takes the answer to a server's trace. If that has Rebuild set, the check
// that is under way counts for nothing, and the server can be replaced.
func (a *Account) Traced(server int, reach Reach) {
	b := a.books[server]
	t := b.trace
	b.trace = nil
	switch {
	case t.Watched == nil:
		b.takeReach(t.Edits, reach)
	case reach.Spreads || reach.Err != nil:
		b.startAgain()
	}
	if reach.Rebuild {
		b.epoch++
		b.check = nil
		b.startAgain()
	}
	b.judgeAnswers()
}

func (b *book) takeReach(edits []imports.Edit, reach Reach) {
	first, source := b.file(edits[0].Path), b.Role(edits[0].Path) == Source
	first.reached = len(reach.Likely)+len(reach.Rest)+len(reach.Unjudged) > 0
	if !first.reached && reach.Err == nil && (!reach.Spreads || !source) {
		return
	}
	b.spread = true
	if reach.Err != nil {
		b.addGap("trace", "the files that can see the change could not be found: "+reach.Err.Error())
		b.startAgain()
	}
	if source && edits[0].Before.IsKnown() && b.changes() == nil {
		reach.Unjudged = nil // all has been undone
	}
	for _, u := range reach.Unjudged {
		b.addGap(u.Path, fmt.Sprintf("%s may be affected, and was not checked: %s", plain.Path(u.Path), u.Reason))
	}

	// With no earlier text, only a file that was checked before can show what is new.
	lost := source && !edits[0].Before.IsKnown()
	room := b.MaxDependents
	for i, path := range slices.Concat(reach.Likely, reach.Rest) {
		if r := b.account.records[path]; lost && (r == nil || r.files[b.index] == nil || !r.files[b.index].judged && r.files[b.index].stage == settled) {
			b.addGap("no earlier text", "with no earlier text of "+plain.Path(first.Path)+", only files that were checked before were checked again")
			continue
		}
		if room--; room < 0 {
			b.addGap("max_dependents", fmt.Sprintf("more than %d other files may be affected (max_dependents); run a build to check the rest", b.MaxDependents))
			b.startAgain()
			return
		}
		f := b.file(path)
		if lost || !source {
			f.doubt = max(f.doubt, doubtInput)
		} else if first.isUnsure {
			f.doubt = max(f.doubt, doubtAuthor)
		}
		if i < len(reach.Likely) {
			b.owe(f, likely)
		} else {
			b.owe(f, rest)
		}
	}
}
