package verdict

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/toolchain"
	"github.com/lspfleet/lspfleet/messages"
)

// A Trial is one checker's work on a case.
type Trial struct {
	*Case
	Checker *Checker
	// Enabled and NewKit are those of [Planning].
	Enabled func(preset string) (config.Checker, bool)
	NewKit  func() *toolchain.Kit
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
	p.Checker, p.Server = t.Checker.Checker, t.Checker.Server
	p.Enabled, p.NewKit = t.Enabled, t.NewKit
	p.Changed = t.concerns()
	return t.Checker.Rules.Plan(ctx, p)
}

// Judge runs a job on the present state and, if that has errors which are not known to be
// old, on the origin.
func (t *Trial) Judge(ctx context.Context, job Job, history History, run RunFunc) *Result {
	began := time.Now()
	answer, err := run(ctx, job, t.Present)
	if err != nil {
		r := t.Failed(job, err)
		r.Verdict.Seconds = secondsSince(began)
		return r
	}
	r := t.newResult(job, messages.Checked, slices.Concat(job.Gaps, answer.Gaps))
	r.answer = &answer
	r.Verdict.Version = answer.Version
	isLeftOut := func(file string) bool { return r.IsAbout(file) && answer.coverage(file) == LeftOut }
	r.leavesOutUsers = t.Checker.Rules.LeavesOutUsers && slices.ContainsFunc(t.Present.Files(), isLeftOut)

	var errs []Finding
	edited := edits{t.Case, map[string]func(int) (int, bool){}}
	r.all = t.findings(job, t.Present, answer)
	for _, f := range r.all {
		if f.isError() {
			errs = append(errs, f)
		} else if !f.withheld && edited.wrote(f) {
			r.New = append(r.New, f)
		}
	}
	r.history = History{isKnown: !answer.Hides, old: tallyOf(errs), ending: history.ending, doubts: len(t.Doubts)}
	endsAsBefore := answer.ending == ending{} || answer.ending == history.ending
	if !history.old.explains(errs) || !endsAsBefore {
		origin := t.judgeOrigin(ctx, job, answer, errs, run)
		t.blame(r, errs, origin, history, edited)
		r.history.ending = origin.ending
		if !endsAsBefore && answer.ending != origin.ending && len(r.New)+len(r.Gaps) == 0 {
			crash := fmt.Errorf("it exited with status %d, which no new finding explains", answer.ending.status)
			r = t.Failed(job, Quoting(crash, answer.output))
		}
	}
	r.Verdict.Seconds = secondsSince(began)
	return r
}

func secondsSince(began time.Time) float64 {
	return time.Since(began).Round(time.Millisecond).Seconds()
}

// An originAnswer is what the origin's jobs found.
type originAnswer struct {
	errors  []Finding
	answers []Answer
	ending  ending
	// failure says why there is no answer, or is "".
	failure string
}

func (o originAnswer) hides(path string) bool {
	return slices.ContainsFunc(o.answers, func(a Answer) bool { return a.Hides && a.coverage(path) == Hidden })
}

// judgeOrigin runs a project's job on the origin, and those of the projects that are
// gone, since their code may have moved to this one.
func (t *Trial) judgeOrigin(ctx context.Context, job Job, present Answer, errs []Finding, run RunFunc) (o originAnswer) {
	if len(t.Origin.layer) == 0 {
		return originAnswer{errors: errs, ending: present.ending}
	}
	suspects := slices.Sorted(maps.Keys(indexByFile(errs)))
	jobs, err := t.plan(ctx, Planning{State: t.Origin, Suspects: suspects, FirstStepOnly: present.FirstStepOnly})
	if err != nil {
		return originAnswer{failure: err.Error()}
	}
	for _, earlier := range jobs {
		isGone := !slices.Contains(t.projects, earlier.Project) && slices.ContainsFunc(t.Changed, earlier.Sees)
		if earlier.Project != job.Project && !isGone {
			continue
		}
		if earlier.Run == nil && isGone {
			continue
		} else if earlier.Run == nil {
			return originAnswer{failure: "the checker cannot run on the state before the change"}
		}
		answer, err := run(ctx, earlier, t.Origin)
		if err != nil {
			return originAnswer{failure: "the checker failed on the state before the change: " + err.Error()}
		}
		o.answers = append(o.answers, answer)
		if !isGone {
			o.ending = answer.ending
		}
		for _, f := range t.findings(earlier, t.Origin, answer) {
			if f.isError() {
				o.errors = append(o.errors, f)
			}
		}
	}
	return o
}

// blame puts the errors that are the session's into a result.
func (t *Trial) blame(r *Result, errs []Finding, origin originAnswer, history History, edited edits) {
	inOrigin, repaired := t.pair(errs, origin.errors)
	doubt := origin.failure
	if doubt == "" {
		doubt = t.outOfReach(r.job, *r.answer, t.Doubts[history.doubts:])
	}
	old, caused, suspected := maps.Clone(history.old), maps.Clone(history.caused), maps.Clone(history.suspected)
	next := r.history
	next.old, next.caused, next.suspected = tally{}, tally{}, tally{}
	next.doubt = cmp.Or(doubt, history.doubt)
	withheld := 0
	for i, f := range errs {
		// Where the origin cannot speak for an error, an earlier verdict may.
		unproven := inOrigin[i] || origin.failure != ""
		switch {
		case !unproven:
			f.Uncovered = repaired && origin.hides(f.Path) && !edited.wrote(f)
		case old.take(f):
			next.old[f.mark()]++
			continue
		case caused.take(f) || doubt != "" && history.isKnown && suspected[f.mark()] == 0:
			next.caused[f.mark()]++
		case suspected.take(f) || doubt != "":
			f.MayBeOld = true
			next.suspected[f.mark()]++
		default:
			next.old[f.mark()]++
			continue
		}
		if f.withheld {
			withheld++
		} else {
			r.New = append(r.New, f)
		}
	}

	if slices.ContainsFunc(r.New, func(f Finding) bool { return f.MayBeOld }) {
		t.addGap(r, messages.Gap{
			Code: messages.GapNoBaseline, Text: "some errors may be old\n" + next.doubt,
			Cure: "fix those that your changes caused, and tell the user of the others",
		})
	}
	if withheld > 0 {
		t.addWithheld(r, withheld, next.doubt != "")
	}
	r.history = next
}

// addWithheld tells of new errors that may not be shown. They break the build all the same, so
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
		Confirmed: true, MayBeOld: mayBeOld,
	}})
}
