package activity

import (
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/messages"
)

// This file adds up the entries of each session. So a summary outlives a daemon, and counts the calls
// that reached none.

// A Summary is one session's entries, its subagents' included.
type Summary struct {
	Agent   string `json:"agent"`
	Session string `json:"session"`
	// Workspace is where its main agent last worked.
	Workspace string    `json:"workspace"`
	LastCall  time.Time `json:"last_call"`
	Ended     bool      `json:"ended"`
	// WritesChecked counts the writes and commands whose report had a server's answer for a changed file.
	WritesChecked int `json:"writes_checked"`
	// ErrorsCaught leaves out those that a review lists again, and those that a checker has overruled.
	ErrorsCaught  int     `json:"errors_caught"`
	WaitedSeconds float64 `json:"waited_seconds"`
	FailedCalls   int     `json:"failed_calls"`
	// OpenGaps are those of the last end of a turn, and of the calls since.
	OpenGaps []Gap `json:"open_gaps"`

	// standing counts, by subagent, the errors that were reported and are not fixed.
	standing map[string]int
}

// Summarize lists the sessions, with the one that called last at the end.
func Summarize(entries []Entry) []Summary {
	type key struct{ agent, session string }
	index := map[key]int{}
	all := []Summary{}
	for _, e := range entries {
		if e.Session == "" {
			continue
		}
		i, isKnown := index[key{e.Agent, e.Session}]
		if !isKnown {
			i = len(all)
			index[key{e.Agent, e.Session}] = i
			all = append(all, Summary{Agent: e.Agent, Session: e.Session, OpenGaps: []Gap{}, standing: map[string]int{}})
		}
		all[i].add(e)
	}
	slices.SortStableFunc(all, func(a, b Summary) int { return a.LastCall.Compare(b.LastCall) })
	return all
}

func (s *Summary) add(e Entry) {
	s.LastCall = e.Time
	s.WaitedSeconds += e.WaitedSeconds
	s.Ended = e.Event == SessionEnd && e.Subagent == ""
	if e.Subagent == "" || s.Workspace == "" {
		s.Workspace = e.Workspace
	}
	if e.Checked && (e.Event == Write || e.Event == Command) {
		s.WritesChecked++
	}
	if e.Failure != "" {
		s.FailedCalls++
	}
	if e.Status != "" {
		s.countErrors(e)
		s.closeGaps(e)
	}
	s.openGaps(e)
}

func (s *Summary) countErrors(e Entry) {
	s.ErrorsCaught = max(0, s.ErrorsCaught-e.Overruled)
	if !e.isReview() {
		s.ErrorsCaught += e.Errors
		s.standing[e.Subagent] = e.Standing + e.Errors
		return
	}
	// A review has the errors that stand too. They can only be counted off, since a checker words them anew.
	known := max(0, s.standing[e.Subagent]-e.Overruled)
	s.ErrorsCaught += max(0, e.Errors-known)
	s.standing[e.Subagent] = max(e.Errors, e.Standing)
}

// closeGaps removes the gaps that a report would have again if they still held.
func (s *Summary) closeGaps(e Entry) {
	if e.Subagent != "" {
		return // it has not looked at the others' changes
	}
	s.OpenGaps = slices.DeleteFunc(s.OpenGaps, func(gap Gap) bool {
		return e.isReview() || gap.Code == messages.GapPending || gap.Code == messages.GapTruncated
	})
}

func (s *Summary) openGaps(e Entry) {
	gaps := e.Gaps
	if e.ExpectsReport() && e.Status == "" && e.Failure != "" {
		cause, _, _ := strings.Cut(e.Failure, "\n")
		gaps = []Gap{{Code: messages.GapUnavailable, Text: "the hook failed: " + cause}}
	}
	for _, gap := range gaps {
		if !slices.Contains(s.OpenGaps, gap) {
			s.OpenGaps = append(s.OpenGaps, gap)
		}
	}
	s.OpenGaps = s.OpenGaps[max(0, len(s.OpenGaps)-maxGaps):]
}
