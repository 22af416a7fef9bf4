package verdict

import "slices"

// This file describes the question that checkers are asked: which errors did these changes cause?

// A Case is what the checkers are to judge: a state, and what the session has done to it.
// It never changes once it is made.
type Case struct {
	Present *State
	// Baseline has the session's changes undone, and everybody else's left in.
	Baseline *State
	// Handovers are the states that the session was handed, in order. The first is the workspace
	// before its first change.
	Handovers []Handover
	// Changed are the session's changes, in order.
	Changed []string
	// Asked are files whose problems are wanted, though they may not have changed.
	Asked []string
	// Watched are files in which the session has had errors. Others may have moved those out of its changes.
	Watched []string
	// Unknown are those of Changed whose earlier text is not known. The baseline has them as
	// they are now.
	Unknown []string
	// IgnoredChanges are all that the session has had, oldest first.
	IgnoredChanges []IgnoredChange
	// SinceCommit says that the baseline is a commit, which may have had other packages.
	SinceCommit bool
}

// A Handover is a state that the session was handed.
type Handover struct {
	State *State
	// Before is nil if all of the state was handed. Else only the errors that came since Before were.
	Before *State
	// IsUnsure says that those may be the session's own after all, and IsSubagents that they are
	// of its subagents that have not ended.
	IsUnsure, IsSubagents bool
	// IsReworked says that some of the files were changed again later, so that an error of theirs may
	// have gone and come back.
	IsReworked bool
}

// An IgnoredChange is an ignored file that one of the session's commands has changed or removed.
// No earlier text of it is kept, so no baseline can undo that.
type IgnoredChange struct {
	Path string `json:"path"`
	// Installed is set for a file of an installed package. Any other is generated.
	Installed bool `json:"installed,omitempty"`
}

// Untouched is the case of a workspace in which nothing has changed.
func Untouched(present *State) *Case {
	baseline := present.With(nil)
	return &Case{Present: present, Baseline: baseline, Handovers: []Handover{{State: baseline}}}
}

// concerns lists the paths that make a job run.
func (c *Case) concerns() []string {
	paths := slices.Concat(c.Changed, c.Asked, c.Watched)
	for _, change := range c.IgnoredChanges {
		if change.Installed {
			paths = append(paths, change.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths)
}

// Layer has the texts that a state has in place of the disk's. A nil one hides a file.
func (s *State) Layer() map[string]*string { return s.layer }

// outOfReach says why the baseline may not be the state that a job started from, or "".
// ignoredChanges are those that no earlier verdict has dealt with.
func (c *Case) outOfReach(job Job, answer Answer, ignoredChanges []IgnoredChange) string {
	if i := slices.IndexFunc(c.Unknown, job.Sees); i >= 0 {
		return "the earlier text of " + c.Unknown[i] + " is not known"
	}
	for _, change := range ignoredChanges {
		switch {
		case !job.Sees(change.Path):
		case change.Installed:
			return "installed packages have changed"
		case answer.coverage(change.Path) != LeftOut:
			return "the ignored file " + change.Path + " has changed"
		}
	}
	for _, d := range job.Dependencies {
		if c.SinceCommit && slices.Contains(c.Changed, d.Path) && d.text(c.Present) != d.text(c.Baseline) {
			return d.Path + " has changed, and the packages that it named are not installed"
		}
	}
	return ""
}

func (d Dependency) text(s *State) string {
	text := withoutReturns(s.Text(d.Path))
	if d.Part == nil {
		return text
	}
	return d.Part(text)
}

func (a Answer) coverage(path string) Coverage {
	if a.Covers == nil {
		return Judged
	}
	return a.Covers(path)
}
