package verdict

import (
	"maps"
	"slices"
)

// This file remembers a checker's results, so that it runs again only after a change that it can see.

// A Ledger keeps one checker's results for as long as they are about the workspace as it
// is. It has no clock or disk. The zero value is empty, and has no plan.
type Ledger struct {
	results   map[string]*Result
	histories map[string]projectHistory
	// jobs are those of the last plan. isPlanned says that nothing has changed since.
	jobs      []Job
	isPlanned bool
	// version counts the changes to histories.
	version int
}

type projectHistory struct {
	History
	sees func(path string) bool
}

// Changed drops the results that a change to a path may have outdated. byOthers says that
// it is known to be somebody else's.
func (l *Ledger) Changed(path string, byOthers bool) {
	l.isPlanned = false
	maps.DeleteFunc(l.results, func(_ string, r *Result) bool { return r.Sees(path) })
	for project, h := range l.histories {
		if byOthers && h.hasOnlyOwnChanges && h.sees(path) {
			h.hasOnlyOwnChanges = false
			l.histories[project] = h
		}
	}
}

// Ask has the plan made again for a query about a file, though nothing has changed on disk. A result that
// leaves the file out goes too, since a job may take in only as much of its project as it is asked for.
func (l *Ledger) Ask(path string) {
	l.isPlanned = false
	maps.DeleteFunc(l.results, func(_ string, r *Result) bool { return r.Answered() && r.IsAbout(path) && r.Coverage(path) == LeftOut })
}

// Forget drops every result, after a change of unknown extent.
func (l *Ledger) Forget() {
	l.isPlanned = false
	l.results = nil
}

// Retry is for a call that will wait for the results. It drops those of jobs that came to no answer, and the
// provisional ones whose cure a report has given. Until then those stay, so that a run ahead is not wasted.
func (l *Ledger) Retry() (hasDropped bool) {
	for project, r := range l.results {
		if !r.Answered() || r.isProvisional() && r.isReported {
			delete(l.results, project)
			l.isPlanned = false
			hasDropped = true
		}
	}
	return hasDropped
}

// Reported takes note of a report that waited for the results, and has those that there are.
func (l *Ledger) Reported() {
	if !l.HasAllResults() {
		return
	}
	for _, r := range l.results {
		r.isReported = true
	}
}

// Plan takes the jobs of the present state, and returns those that have no result.
func (l *Ledger) Plan(jobs []Job) []Job {
	l.jobs = jobs
	l.isPlanned = true
	maps.DeleteFunc(l.results, func(project string, _ *Result) bool {
		return !slices.ContainsFunc(jobs, func(job Job) bool { return job.Project == project })
	})
	return l.Open()
}

// Open lists the jobs of the last plan that have no result.
func (l *Ledger) Open() []Job {
	return slices.DeleteFunc(slices.Clone(l.jobs), func(job Job) bool { return l.results[job.Project] != nil })
}

// Record takes a result that no change has overtaken.
func (l *Ledger) Record(r *Result) {
	if l.results == nil {
		l.results = map[string]*Result{}
	}
	if l.histories == nil {
		l.histories = map[string]projectHistory{}
	}
	l.results[r.Verdict.Project] = r
	if r.Answered() {
		l.histories[r.Verdict.Project] = projectHistory{r.history, r.job.Sees}
		l.version++
	}
}

// History is what earlier verdicts have settled for a job.
func (l *Ledger) History(job Job) History { return l.histories[job.Project].History }

// Histories lists all that has been settled, by project.
func (l *Ledger) Histories() map[string]History {
	all := map[string]History{}
	for project, h := range l.histories {
		all[project] = h.History
	}
	return all
}

// Reviewed takes note that a review has listed the errors of unknown authors. They now count as handed.
func (l *Ledger) Reviewed() {
	for project, h := range l.histories {
		if len(h.unsure) == 0 {
			continue
		}
		h.Old = maps.Clone(h.Old) // a run may be reading it
		for id, count := range h.unsure {
			h.Old[id] += count
		}
		h.unsure = nil
		l.histories[project] = h
		l.version++
		delete(l.results, project)
		l.isPlanned = false
	}
}

// Version changes whenever [Ledger.Histories] does.
func (l *Ledger) Version() int { return l.version }

// Broken lists a file of each project that had an error of the session's when it was last judged.
func (l *Ledger) Broken() (files []string) {
	for _, h := range l.histories {
		if h.Broken != "" {
			files = append(files, h.Broken)
		}
	}
	return files
}

// Restore takes what an earlier ledger had settled for a project.
func (l *Ledger) Restore(project string, history History) {
	if l.histories == nil {
		l.histories = map[string]projectHistory{}
	}
	l.histories[project] = projectHistory{History: history}
}

// IsPlanned reports whether the last plan is of the present state.
func (l *Ledger) IsPlanned() bool { return l.isPlanned }

// HasAllResults reports whether every job of the present state has its result.
func (l *Ledger) HasAllResults() bool { return l.isPlanned && len(l.results) == len(l.jobs) }

// Sees reports whether a job of the last plan sees a path.
func (l *Ledger) Sees(path string) bool {
	return slices.ContainsFunc(l.jobs, func(job Job) bool { return job.Sees(path) })
}

// Results lists the results, by project.
func (l *Ledger) Results() []*Result { return slices.SortedFunc(maps.Values(l.results), byProject) }
