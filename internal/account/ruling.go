package account

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file lays the checkers' word over the servers'. Where a checker has judged a file,
// its errors take the place of the server's.

// A Ruling is what the checkers have found in the present state. The zero value leaves
// everything to the servers.
type Ruling struct {
	Problems []Confirmed
	// Whole says that every checker has had its say, so that there are no other problems.
	Whole bool
	// Covered are the servers whose work the checkers have done in full. A report says
	// nothing of how far those have come.
	Covered []int
	// Rejects reports whether a server's error does not count, unless Problems has it too.
	Rejects func(messages.Diagnostic) bool
}

// A Confirmed is a problem that a checker has found, and that the origin lacks.
type Confirmed struct {
	messages.Diagnostic
	// Uncovered says that old errors hid its file in the origin. It counts only if a
	// server blames the session for it too, or if no server can say.
	Uncovered bool
}

// Rule gives a call the ruling that its report is to have.
func (c *Call) Rule(r Ruling) { c.ruling = r }

// Changes lists the files that differ from the origin, or are about to.
func (a *Account) Changes() (changes []Change) {
	for _, r := range a.changed {
		changes = append(changes, r.Change)
	}
	return changes
}

// HasErrors reports whether a server's errors stand against the session.
func (a *Account) HasErrors() bool {
	for _, b := range a.books {
		for _, f := range b.active {
			if slices.ContainsFunc(f.problems, func(p problem) bool { return p.own && p.isError() && !p.unsure }) {
				return true
			}
		}
	}
	return false
}

type line struct {
	path   string
	number int
}

// applyRuling returns the entries of a report, given the servers' own.
func (d *draft) applyRuling(entries []entry) []entry {
	ruling := d.call.ruling
	serverErrors := map[line][]*problem{}
	for _, e := range entries {
		if e.isError() && !d.account.books[e.server].IsLinter {
			at := line{e.Path, e.Line}
			serverErrors[at] = append(serverErrors[at], e.parts...)
		}
	}

	var confirmed []entry
	confirmedLines, brokenFiles := map[line]bool{}, map[string]bool{}
	for _, p := range d.confirm(ruling, serverErrors) {
		at := line{p.Path, p.Line}
		e := entry{Diagnostic: p.Diagnostic, parts: []*problem{p}, written: true}
		if p.isError() {
			// What a server has said of that line is this error, in other words.
			e.parts = append(e.parts, serverErrors[at]...)
			p.shared = serverErrors[at] != nil
			confirmedLines[at], brokenFiles[p.Path] = true, true
		}
		confirmed = append(confirmed, e)
	}

	var overruled []string
	entries = slices.DeleteFunc(entries, func(e entry) bool {
		switch {
		case d.account.books[e.server].IsLinter:
			return false
		case confirmedLines[line{e.Path, e.Line}]:
			return true
		case !e.isError():
			return false
		case brokenFiles[e.Path]:
			return true // it may be one of the checker's at another place, or follow from one
		case ruling.Rejects == nil || !ruling.Rejects(e.Diagnostic):
			return false
		}
		if e.told() {
			overruled = append(overruled, fmt.Sprintf("%s:%d", plain.Path(e.Path), e.Line))
		}
		d.overruled = append(d.overruled, e.parts...)
		return true
	})
	if overruled != nil {
		d.Overruled = len(overruled)
		d.notes = append(d.notes, "reported earlier, but no error to the project's own checker: "+strings.Join(Some(overruled), ", "))
	}
	return inOrder(append(merge(entries), confirmed...))
}

// confirm makes problems of the checkers' findings. Those that an earlier report had keep
// what is known of them, wherever in their files they have moved.
func (d *draft) confirm(ruling Ruling, serverErrors map[line][]*problem) (problems []*problem) {
	type saying struct{ path, source, message string }
	earlier := map[saying][]*problem{}
	for _, p := range d.account.confirmed {
		key := saying{p.Path, p.Source, p.Message}
		earlier[key] = append(earlier[key], p)
	}
	for _, c := range ruling.Problems {
		if c.Uncovered && serverErrors[line{c.Path, c.Line}] == nil {
			if d.serverHasChecked(c.Path) {
				continue
			}
			c.MayBeOld = true
		}
		p := &problem{Diagnostic: c.Diagnostic, own: true, unsure: c.MayBeOld || c.MayBeOthers}
		key := saying{p.Path, p.Source, p.Message}
		if same := earlier[key]; len(same) > 0 {
			p.told, p.reviews = same[0].told, same[0].reviews
			earlier[key] = same[1:]
		}
		problems = append(problems, p)
	}
	d.confirmed = slices.Clone(problems)
	if !ruling.Whole {
		for _, rest := range earlier {
			d.confirmed = append(d.confirmed, rest...)
		}
	}
	return problems
}

// serverHasChecked reports whether a server would have found an error that the session
// caused in a file.
func (d *draft) serverHasChecked(path string) bool {
	return slices.ContainsFunc(d.account.books, func(b *book) bool {
		f := b.active[path]
		return !b.IsLinter && b.Role(path) == Source && b.failure == nil && !b.working() && (f == nil || f.err == nil)
	})
}

// keepRuling is for a report that is delivered.
func (d *draft) keepRuling() {
	d.account.confirmed = d.confirmed
	for _, p := range d.overruled {
		p.own, p.overruled = false, true
	}
}
