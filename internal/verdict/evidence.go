package verdict

import (
	"context"
	"maps"
	"slices"

	"github.com/lspfleet/lspfleet/internal/text/delta"
)

// This file asks the states that a session was handed which of the present errors they have. It
// asks in order, and stops once no error is left unexplained.

// A source is where the states say that an error came from.
type source int

const (
	// unexplained is in no state that has been asked.
	unexplained source = iota
	// stillStanding was the session's in the last verdict, and needs no state.
	stillStanding
	// fromSession was the session's already when somebody else took over. No later state excuses it.
	fromSession
	// fromState is in a state that was handed over whole.
	fromState
	// fromOthers came with somebody else's change.
	fromOthers
	// fromEither came with a change or a commit whose author is not known.
	fromEither
	// fromSubagent is the work of a subagent that has not ended.
	fromSubagent
)

// evidence is what the states have said of one job's errors.
type evidence struct {
	present outcome
	// sources and mayBeHidden have an entry for each present error. The second says that some
	// state could not show the error, because of others that have been repaired since.
	sources     []source
	mayBeHidden []bool
	// asked are the states that have been run. first is the one before the session's first change.
	asked []outcome
	first outcome
}

// hasExit reports whether the checker ended in some way on an earlier state.
func (e *evidence) hasExit(wanted exit) bool {
	return slices.ContainsFunc(e.asked, func(o outcome) bool { return o.exit == wanted })
}

// gather asks the states of the case.
func (t *Trial) gather(ctx context.Context, job Job, present outcome, history History, run RunFunc) *evidence {
	count := len(present.errors)
	e := &evidence{present: present, sources: make([]source, count), mayBeHidden: make([]bool, count)}
	explainsAll := e.takeStanding(history)
	if explainsAll && present.exit == (exit{}) {
		return e
	}
	ask := func(state *State) outcome {
		for _, o := range e.asked {
			if o.state.looksLike(state, job.Sees) {
				return o
			}
		}
		o := t.judgeEarlier(ctx, job, state, present, run)
		// That the present ends as it does explains nothing, unless it is also the first state.
		if len(state.layer) > 0 || e.asked == nil {
			e.asked = append(e.asked, o)
		}
		return o
	}
	for i, h := range t.Handovers {
		switch {
		case i == 0:
			e.first = ask(h.State)
			e.takeState(e.first, nil, fromState)
		case !e.hasOpenErrors(history.Old):
			return e
		case h.Before == nil:
			state := ask(h.State)
			e.findOwn(state, t.Handovers[:i], ask)
			from := fromState
			if h.IsUnsure {
				from = fromEither
			}
			// The user may have committed the session's work.
			e.takeState(state, history.Caused, from)
		case h.Before.looksLike(h.State, job.Sees):
			// The job cannot see this change.
		case h.IsReworked || h.IsSubagents:
			e.takeChange(h, ask)
		default:
			if e.predates(t.lastChange(), ask) {
				e.takeChange(h, ask)
			}
		}
	}
	return e
}

// takeStanding marks the errors that the last verdict found to be the session's, and reports whether all
// others are known to be old. Where old ones and its own read alike, only a state can say which is which.
func (e *evidence) takeStanding(history History) (explainsAll bool) {
	all := tallyOf(e.present.errors)
	explainsAll = true
	for i, f := range e.present.errors {
		if history.Old[f.ID] == 0 && all[f.ID] <= history.Standing[f.ID] {
			e.sources[i] = stillStanding
		} else if all[f.ID] > history.Old[f.ID] {
			explainsAll = false
		}
	}
	return explainsAll
}

// lastChange is the state after the last of other people's changes.
func (t *Trial) lastChange() *State {
	for _, h := range slices.Backward(t.Handovers) {
		if h.Before != nil && !h.IsSubagents {
			return h.State
		}
	}
	return nil
}

// predates reports whether a state has any of the open errors. If the last change has none, they are newer
// than all the others too, and those need no run.
func (e *evidence) predates(state *State, ask func(*State) outcome) bool {
	o := ask(state)
	for i, partner := range e.partnersIn(o) {
		if e.sources[i].isOpen() && (partner != delta.Unpaired || o.failure != "" || o.hides(e.present.errors[i].Path)) {
			return true
		}
	}
	return false
}

func (s source) isOpen() bool { return s == unexplained || s == fromSession }

