// Package activity is the user's log of hook calls: what each session was told and when, how long it
// waited, and what was not checked.
//
// The hook writes it, and not the daemon. Only the hook knows what has reached an agent, and a
// daemon that cannot be reached is what the user most needs to hear of.
package activity

import (
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/messages"
)

// format changes only if an earlier release would misread an entry. Every later release must read each.
const format = 1

// An Entry is one call of the hook.
type Entry struct {
	Format int `json:"format"`
	// Time is when the call ended.
	Time time.Time `json:"time"`
	// Config is the path of the configuration or join file.
	Config string `json:"config,omitempty"`
	// Agent is the name of a program. Session and Subagent are the ids that it gave.
	Agent     string `json:"agent,omitempty"`
	Session   string `json:"session,omitempty"`
	Subagent  string `json:"subagent,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Event is empty if the call failed before it was known.
	Event Event `json:"event,omitempty"`
	// Paths are the first of the files that the tool named.
	Paths         []string `json:"paths,omitempty"`
	WaitedSeconds float64  `json:"waited_seconds"`

	// Status is the report's, if there was one. The rest of this group is set only with it.
	Status messages.CheckStatus `json:"status,omitempty"`
	// Checked says that a server has answered for a changed file.
	Checked bool `json:"checked,omitempty"`
	// Errors counts those that the report lists. Standing and Overruled are as in [messages.Report].
	Errors    int   `json:"errors,omitempty"`
	Standing  int   `json:"standing,omitempty"`
	Overruled int   `json:"overruled,omitempty"`
	Gaps      []Gap `json:"gaps,omitempty"`

	// ToModel and ToUser are the hook's words. SentBack says that ToModel made the agent go on.
	ToModel  string `json:"to_model,omitempty"`
	ToUser   string `json:"to_user,omitempty"`
	SentBack bool   `json:"sent_back,omitempty"`
	// Failure says why the call failed.
	Failure string `json:"failure,omitempty"`
}

// An Event is what an agent was doing when it called the hook.
type Event string

// The events.
const (
	TurnStart     Event = "turn_start"
	BeforeQuery   Event = "before_query"
	BeforeWrite   Event = "before_write"
	Write         Event = "write"
	BeforeCommand Event = "before_command"
	Command       Event = "command"
	TurnEnd       Event = "turn_end"
	// LateVerdict is one that came after its turn had ended. Nobody waits for it.
	LateVerdict Event = "late_verdict"
	SessionEnd  Event = "session_end"
)

// A Gap is the stored form of a [messages.Gap].
type Gap struct {
	Code messages.GapCode `json:"code"`
	Text string           `json:"text"`
	Cure string           `json:"cure,omitempty"`
}

// SetReport takes what an entry keeps of a report.
func (e *Entry) SetReport(r messages.Report) {
	e.Status = r.Status
	e.Checked = slices.ContainsFunc(r.Files, func(f messages.FileStatus) bool { return f.Status == messages.Checked })
	e.Standing = r.Standing
	e.Overruled = r.Overruled
	for _, d := range r.Diagnostics {
		if d.Severity == messages.SeverityError {
			e.Errors++
		}
	}
	for _, gap := range r.Gaps {
		e.Gaps = append(e.Gaps, Gap{gap.Code, gap.Text, gap.Cure})
	}
}

// IsClean reports whether something was checked in full, and has no error of the session's.
func (e Entry) IsClean() bool {
	hasLooked := e.Checked || e.isReview()
	return hasLooked && e.Status == messages.Checked && e.Errors+e.Standing+len(e.Gaps) == 0
}

// ExpectsReport reports whether the event calls for a check.
func (e Entry) ExpectsReport() bool { return e.Event == Write || e.Event == Command || e.isReview() }

func (e Entry) isReview() bool { return e.Event == TurnEnd || e.Event == LateVerdict }

// The bounds of an entry. They keep it well below the size of one file, whatever an agent sends.
const (
	maxPaths     = 5
	maxGaps      = 20
	maxNameBytes = 1000
	// maxTextBytes is more than an agent takes from a hook.
	maxTextBytes = 10_000
)

func (e Entry) bounded() Entry {
	e.Paths = slices.Clone(e.Paths[:min(len(e.Paths), maxPaths)])
	e.Gaps = slices.Clone(e.Gaps[:min(len(e.Gaps), maxGaps)])
	cut(maxNameBytes, &e.Config, &e.Agent, &e.Session, &e.Subagent, &e.Workspace)
	cut(maxTextBytes, &e.ToModel, &e.ToUser, &e.Failure)
	for i := range e.Paths {
		cut(maxNameBytes, &e.Paths[i])
	}
	for i := range e.Gaps {
		cut(maxNameBytes, &e.Gaps[i].Text, &e.Gaps[i].Cure)
	}
	return e
}

func cut(maxBytes int, texts ...*string) {
	for _, text := range texts {
		if len(*text) > maxBytes {
			*text = strings.ToValidUTF8((*text)[:maxBytes], "") + "…"
		}
	}
}
