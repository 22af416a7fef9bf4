package verdict

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file plans the jobs of one checker, and judges each: a run on the present state, and
// if that has errors, the question whose they are.

// A Trial is one checker's work on a case.
type Trial struct {
	*Case
	Checker *Checker
	// Variables, RefusesSockets, Enabled and NewKit are those of [Planning].
	Variables      map[string]string
	RefusesSockets bool
	Enabled        func(preset string) (config.Checker, bool)
	NewKit         func() *toolchain.Kit
	// Secrets are the paths, relative to the root, that the checker sees empty.
	Secrets []string

	// projects are those of the present state, once it has been planned.
	projects []string
}

// A RunFunc calls a job's Run in a view of a state.
type RunFunc func(ctx context.Context, job Job, state *State) (Answer, error)

// Plan lists the jobs that can see one of the session's changes.
func (t *Trial) Plan(ctx context.Context) ([]Job, error) {
	concerns := t.concerns()
	if len(concerns) == 0 {
		return nil, nil
	}
	jobs, err := t.plan(ctx, Planning{State: t.Present})
	for _, job := range jobs {
		t.projects = append(t.projects, job.Project)
	}
	return slices.DeleteFunc(jobs, func(job Job) bool { return !slices.ContainsFunc(concerns, job.Sees) }), err
}

// plan completes what p says of a state.
func (t *Trial) plan(ctx context.Context, p Planning) (jobs []Job, err error) {
	// A preset reads whatever a repository has put in its project files.
	defer func() {
		if reason := recover(); reason != nil {
			err = fmt.Errorf("a panic in lspfleet: %v", reason)
		}
	}()
	p.Checker, p.Server, p.Servers = t.Checker.Checker, t.Checker.Server, t.Checker.Servers
	p.MemoryLimitMB = t.Checker.Limits.MemoryLimitMB
	p.RefusesSockets = t.RefusesSockets
	p.Variables, p.Enabled, p.NewKit = t.Variables, t.Enabled, t.NewKit
	p.Changed = slices.AppendSeq(t.concerns(), maps.Keys(p.State.layer))
	slices.Sort(p.Changed)
	p.Changed = slices.Compact(p.Changed)
	return t.Checker.Rules.Plan(ctx, p)
}

// Judge runs a job on the present state and, if that has errors which are not known to be
// old, on the states that the session was handed.
func (t *Trial) Judge(ctx context.Context, job Job, history History, run RunFunc) *Result {
	began := time.Now()
	r := t.judge(ctx, job, history, run)
	if r.Answered() {
		r.history.Old.remember(history.Old)
		r.history.Caused.remember(history.Caused)
		r.history.Caused.remember(r.history.Standing)
	}
	r.Verdict.Seconds = secondsSince(began)
	return r
}

func (t *Trial) judge(ctx context.Context, job Job, history History, run RunFunc) *Result {
	answer, err := run(ctx, job, t.Present)
	if err != nil {
		return t.Failed(job, err)
	}
	r := t.resultOf(job, answer)

	// A warning is the session's if it wrote the line. An error needs the earlier states.
	var errs []Finding
	edited := edits{t.Case, map[string]func(int) (int, bool){}}
	for _, f := range r.all {
		if f.isError() {
			errs = append(errs, f)
		} else if !f.withheld && edited.wrote(f) {
			r.New = append(r.New, f)
		}
	}
	r.history = History{
		Old: tallyOf(errs), Caused: Tally{}, IgnoredChanges: len(t.IgnoredChanges),
		hasOnlyOwnChanges: !answer.Hides, exit: history.exit,
	}
	exitsAsBefore := answer.exit == exit{} || answer.exit == history.exit
	if history.Old.explains(errs) && exitsAsBefore {
		return r
	}

	present := outcome{state: t.Present, errors: errs, answers: []Answer{answer}, exit: answer.exit}
	found := t.gather(ctx, job, present, history, run)
	t.assignErrors(r, found, history, edited)
	if found.hasExit(answer.exit) {
		r.history.exit = answer.exit
		return r
	}
	// An operator's own checker may have crashed after it printed some old errors.
	if !exitsAsBefore && len(r.New)+len(r.Gaps) == 0 {
		crash := fmt.Errorf("it exited with status %d, which no new finding explains", answer.exit.status)
		return t.Failed(job, Quoting(crash, answer.output))
	}
	return r
}

// resultOf starts a result from the answer for the present state. It has no new finding yet.
func (t *Trial) resultOf(job Job, answer Answer) *Result {
	r := t.newResult(job, messages.Checked, slices.Concat(job.Gaps, answer.Gaps))
	r.answer = &answer
	r.all = t.findings(job, t.Present, answer)
	r.Verdict.Version = answer.Version
	t.locate(r)

	isConcerned := slices.ContainsFunc(slices.Concat(t.Changed, t.Asked), job.Sees)
	r.isOnlyWatched = !isConcerned && slices.ContainsFunc(t.Watched, job.Sees)
	isLeftOut := func(file string) bool { return r.IsAbout(file) && answer.coverage(file) == LeftOut }
	r.leavesOutUsers = t.Checker.Rules.LeavesOutUsers && slices.ContainsFunc(t.Present.Files(), isLeftOut)
	return r
}

func secondsSince(began time.Time) float64 {
	return time.Since(began).Round(time.Millisecond).Seconds()
}