// hasOpenErrors reports whether any is explained neither by a state nor by an earlier verdict.
func (e *evidence) hasOpenErrors(old Tally) bool {
	all := tallyOf(e.present.errors)
	for i, f := range e.present.errors {
		if e.sources[i].isOpen() && old[f.ID] < all[f.ID] {
			return true
		}
	}
	return false
}

// partnersIn pairs the present errors with a state's, and notes those that it may have hidden.
func (e *evidence) partnersIn(earlier outcome) []int {
	partners, repaired := pair(e.present, earlier)
	for i, f := range e.present.errors {
		isHidden := partners[i] == delta.Unpaired && repaired && earlier.hides(f.Path)
		e.mayBeHidden[i] = e.mayBeHidden[i] || isHidden
	}
	return partners
}

// takeState explains as many of each kind of error as a state has, less some that are the session's. Two
// states that each have one explain one, and not two.
func (e *evidence) takeState(state outcome, own Tally, from source) {
	partners := e.partnersIn(state)
	room := Tally{}
	for id, count := range own {
		room[id] = -count
	}
	for i, f := range e.present.errors {
		if partners[i] != delta.Unpaired {
			room[f.ID]++
		}
		if !e.sources[i].isOpen() {
			room[f.ID]--
		}
	}
	for i, f := range e.present.errors {
		if partners[i] != delta.Unpaired && e.sources[i] == unexplained && room[f.ID] > 0 {
			room[f.ID]--
			e.sources[i] = from
		}
	}
}

// findOwn keeps a commit from excusing the errors that the session had made before somebody else
// committed them.
func (e *evidence) findOwn(commit outcome, earlier []Handover, ask func(*State) outcome) {
	inCommit, _ := pair(e.present, commit)
	for _, h := range earlier {
		var inBefore []int
		for i := range e.sources {
			if h.Before == nil || e.sources[i] != unexplained || inCommit[i] == delta.Unpaired {
				continue
			}
			if inBefore == nil {
				inBefore, _ = pair(e.present, ask(h.Before))
			}
			if inBefore[i] != delta.Unpaired {
				e.sources[i] = fromSession
			}
		}
	}
}

// takeChange excuses the errors that came with a change. Those that were there before it, and that no
// earlier state has excused, are the session's.
func (e *evidence) takeChange(h Handover, ask func(*State) outcome) {
	after := ask(h.State)
	inAfter := e.partnersIn(after)
	var open []int
	for i := range e.present.errors {
		if e.sources[i].isOpen() && inAfter[i] != delta.Unpaired {
			open = append(open, i)
		}
	}
	if open == nil {
		return
	}
	before := ask(h.Before)
	inBefore, repaired := pair(after, before)
	for _, i := range open {
		f := after.errors[inAfter[i]]
		switch {
		case inBefore[inAfter[i]] != delta.Unpaired:
			e.sources[i] = fromSession
		case h.IsSubagents && before.failure == "":
			e.sources[i] = fromSubagent
		case h.IsUnsure || before.failure != "" || repaired && before.hides(f.Path):
			e.sources[i] = fromEither
		default:
			e.sources[i] = fromOthers
		}
	}
}

// judgeEarlier runs a project's job on an earlier state, and those of the projects that are gone,
// since their code may have moved to this one.
func (t *Trial) judgeEarlier(ctx context.Context, job Job, state *State, present outcome, run RunFunc) outcome {
	if len(state.layer) == 0 {
		return outcome{state: state, errors: present.errors, exit: present.exit}
	}
	failed := func(reason string) outcome { return outcome{state: state, failure: reason} }
	suspects := slices.Sorted(maps.Keys(indexByFile(present.errors)))
	jobs, err := t.plan(ctx, Planning{State: state, Suspects: suspects, FirstStepOnly: present.answers[0].FirstStepOnly})
	if err != nil {
		return failed(err.Error())
	}
	o := outcome{state: state}
	for _, earlier := range jobs {
		isGone := !slices.Contains(t.projects, earlier.Project) && slices.ContainsFunc(t.Changed, earlier.Sees)
		switch {
		case earlier.Project != job.Project && !isGone, earlier.Run == nil && isGone:
			continue
		case earlier.Run == nil:
			return failed("the checker cannot run on the state before the change")
		}
		answer, err := run(ctx, earlier, state)
		if err != nil {
			return failed("the checker failed on the state before the change: " + err.Error())
		}
		o.answers = append(o.answers, answer)
		if !isGone {
			o.exit = answer.exit
		}
		for _, f := range t.findings(earlier, state, answer) {
			if f.isError() {
				o.errors = append(o.errors, f)
			}
		}
	}
	return o
}
