package service

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is what the command asks of a service, and so of the daemon. [Ask] carries any
// of a session's requests, as package wire defines them. The other operations are the
// command's own: an agent's events, and the life of its sessions.

// An Op is what a [Request] asks for.
type Op string

// The operations.
const (
	// Ask passes one of a session's requests on as it is.
	Ask Op = "ask"
	// Call runs the lsp tool, in the session that suits the agent.
	Call Op = "call"
	// BeforeTurn begins a turn in each checkout of the agent's. It also starts servers, and
	// does not wait for them.
	BeforeTurn Op = "before_turn"
	// BeforeCall says which agent is about to make a Call with these arguments.
	BeforeCall Op = "before_call"
	// BeforeWrite and AfterWrite surround the write of files.
	BeforeWrite Op = "before_write"
	AfterWrite  Op = "after_write"
	// BeforeCommand and AfterCommand surround a shell command.
	BeforeCommand Op = "before_command"
	AfterCommand  Op = "after_command"
	// Review ends a turn. It ends a subagent too, unless that is sent back.
	Review Op = "review"
	// Hold keeps a session from expiring, and ends it when the caller goes.
	Hold Op = "hold"
	// End closes an agent's child sessions or, with no agent, the whole session.
	End    Op = "end"
	Status Op = "status"
)

// A Request is one piece of work. With [Reply], it is the daemon's protocol: a
// change that an older peer would misread needs a new version of that.
type Request struct {
	Op Op `json:"op"`
	// Session is a name of the client's choice. The first request opens it.
	Session string `json:"session,omitempty"`
	// An Agent, or another Workspace than the first, gets a child session.
	Agent     string `json:"agent,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	// Environment is the caller's, as [Environment] gives it.
	Environment wire.Names `json:"environment,omitempty"`
	// Owner is the agent's process, by which its tool and its hook are matched.
	Owner owner.Process `json:"owner,omitzero"`
	// IsAgent marks the request of a hook, whose session has a record on disk. HadRecord says that an
	// earlier request has left one.
	IsAgent   bool `json:"is_agent,omitempty"`
	HadRecord bool `json:"had_record,omitempty"`
	// Worktrees are the other checkouts that a command names.
	Worktrees []string `json:"worktrees,omitempty"`
	// OnlyWaited marks an AfterCommand with no BeforeCommand, for a tool that has waited for a subagent. It
	// reports on the checks that are pending, and waits CheckWait for them.
	OnlyWaited bool          `json:"only_waited,omitempty"`
	CheckWait  time.Duration `json:"check_wait,omitempty"`
	// Quiet has the report of a write or a command list only syntax errors, and leave the rest for the review.
	Quiet bool `json:"quiet,omitempty"`
	// Message is what an Ask passes on.
	Message wire.Message `json:"message,omitzero"`
	// Paths are the written files.
	Paths []string `json:"paths,omitempty"`
	// Arguments are the tool's. Rescan has the disk looked at before the call.
	Arguments json.RawMessage `json:"arguments,omitempty"`
	Rescan    bool            `json:"rescan,omitempty"`
	// AgentDir is the folder that the agent works in. If set, it lets a Call follow the
	// agent to another worktree of the workspace.
	AgentDir string `json:"agent_dir,omitempty"`
	// WasJustSentBack says that the agent has been sent back once in this turn.
	WasJustSentBack bool `json:"sent_back,omitempty"`
	// SentBackIDs are the errors that it has been sent back to, as the last review gave them.
	SentBackIDs []string `json:"returned,omitempty"`
}

// A Reply answers a [Request], in the fields that belong to its operation.
type Reply struct {
	wire.Reply
	Stats messages.Stats `json:"stats,omitzero"`
	// HasRecord says that the session has a record on disk.
	HasRecord bool `json:"has_record,omitempty"`
	// ShouldSendBack says that the agent should return to the errors of a review. The hook keeps SentBackIDs for
	// the next, since only it knows that the agent has had this reply.
	ShouldSendBack bool     `json:"send_back,omitempty"`
	SentBackIDs    []string `json:"returned,omitempty"`
}

// Errorf makes an error with a code.
func Errorf(code messages.Code, format string, operands ...any) error {
	err := fmt.Errorf(format, operands...)
	return &messages.Error{Code: code, Message: err.Error(), Err: errors.Unwrap(err)}
}

// Coded gives any error the form that clients see. One without a code comes
// from the command's own checks of its input.
func Coded(err error) *messages.Error {
	if err == nil {
		return nil
	}
	coded, ok := errors.AsType[*messages.Error](err)
	switch {
	case !ok:
		return &messages.Error{Code: messages.CodeInvalidArgument, Message: err.Error(), Err: err}
	case coded.Error() == err.Error():
		return coded
	}
	// Several errors were joined: keep the words of them all.
	return &messages.Error{Code: coded.Code, Message: strings.TrimPrefix(err.Error(), string(coded.Code)+": "), Err: err}
}
