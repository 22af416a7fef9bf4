package account

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account/reported"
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
	// ReplacedServers are the servers whose work the checkers have done in full. A report says
	// nothing of how far those have come.
	ReplacedServers []int
	// Rejects reports whether a server's error does not count, unless Problems has it too.
	Rejects func(messages.Diagnostic) bool
	// RuleOn says whether a checker has confirmed or contradicted a server's error. It reports false for neither.
	RuleOn func(messages.Diagnostic) (reported.Ruled, bool)
	// IsFinalFor reports whether a server could add nothing to the checkers' word on a file.
	IsFinalFor func(path string) bool
	// Spares reports whether a review is complete with no server's word on a file: a checker has judged
	// it, or will once the session has fixed its errors. It is nil if some checker needs a server's help.
	Spares func(path string) bool
}

// A Confirmed is a problem that a checker has found, and that no state which the session was handed has.
type Confirmed struct {
	messages.Diagnostic
	// WasHidden says that old errors hid its file in the baseline. It counts only if a
	// server blames the session for it too, or if no server can say.
	WasHidden bool
}

// Rule gives a call the ruling that its report is to have.
func (c *Call) Rule(r Ruling) { c.ruling = r }

func (r Ruling) rejects(d messages.Diagnostic) bool { return r.Rejects != nil && r.Rejects(d) }

func (r Ruling) isFinalFor(path string) bool { return r.IsFinalFor != nil && r.IsFinalFor(path) }

func (r Ruling) settles(path string) bool {
	return r.isFinalFor(path) || r.Spares != nil && r.Spares(path)
}

type line struct {
	path   string
	number int
}

func lineOf(d messages.Diagnostic) line { return line{d.Path, d.Line} }

// applyRuling returns the entries of the report: the checkers', and those of the servers' that still count.
func (d *draft) applyRuling() []entry {
	serverErrors := map[line][]*reported.Problem{}
	for _, e := range d.entries {
		if e.isError() && !d.isLinters(e) {
			at := lineOf(e.Diagnostic)
			serverErrors[at] = append(serverErrors[at], e.parts...)
		}
	}
	var confirmed []entry
	for _, p := range d.confirm(serverErrors) {
		e := entry{Diagnostic: p.Diagnostic, parts: []*reported.Problem{p}, isInWrittenFile: true}
		if p.IsError() {
			// What a server has said of that line is this error, in other words.
			same := serverErrors[lineOf(p.Diagnostic)]
			e.parts = append(e.parts, same...)
			p.IsShared = slices.ContainsFunc(same, func(p *reported.Problem) bool { return !p.IsInDoubt() })
		}
		confirmed = append(confirmed, e)
	}
	servers := d.withoutRejected(d.withoutReplaced(confirmed))
	servers = slices.DeleteFunc(servers, d.isNeedlessGuess)
	return inOrder(append(merge(servers), confirmed...))
}

func (d *draft) isLinters(e entry) bool { return d.account.servers[e.server].IsLinter }

// isNeedlessGuess reports whether an entry may be old, and is of a server whose work the checkers have done.
// The report has no status for that server's files, so nothing would keep it from passing for a new one.
func (d *draft) isNeedlessGuess(e entry) bool {
	return e.isUnsure() && !e.MayBeOthers && slices.Contains(d.call.ruling.ReplacedServers, e.server)
}

// withoutReplaced returns the servers' entries that no problem of a checker's stands for.
func (d *draft) withoutReplaced(confirmed []entry) []entry {
	brokenLines, brokenFiles := map[line]bool{}, map[string]bool{}
	codes := map[line][]string{}
	for _, e := range confirmed {
		codes[lineOf(e.Diagnostic)] = append(codes[lineOf(e.Diagnostic)], e.Code)
		if e.isError() {
			brokenLines[lineOf(e.Diagnostic)] = true
			brokenFiles[e.Path] = true
		}
	}
	return slices.DeleteFunc(d.entries, func(e entry) bool {
		// An error on another line may be the checker's at another place, or follow from it.
		isReplaced := brokenLines[lineOf(e.Diagnostic)] || e.isError() && brokenFiles[e.Path]
		isSameWarning := !e.isError() && e.Code != "" && slices.Contains(codes[lineOf(e.Diagnostic)], e.Code)
		return (isReplaced || isSameWarning) && !d.isLinters(e)
	})
}

// withoutRejected leaves out the servers' errors that a checker does not share, and names
// those that were reported.
func (d *draft) withoutRejected(entries []entry) []entry {
	var kept, withdrawn []entry
	for _, e := range entries {
		isRejected := e.isError() && !d.isLinters(e) && d.call.ruling.rejects(e.Diagnostic)
		if !isRejected {
			kept = append(kept, e)
			continue
		}
		d.overruled = append(d.overruled, e.parts...)
		if e.isReported() {
			withdrawn = append(withdrawn, e)
		}
	}
	if withdrawn != nil {
		d.Overruled = len(withdrawn)
		d.notes = append(d.notes, "reported earlier, but no error to the project's own checker: "+strings.Join(Some(places(withdrawn)), ", "))
	}
	return kept
}

// confirm makes problems of the checkers' findings.
func (d *draft) confirm(serverErrors map[line][]*reported.Problem) []*reported.Problem {
	var problems []*reported.Problem
	for _, c := range d.call.ruling.Problems {
		if c.WasHidden && serverErrors[lineOf(c.Diagnostic)] == nil {
			if d.account.serverHasChecked(c.Path) {
				continue
			}
			c.MayBeOld = true
		}
		p := &reported.Problem{Diagnostic: c.Diagnostic, Blame: reported.Own}
		if c.MayBeOld || c.MayBeOthers {
			p.Blame = reported.Unsure
		}
		problems = append(problems, p)
	}
	missing := d.account.reported.Recall(problems)
	d.confirmed = slices.Clone(problems)
	if !d.call.ruling.Whole {
		d.confirmed = append(d.confirmed, missing...)
	}
	return problems
}

// serverHasChecked reports whether a server would have found an error that the session
// caused in a file.
func (a *Account) serverHasChecked(path string) bool {
	return slices.ContainsFunc(a.servers, func(s *serverAccount) bool {
		f := s.active[path]
		isLeftOut := s.pending.IsDeferred(path) || f != nil && f.findings.Err != nil
		isDone := s.pending.Failure() == nil && !s.pending.IsWorking()
		return !s.IsLinter && s.Role(path) == Source && isDone && !isLeftOut
	})
}

// keepRuling is for a report that is delivered.
func (d *draft) keepRuling() {
	d.account.reported.Confirmed = d.confirmed
	for _, p := range d.overruled {
		p.Excuse = reported.Overruled
	}
}
