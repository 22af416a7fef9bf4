package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"
)

// This file plays the turns. All belong to one session, so that its servers start once. Between turns
// the replay acts as the user, who restores the checkout or leaves it broken. The check runs once for
// each state, and only after lspfleet has answered, so that it does not warm a cache for it.

// An outcome is one turn as it was played.
type outcome struct {
	turn turn
	// handed is the number of the turn whose errors were there at the start, or 0.
	handed int
	answer answer
	truth  truth
	// fresh has the truth's new errors.
	fresh  []problem
	result result
	// unnamed has the files with a new error that the answer did not name.
	unnamed []string
	// unshared has the errors of the write's report that the truth lacks.
	unshared []problem
	// need is what its reports must show.
	need need
	// waits has lspfleet's, and then those that it is compared with.
	waits []wait
}

// A state is HEAD with the edits of a turn, and the errors that it then has.
type state struct {
	turn     turn
	problems []problem
}

type replay struct {
	options  options
	out      io.Writer
	checkout *checkout
	// plain is the plain hook's copy of the checkout, or nil.
	plain    *checkout
	agent    *agent
	outcomes []outcome
}

func (o options) validate() error {
	switch {
	case o.check == "":
		return errors.New("give the project's own check with -check")
	case o.turns < 1 || min(o.only, o.handed) < 0 || max(o.only, o.handed) > o.turns:
		return errors.New("-only and -handed must be among the -turns, of which there must be some")
	case o.busy < 0 || o.busy > 0 && o.plain:
		return errors.New("-busy takes a number of processes, and does not go with -plain")
	case o.handed > 0 && (o.only == 0 || o.forward):
		return errors.New("-handed goes with -only, and not with -forward")
	case o.hunks && !o.forward:
		return errors.New("-hunks goes with -forward")
	case len(o.peers) > 0 && (!o.plain || o.forward || o.only > 0):
		return errors.New("-peer goes with -plain, and not with -forward or -only")
	}
	return nil
}

// run plays the turns, and prints each as it ends.
func run(ctx context.Context, o options, out io.Writer) (outcomes []outcome, err error) {
	if err := o.validate(); err != nil {
		return nil, err
	}
	c, err := openCheckout(o.checkout)
	if err != nil {
		return nil, err
	}
	var turns []turn
	var rewind []edit
	if o.forward {
		turns, rewind, err = planForward(c, o)
	} else {
		turns, err = planTurns(c, o)
	}
	if err != nil {
		return nil, err
	}
	r := &replay{options: o, out: out, checkout: c}
	if o.list {
		for _, t := range turns {
			r.printf("%3d %s\n", t.number, t)
		}
		return nil, nil
	}

	r.agent, err = newAgent(c, o.program)
	if err != nil {
		return nil, err
	}
	r.agent.pause = o.pause
	defer func() { err = errors.Join(err, c.restore(), r.removeCopy()) }()
	if o.handed > 0 {
		rewind = turns[o.handed-1].edits
	}
	if o.only > 0 {
		turns = turns[o.only-1 : o.only]
	}
	if err := r.playSession(ctx, turns, rewind); err != nil {
		return r.outcomes, err
	}
	for _, p := range o.peers {
		if err := r.playPeer(ctx, p); err != nil {
			return r.outcomes, fmt.Errorf("%s: %w", p.Name, err)
		}
	}
	return r.outcomes, nil
}

// playSession plays the turns against lspfleet, from the state that some edits make.
func (r *replay) playSession(ctx context.Context, turns []turn, edits []edit) (err error) {
	defer func() { err = errors.Join(err, r.agent.end()) }()
	first, err := r.start(ctx, edits)
	if err != nil {
		return err
	}
	sleep(ctx, r.options.pause)
	switch {
	case r.options.forward || r.options.only > 0:
		err = r.playOnward(ctx, turns, first)
	case r.options.repairs:
		err = r.playRepairs(ctx, turns, first)
	default:
		err = r.playFromHead(ctx, turns, first)
	}
	if err != nil || r.options.busy == 0 {
		return err
	}
	return r.judgeLoad(ctx)
}

func (r *replay) printf(format string, args ...any) { _, _ = fmt.Fprintf(r.out, format, args...) }

