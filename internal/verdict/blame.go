package verdict

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/messages"
)

// This file decides whose each error is, from what the states say (evidence.go) and from what
// earlier verdicts have settled.

// A History is what a project's earlier verdicts have settled. It spares runs on earlier states, and
// stands in for one that is out of reach. The zero value is none. A session's record stores it.
type History struct {
	// Old are the errors that the session was handed, and Caused those that it has made, be they still
	// there or not.
	Old    Tally `json:"old,omitempty"`
	Caused Tally `json:"caused,omitempty"`
	// Standing are its errors in the last verdict. Suspected may have come with a change that no state
	// can undo.
	Standing  Tally `json:"standing,omitempty"`
	Suspected Tally `json:"suspected,omitempty"`
	// Broken is a file with an error of the session's, or "". It keeps the project under watch.
	Broken string `json:"broken,omitempty"`
	// IgnoredChanges counts those of the case that have been dealt with, and Unreachable describes the last.
	IgnoredChanges int    `json:"doubts,omitempty"`
	Unreachable    string `json:"doubt,omitempty"`

	// unsure are the errors of unknown authors in the last verdict. They become old once a review has them.
	unsure Tally
	// hasOnlyOwnChanges says that all errors since then are the session's, since nobody else has changed what
	// the job sees.
	hasOnlyOwnChanges bool
	// exit is how the checker ended with the old errors alone.
	exit exit
}

// An owner is whose an error is.
type owner int

const (
	handed owner = iota
	session
	// perhapsOld may be in a state that is out of reach.
	perhapsOld
	// perhapsOthers came with a change whose author is not known.
	perhapsOthers
	subagent
)

// owners has an entry for each present error. unreachable says why the states may lack a change of the
// session's, or is "".
func (e *evidence) owners(history History, unreachable string) []owner {
	// Each of these counts errors, and an error that matches one uses it up.
	old := maps.Clone(history.Old)
	standing := maps.Clone(history.Standing)
	suspected := maps.Clone(history.Suspected)
	errs := e.present.errors

	owners := make([]owner, len(errs))
	var inStates, inNone []int
	for i, f := range errs {
		from := e.sources[i]
		firstStateFailed := e.first.failure != "" && from != stillStanding
		switch {
		case from == fromOthers:
			old.take(f)
		case from == fromEither:
			if wasOld := old.take(f); !wasOld {
				owners[i] = perhapsOthers
			}
		case from == fromSubagent:
			owners[i] = subagent
		case from == fromState || firstStateFailed:
			inStates = append(inStates, i)
		default:
			inNone = append(inNone, i)
		}
	}

	// Of errors that read alike, those that a state has are the first to count as old.
	var unsettled []int
	for _, i := range inStates {
		if wasOld := old.take(errs[i]); !wasOld {
			unsettled = append(unsettled, i)
		}
	}
	for _, i := range inNone {
		if wasOld := old.take(errs[i]); !wasOld {
			standing.take(errs[i])
			owners[i] = session
		}
	}
	for _, i := range unsettled {
		wasStanding := standing.take(errs[i])
		// Nobody else has changed anything since the last verdict, which did not have it.
		isNewSinceThen := unreachable != "" && history.hasOnlyOwnChanges && suspected[errs[i].ID] == 0
		if wasStanding || isNewSinceThen {
			owners[i] = session
			continue
		}
		wasSuspected := suspected.take(errs[i])
		if wasSuspected || unreachable != "" {
			owners[i] = perhapsOld
		}
	}
	return owners
}

// assignErrors puts the errors that are the session's into a result.
func (t *Trial) assignErrors(r *Result, found *evidence, history History, edited edits) {
	unreachable := found.first.failure
	if unreachable == "" {
		unreachable = t.outOfReach(r.job, *r.answer, t.IgnoredChanges[min(history.IgnoredChanges, len(t.IgnoredChanges)):])
	}
	next := r.history
	next.Old = Tally{}
	next.Standing = Tally{}
	next.Suspected = Tally{}
	next.unsure = Tally{}
	next.Unreachable = cmp.Or(unreachable, history.Unreachable)
	withheld := 0
	for i, whose := range found.owners(history, unreachable) {
		f := found.present.errors[i]
		switch whose {
		case handed:
			next.Old[f.ID]++
			continue
		case subagent:
			next.hasOnlyOwnChanges = false
			continue
		case perhapsOthers:
			f.MayBeOthers = true
			next.unsure[f.ID]++
		case perhapsOld:
			f.MayBeOld = true
			next.Suspected[f.ID]++
		case session:
			f.WasHidden = found.mayBeHidden[i] && found.sources[i].isOpen() && !edited.wrote(f)
			if !f.WasHidden {
				next.Standing[f.ID]++
				next.Broken = cmp.Or(next.Broken, f.Path)
			}
		}
		if !f.withheld {
			r.New = append(r.New, f)
		} else if whose != perhapsOthers {
			withheld++
		}
	}
	r.history = next

	if slices.ContainsFunc(r.New, func(f Finding) bool { return f.MayBeOld }) {
		t.addGap(r, messages.Gap{
			Code: messages.GapNoBaseline, Text: "some errors may be old\n" + next.Unreachable,
			Cure: "fix those that your changes caused, and tell the user of the others",
		})
	}
	if slices.ContainsFunc(r.New, func(f Finding) bool { return f.MayBeOthers }) {
		t.addGap(r, messages.Gap{
			Code: messages.GapUnattributed,
			Text: "some errors may be somebody else's\nthey came while a tool was cut off, or while another session was at work",
			Cure: "fix those that your changes caused, and tell the user of the others",
		})
	}
	if withheld > 0 {
		t.addWithheld(r, withheld, next.Unreachable != "")
	}
}

// addWithheld reports new errors that may not be shown. They break the build all the same, so
// if there is no other, one error on a changed file stands for them.
func (t *Trial) addWithheld(r *Result, count int, mayBeOld bool) {
	text := fmt.Sprintf("%d of its new errors lie outside the workspace, or are about a secret file", count)
	t.addGap(r, messages.Gap{
		Code: messages.GapWithheld, Text: text,
		Cure: "run the checker yourself to see them; in the sandbox, secret files are empty",
	})
	i := slices.IndexFunc(t.Changed, r.Sees)
	if i < 0 || slices.ContainsFunc(r.New, Finding.isError) {
		return
	}
	r.New = append(r.New, Finding{Diagnostic: messages.Diagnostic{
		Path: t.Changed[i], Range: messages.Range{Line: 1, Column: 1, EndLine: 1, EndColumn: 1},
		Severity: messages.SeverityError, Source: t.Checker.Name, Message: "the checker fails: " + text,
		Confirmed: true, MayBeOld: mayBeOld, ID: delta.Identity(messages.Diagnostic{Message: text}, ""),
	}})
}
