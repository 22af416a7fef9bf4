package reported

import "slices"

// This file has what a report says of one server, beside its files and their problems.

// maxGaps bounds the reasons that are kept. One is enough to say "not complete".
const maxGaps = 64

// Notes are what one server has to say in the next report. The zero value says nothing.
type Notes struct {
	// HasSpread says that a change has reached other files, whose checks are to be counted.
	HasSpread bool
	// Drifted are the open files that had changed with no write reported.
	Drifted []string
	// IsFailureReported says that a report has said why the server's work has stopped.
	IsFailureReported bool

	// Caveats are from the latest answers. IsPartial says that one of them is about
	// errors which the server never finds.
	Caveats            []string
	IsPartial          bool
	areCaveatsReported bool

	gaps []gap
}

// A gap is a reason why the check of the session's changes is not complete.
type gap struct {
	about, note string
	isReported  bool
}

// AddCaveats takes those of an answer. They replace any that have been reported.
func (n *Notes) AddCaveats(caveats []string, isPartial bool) {
	if n.areCaveatsReported {
		n.Caveats = nil
		n.IsPartial = false
		n.areCaveatsReported = false
	}
	all := slices.Concat(n.Caveats, caveats)
	slices.Sort(all)
	n.Caveats = slices.Compact(all)
	n.IsPartial = n.IsPartial || isPartial
}

// AddGap takes a reason why the check is not complete. It replaces one about the same thing.
func (n *Notes) AddGap(about, note string) {
	n.CloseGap(about)
	if len(n.gaps) == maxGaps {
		n.gaps = n.gaps[1:]
	}
	n.gaps = append(n.gaps, gap{about: about, note: note})
}

// CloseGap drops the gap about something, if there is one.
func (n *Notes) CloseGap(about string) {
	n.gaps = slices.DeleteFunc(n.gaps, func(g gap) bool { return g.about == about })
}

// CloseReportedGaps is for a session that has undone all of its changes.
func (n *Notes) CloseReportedGaps() {
	n.gaps = slices.DeleteFunc(n.gaps, func(g gap) bool { return g.isReported })
}

// Gaps lists the notes of the gaps that a report is to have.
func (n *Notes) Gaps(isReview bool) []string {
	var notes []string
	for _, g := range n.gaps {
		if isReview || !g.isReported {
			notes = append(notes, g.note)
		}
	}
	return notes
}

// MarkReported follows a report that had the notes. isDone says that no check was left.
func (n *Notes) MarkReported(isDone bool) {
	n.IsFailureReported = true
	n.areCaveatsReported = true
	n.Drifted = nil
	if isDone {
		n.HasSpread = false
	}
	for i := range n.gaps {
		n.gaps[i].isReported = true
	}
}
