package messages

import "time"

// This file has what the engine passes to a host's callbacks: events for its observer, and requests
// for its approver.

// An Event is something that happened in a session.
type Event struct {
	Kind      EventKind `json:"kind"`
	Time      time.Time `json:"time"`
	SessionID string    `json:"session_id"`
	ParentID  string    `json:"parent_id,omitempty"`
	// Labels are the host's labels for the session. Do not change them.
	Labels map[string]string `json:"labels,omitempty"`
	// CallID is the call that led to the event, if one did.
	CallID uint64 `json:"call_id,omitempty"`
	Server string `json:"server,omitempty"`
	// Checker says that Server names a checker.
	Checker bool `json:"checker,omitempty"`
	// PID is the top of the server's process tree.
	PID int `json:"pid,omitempty"`
	// Unconfined says that the session's servers run with no sandbox, but for any wrapper.
	Unconfined bool `json:"unconfined,omitempty"`
	// Cause is set for [EventDiscarded] and [EventEvicted].
	Cause Cause `json:"cause,omitempty"`
	// Path is the file that drifted, or that a query was about.
	Path string `json:"path,omitempty"`
	// Operation is set for [EventCall]: an [Action], or "after_write",
	// "flush", "review", "rescan", "start", "preload", "warm", "affected_tests", "template", or "invalid"
	// for a malformed query.
	Operation string `json:"operation,omitempty"`
	// Status is that of the report which the call returned.
	Status   CheckStatus   `json:"status,omitempty"`
	Duration time.Duration `json:"duration_ns,omitempty"`
	Error    *Error        `json:"error,omitempty"`
}

// EventKind is the kind of an [Event].
type EventKind string

// The kinds. A discard or an eviction is reported once the process tree is
// gone.
const (
	EventStarted   EventKind = "started"
	EventDiscarded EventKind = "discarded"
	EventEvicted   EventKind = "evicted"
	EventDrift     EventKind = "drift"
	EventCall      EventKind = "call"
)

// A Cause says why a server ended.
type Cause string

// The causes of a discard.
const (
	CauseFailed         Cause = "failed"
	CausePanic          Cause = "panic"
	CauseLimit          Cause = "limit"
	CauseTimeout        Cause = "timeout"
	CauseCancelled      Cause = "cancelled"
	CauseStopped        Cause = "stopped"
	CauseInvalidated    Cause = "invalidated"
	CauseSecretChanged  Cause = "secret_changed"
	CauseProjectChanged Cause = "project_changed"
	CauseLifetime       Cause = "lifetime"
	CauseClosed         Cause = "closed"
	// CauseFinished is a checker that has done its work, and CauseOvertaken one whose
	// files changed while it ran.
	CauseFinished  Cause = "finished"
	CauseOvertaken Cause = "overtaken"
)

// The causes of an eviction.
const (
	CauseBudget Cause = "budget"
	CauseIdle   Cause = "idle"
)

// An Approval asks the host whether a server or a checker may start.
type Approval struct {
	SessionID string `json:"session_id"`
	Server    string `json:"server"`
	// Checker says that Server names a checker. Program and Args are then its main command.
	Checker bool `json:"checker,omitempty"`
	// Program is the resolved, absolute path.
	Program string   `json:"program"`
	Args    []string `json:"args"`
	Root    string   `json:"root"`
	// Unconfined says that it would run with no sandbox, but for any wrapper.
	Unconfined bool `json:"unconfined,omitempty"`
}
