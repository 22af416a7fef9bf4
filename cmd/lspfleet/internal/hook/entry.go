package hook

import (
	"cmp"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/activity"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

// This file describes a call for the user's log.

var loggedEvents = map[service.Op]activity.Event{
	service.BeforeTurn:    activity.TurnStart,
	service.BeforeCall:    activity.BeforeQuery,
	service.BeforeWrite:   activity.BeforeWrite,
	service.AfterWrite:    activity.Write,
	service.BeforeCommand: activity.BeforeCommand,
	service.AfterCommand:  activity.Command,
	service.Review:        activity.TurnEnd,
	service.End:           activity.SessionEnd,
}

// An outcome is what has come of a request: what to say, and the report behind that, if there is one.
type outcome struct {
	message
	report messages.Report
	// session, if set, is the one that the request went to. For a subagent's subagent it is not the event's.
	session string
}

// entryOf has no Event for a call that did nothing.
func entryOf(e envelope, r service.Request, o Options, result outcome) activity.Entry {
	entry := activity.Entry{
		Session: sessionID(cmp.Or(result.session, r.Session)), Subagent: e.Agent,
		Workspace: r.Workspace, Event: loggedEvents[r.Op], Paths: r.Paths,
		ToModel: cmp.Or(result.context, result.sendBack), ToUser: result.notice, SentBack: result.sendBack != "",
	}
	entry.SetReport(result.report)
	if o.Wake {
		entry.Event = ""
		if entry.Status != "" {
			entry.Event = activity.LateVerdict
		}
	}
	return entry
}
