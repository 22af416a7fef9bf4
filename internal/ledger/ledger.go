// Package ledger keeps a session's baselines: for each file and server, the
// state that the next write is compared with.
//
// A baseline moves only when a report has been delivered. So a problem that a
// late, failed or overtaken check never showed is still new to the next one.
package ledger

import (
	"container/list"

	"github.com/lspfleet/lspfleet/internal/outline"
	"github.com/lspfleet/lspfleet/messages"
)

// A State is a file at one moment. It never changes.
type State struct {
	Text string
	// Checked says that Diagnostics are those of Text.
	Checked     bool
	Diagnostics []messages.Diagnostic
	// Unseen marks a file that was checked only as another's dependent, so
	// that its older problems were never shown.
	Unseen bool
	// Outline is nil until a check has needed it.
	Outline *outline.Outline
}

// Absent is the state of a file that does not exist.
var Absent = &State{Checked: true, Outline: new(outline.Outline)}

// A Baseline is what a file's next check is compared with. Both states are nil
// if nothing is known.
type Baseline struct {
	Path string
	// Own is the state for the file's own problems.
	Own *State
	// Users is the state that the file's dependents were last checked against.
	// It lags Own while that search is unfinished.
	Users *State
}

// A Key names a file on a server, by its index in the catalog.
type Key struct {
	Server int
	Path   string
}

type entry struct {
	Key
	own, users *State
	// owed is set from a write until its whole check has been delivered, and
	// expected from BeforeWrite until then.
	owed, expected bool
	era            int
	bytes          int
}

// A Ledger forgets the least recently used files to stay within its size. It
// is not safe for concurrent use.
type Ledger struct {
	limit, bytes int
	entries      map[Key]*list.Element
	order        list.List // most recent first
	// era counts the changes whose effects no check has followed.
	era int
}

// New returns a ledger of at most limit bytes.
func New(limit int) *Ledger { return &Ledger{limit: limit} }

// Doubt records that files may have changed with no check. The problems in a
// baseline may then be out of date, even if its text is not.
func (l *Ledger) Doubt() { l.era++ }

// Expect records the state of a file that is about to be written.
func (l *Ledger) Expect(key Key, state *State) {
	l.update(key, func(e *entry) {
		if e.owed {
			return
		}
		if e.own != nil && e.own.Text == state.Text && state != Absent {
			known := *e.own
			known.Unseen, known.Checked = false, known.Checked && e.era == l.era
			state = &known
		}
		e.own, e.users, e.expected = state, state, true
	})
}

// Owe records that a file was written and needs a check.
func (l *Ledger) Owe(key Key) { l.update(key, func(e *entry) { e.owed = true }) }

// Baseline returns what is known of a file.
func (l *Ledger) Baseline(key Key) Baseline {
	if element := l.entries[key]; element != nil {
		e := element.Value.(*entry)
		return Baseline{key.Path, e.own, e.users}
	}
	return Baseline{Path: key.Path}
}

// Settle records that the check of a written file was delivered: all of it, or
// only the part about the file itself.
func (l *Ledger) Settle(key Key, state *State, whole bool) {
	l.update(key, func(e *entry) {
		e.own, e.era = state, l.era
		if whole {
			e.users, e.owed, e.expected = state, false, false
		}
	})
}

// Observe records a state that was found without a write to the file. It must
// not replace the baseline of a write that is still to be reported.
func (l *Ledger) Observe(key Key, state *State) {
	l.update(key, func(e *entry) {
		same := e.own != nil && e.own.Text == state.Text
		if e.owed || !same && (e.expected || state.Unseen && e.own != nil) {
			return
		}
		if same {
			known := *state
			known.Outline, known.Unseen = e.own.Outline, state.Unseen && e.own.Unseen
			state = &known
		}
		e.own, e.users, e.era = state, state, l.era
	})
}

// Known lists the files that a server has checked, most recent first: up to
// limit with problems and up to limit without.
func (l *Ledger) Known(server, limit int) (known []Baseline) {
	var withProblems, without int
	for element := l.order.Front(); element != nil; element = element.Next() {
		e := element.Value.(*entry)
		if e.Server != server || e.own == nil || e.own == Absent || !e.own.Checked {
			continue
		}
		count := &without
		if len(e.own.Diagnostics) > 0 {
			count = &withProblems
		}
		if *count++; *count <= limit {
			known = append(known, Baseline{e.Path, e.own, e.users})
		}
	}
	return known
}

func (l *Ledger) update(key Key, change func(*entry)) {
	element := l.entries[key]
	if element == nil {
		if l.entries == nil {
			l.entries = map[Key]*list.Element{}
		}
		element = l.order.PushFront(&entry{Key: key})
		l.entries[key] = element
	}
	e := element.Value.(*entry)
	change(e)
	l.bytes -= e.bytes
	e.bytes = overheadBytes + len(key.Path) + e.own.size()
	if e.users != e.own {
		e.bytes += e.users.size()
	}
	l.bytes += e.bytes
	l.order.MoveToFront(element)
	if e.bytes > l.limit {
		// It cannot stay, so it should not push the others out first.
		l.order.MoveToBack(element)
	}
	for l.bytes > l.limit {
		oldest := l.order.Remove(l.order.Back()).(*entry)
		delete(l.entries, oldest.Key)
		l.bytes -= oldest.bytes
	}
}

// overheadBytes is about the size of an entry, or of a diagnostic, less its text.
const overheadBytes = 160

func (s *State) size() int {
	if s == nil {
		return 0
	}
	n := len(s.Text) + s.Outline.Bytes()
	for _, d := range s.Diagnostics {
		n += overheadBytes + len(d.Message)
	}
	return n
}