// start makes the first state and opens the session. The check comes first here: it
// leaves the caches as warm as those of a user who has worked in the project.
func (r *replay) start(ctx context.Context, edits []edit) (state, error) {
	if err := r.checkout.apply(edits...); err != nil {
		return state{}, err
	}
	first, err := r.checkout.runCheck(ctx, r.options.check)
	if err != nil {
		return state{}, err
	}
	if r.options.handed == 0 && slices.Contains(first.problems, unreadable) {
		return state{}, fmt.Errorf("the check fails before any turn, and names no line:\n%s", first.output)
	}
	r.printf("At the start the check finds %d errors, in %.1f s.\n", len(first.problems), first.took.Seconds())
	if r.options.plain {
		first, err = r.moveCheckToCopy(ctx, first)
		if err != nil {
			return state{}, err
		}
	}
	said, err := r.agent.start(ctx, r.options.initFlags)
	if r.options.verbose {
		r.printf("%s%s", quote("check", first.output, allLines), quote("init", said, allLines))
	}
	return state{turn{number: r.options.handed}, first.problems}, err
}

// playOnward starts each turn where the last one ended.
func (r *replay) playOnward(ctx context.Context, turns []turn, from state) error {
	for _, t := range turns {
		o, err := r.play(ctx, t, from)
		if err != nil {
			return err
		}
		from = state{problems: o.truth.problems}
	}
	return nil
}

// playFromHead starts each turn at HEAD, but every fourth at a state with errors.
func (r *replay) playFromHead(ctx context.Context, turns []turn, head state) error {
	for _, t := range turns {
		from := head
		if broken, found := r.brokenStateFor(t); found && t.number%4 == 0 {
			from = broken
		}
		if err := r.reset(from.turn.edits); err != nil {
			return err
		}
		if _, err := r.play(ctx, t, from); err != nil {
			return err
		}
	}
	return nil
}

func (r *replay) reset(edits []edit) error {
	if r.plain == nil {
		return r.checkout.reset(edits)
	}
	return errors.Join(r.checkout.reset(edits), r.plain.reset(edits))
}

// brokenStateFor finds an earlier turn that caused errors, and touched other files.
// Its truth is known, so it costs no run of the check. The last turn will not do:
// the session has not seen its errors go, so they are still the agent's.
func (r *replay) brokenStateFor(t turn) (state, bool) {
	earlier := r.outcomes[:max(0, len(r.outcomes)-1)]
	for _, o := range slices.Backward(earlier) {
		overlaps := slices.ContainsFunc(o.turn.paths(), func(path string) bool { return slices.Contains(t.paths(), path) })
		if o.handed == 0 && len(o.fresh) > 0 && !slices.Contains(o.fresh, unreadable) && !overlaps {
			return state{o.turn, o.truth.problems}, true
		}
	}
	return state{}, false
}

// play plays one turn from the state that the checkout is in.
func (r *replay) play(ctx context.Context, t turn, from state) (o outcome, err error) {
	o = outcome{turn: t, handed: from.turn.number}
	o.answer, err = r.agent.playUnderLoad(ctx, t, r.options.busy)
	if err != nil {
		return o, err
	}
	var checking time.Duration
	o.truth, checking, err = r.checkTurn(ctx, t)
	if err != nil {
		return o, err
	}
	o.fresh = newProblems(from.problems, o.truth.problems, t.edits)
	o.unshared = unshared(o.answer.lastReport(), o.truth.problems)
	if r.options.plain {
		o.waits = o.hookWaits(r.agent.waited, checking)
	}
	r.agent.waited = 0
	o.need, err = r.checkout.needOf(o)
	if err != nil {
		return o, err
	}
	o.result, o.unnamed = judge(o.answer, o.fresh, r.lastSent())
	switch {
	case r.options.forward && len(o.fresh) > 0:
		o.result, o.unnamed = unfit, nil
	case o.result == falselySent && o.handed > 0:
		o.result, err = r.judgeAlone(ctx, o)
	}
	if err != nil {
		return o, err
	}
	r.outcomes = append(r.outcomes, o)
	r.printf("%s", o.describe(r.options))
	return o, nil
}

func (r *replay) lastSent() []problem {
	if len(r.outcomes) == 0 {
		return nil
	}
	last := r.outcomes[len(r.outcomes)-1]
	if !last.answer.sentBack {
		return nil
	}
	return last.fresh
}

// judgeAlone is for a turn that was handed errors and was sent back, though the check
// finds nothing new. Many checks stop at the first errors, so it looks again without
// those: the answer was right if it named a file that the turn breaks by itself.
func (r *replay) judgeAlone(ctx context.Context, o outcome) (result, error) {
	if err := r.reset(o.turn.edits); err != nil {
		return "", err
	}
	alone, err := r.checked().runCheck(ctx, r.options.check)
	if err != nil {
		return "", err
	}
	for _, p := range newProblems(o.truth.problems, alone.problems, nil) {
		if p.path == "" || names(o.answer.text, p.path) {
			return hidden, nil
		}
	}
	return falselySent, nil
}
