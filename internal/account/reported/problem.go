// Package reported is the third part of a session's account: what has been found, and how
// much of that the agent has heard.
//
// A [Problem] is old, the session's own, or perhaps its own. One that is not old counts
// against the session unless it has an [Excuse]. [Findings] are one server's word on a file,
// [Notes] are what it has to say beside that, and a [Session] has what belongs to no server.
//
// Its rules:
//
//  1. Nothing is reported until a report that has it is returned with no error.
//  2. A problem is listed as new once. From then on only a review lists it.
//  3. A gap is in the next report, and in every review.
//  4. A caveat is explained once, and so is the end of the session's last error.
package reported

import "github.com/lspfleet/lspfleet/messages"

// A Problem is one that a file has, or had until an error hid it.
type Problem struct {
	messages.Diagnostic
	Blame  Blame
	Excuse Excuse
	// Agreement is for a server's problem.
	Agreement Agreement
	// IsFromInput marks one of the session's that the baseline has too, since a changed input cannot be undone there.
	IsFromInput bool
	// IsHidden says that it is out of sight, and may still be there.
	IsHidden bool

	// IsReported says that a report has had it as it is, and IsWarned that one has had it as a warning.
	IsReported, IsWarned bool
	// Reviews counts those that have listed it.
	Reviews int
	// IsShared marks a checker's error that a server has too.
	IsShared bool
}

// A Blame says whose a problem is.
type Blame int

// The blames.
const (
	// Old was there without the session's changes.
	Old Blame = iota
	// Own was caused by the session.
	Own
	// Unsure may be either.
	Unsure
)

// An Excuse says why a problem that is not old does not count.
type Excuse int

// The excuses.
const (
	NoExcuse Excuse = iota
	// Moved is an old problem of another file, which came here with its code.
	Moved
	// Overruled is a server's error that the project's checker does not share, or one
	// that a review has listed as perhaps somebody else's.
	Overruled
)

// Counts reports whether the problem is held against the session, surely or not.
func (p Problem) Counts() bool { return p.Blame != Old && p.Excuse == NoExcuse }

// IsError reports whether its severity is the highest.
func (p Problem) IsError() bool { return p.Severity == messages.SeverityError }

// IsVisibleError reports whether it is an error that counts, and is in sight.
func (p Problem) IsVisibleError() bool { return p.Counts() && p.IsError() && !p.IsHidden }

// IsInDoubt reports whether the checker is not expected to share it, and no report has held it against the session.
func (p Problem) IsInDoubt() bool { return p.Agreement != Agreed && !p.IsReported }

// IsSureError reports whether it is an error that counts, and is surely the session's.
func (p Problem) IsSureError() bool {
	return p.Counts() && p.IsError() && p.Blame == Own && !p.IsInDoubt()
}

// Continue makes a problem the same as one that was found before an edit.
func (p *Problem) Continue(earlier Problem) {
	p.Blame = earlier.Blame
	p.Excuse = earlier.Excuse
	p.IsFromInput = earlier.IsFromInput
	p.MayBeOthers = earlier.MayBeOthers
	p.IsReported = earlier.IsReported
	p.IsWarned = earlier.IsWarned
	p.Reviews = earlier.Reviews
}

// MarkReviewed is for a problem that a review has listed. One that may be somebody
// else's is theirs from now on.
func (p *Problem) MarkReviewed() {
	p.Reviews++
	if p.MayBeOthers {
		p.Excuse = Overruled
	}
}

// AsOld makes old problems of diagnostics.
func AsOld(list []messages.Diagnostic) []Problem {
	problems := make([]Problem, len(list))
	for i, d := range list {
		problems[i].Diagnostic = d
	}
	return problems
}

// Diagnostics lists what problems say.
func Diagnostics(problems []Problem) []messages.Diagnostic {
	list := make([]messages.Diagnostic, len(problems))
	for i, p := range problems {
		list[i] = p.Diagnostic
	}
	return list
}
