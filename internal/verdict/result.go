package verdict

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has the verdict on one project, and what a report may ask of it.

// A Result is the verdict on one project, in one state. It never changes once it is made.
type Result struct {
	Verdict messages.Verdict
	// New are the problems that the session has caused.
	New  []Finding
	Gaps []messages.Gap

	checker *Checker
	job     Job
	// answer is nil if the checker did not come to one.
	answer *Answer
	// all are its findings, old ones too.
	all            []Finding
	history        History
	leavesOutUsers bool
	// isReported says that a report has had it. Only the ledger uses that.
	isReported bool
	// isOnlyWatched says that the project has none of the session's changes left, so nothing new can be hidden.
	isOnlyWatched bool
	// folder is the project's, and innerFolders are those of the projects below it.
	folder       string
	innerFolders []string
}

func (t *Trial) newResult(job Job, status messages.CheckStatus, gaps []messages.Gap) *Result {
	r := &Result{checker: t.Checker, job: job}
	r.Verdict = messages.Verdict{Checker: t.Checker.Name, Project: job.Project, Status: status}
	for _, gap := range gaps {
		t.addGap(r, gap)
	}
	return r
}

// NotRun is the result of a job that has only gaps.
func (t *Trial) NotRun(job Job) *Result {
	if len(job.Gaps) == 0 {
		return t.Failed(job, fmt.Errorf("it has no command for %s", job.Project))
	}
	return t.newResult(job, messages.Unavailable, job.Gaps)
}

// Failed is the result of a job that came to no answer.
func (t *Trial) Failed(job Job, err error) *Result {
	gap := messages.Gap{
		Code: messages.GapCheckerFailed, Text: "it gave no verdict\n" + err.Error(),
		Cure: "run the project's own check yourself; lspfleet doctor says which program is run",
	}
	return t.newResult(job, messages.Unavailable, append(slices.Clone(job.Gaps), gap))
}

// Everything stands for all of a checker's projects, where it failed before it could
// tell them apart.
func Everything() Job { return Job{Project: ".", Sees: func(string) bool { return true }} }

// maxGapChars bounds the text of a gap, and its cure.
const maxGapChars = 1500

// addGap names the checker in a gap, and makes what it quotes safe to show.
func (t *Trial) addGap(r *Result, gap messages.Gap) {
	text, _ := plain.Cut(gap.Text, maxGapChars)
	lines := strings.Split(plain.Text(text), "\n")
	details := slices.DeleteFunc(lines[1:], func(line string) bool { return line == "" || t.namesSecret(line) })
	subject := t.Checker.Name
	if r.job.Project != "." {
		subject += " in " + plain.Path(r.job.Project)
	}
	gap.Text = strings.Join(append([]string{subject + ": " + lines[0]}, details...), "\n")
	gap.Cure = plain.Line(gap.Cure, maxGapChars)
	gap.Checker = t.Checker.Name
	r.Gaps = append(r.Gaps, gap)
}

// Sees reports whether a change to a path may change the result.
func (r *Result) Sees(path string) bool { return r.job.Sees(path) }

// IsAbout reports whether a file is of the checker's language, and in the project's sight.
func (r *Result) IsAbout(path string) bool { return r.checker.Handles(path) && r.job.Sees(path) }

// Coverage says how far the checker got with a file.
func (r *Result) Coverage(path string) Coverage {
	if r.answer == nil || !r.IsAbout(path) {
		return LeftOut
	}
	return r.answer.coverage(path)
}

// Answered reports whether the checker came to an answer.
func (r *Result) Answered() bool { return r.answer != nil }

// isProvisional reports whether it has a gap that may close with no change that the job sees, as by a
// download to the user's home folder.
func (r *Result) isProvisional() bool {
	return slices.ContainsFunc(r.Gaps, func(gap messages.Gap) bool {
		return gap.Code == messages.GapCheckerMissing || gap.Code == messages.GapUnresolved || gap.Code == messages.GapCheckerFailed
	})
}

// OldErrorsHide reports whether errors that are not the session's kept the checker from
// some files. While the session has errors of its own, it has those to fix first.
func (r *Result) OldErrorsHide() bool {
	isOwn := func(f Finding) bool { return f.isError() && !f.WasHidden }
	return r.answer != nil && r.answer.Hides && !r.isOnlyWatched && !slices.ContainsFunc(r.New, isOwn)
}

// NeedsServer reports whether a server could add to the result.
func (r *Result) NeedsServer() bool {
	return r.answer == nil || r.OldErrorsHide() || slices.ContainsFunc(r.New, func(f Finding) bool { return f.WasHidden })
}

// LeavesOutUsers reports whether the project has files that only a server checks.
func (r *Result) LeavesOutUsers() bool { return r.leavesOutUsers }

// ProblemsIn lists all the problems of a file.
func (r *Result) ProblemsIn(path string) (problems []messages.Diagnostic) {
	for _, f := range r.all {
		if f.Path == path && !f.withheld {
			problems = append(problems, f.Diagnostic)
		}
	}
	return problems
}

// HasErrorOn reports whether the checker found an error on a line, be that old or new.
func (r *Result) HasErrorOn(path string, line int) bool {
	return slices.ContainsFunc(r.all, func(f Finding) bool { return f.Path == path && f.Line == line && f.isError() })
}

// Trusts reports whether a server's error counts in a file that the checker did not judge.
func (r *Result) Trusts(d messages.Diagnostic) bool {
	trusts := r.job.Trusts
	failed := slices.ContainsFunc(r.Gaps, func(g messages.Gap) bool { return g.Code == messages.GapCheckerFailed })
	return trusts == nil || failed || r.Coverage(d.Path) == Hidden || trusts(d)
}

// Checker is the checker that the result is from.
func (r *Result) Checker() *Checker { return r.checker }

func byProject(a, b *Result) int { return cmp.Compare(a.Verdict.Project, b.Verdict.Project) }
