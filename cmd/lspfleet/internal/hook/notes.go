package hook

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// This file keeps what has reached an agent. Only the hook knows that: a daemon may be killed with
// its reply unsent. With no notes, an agent at worst hears something again.

type notes struct {
	// HasRecord says that the daemon has kept a record of the session.
	HasRecord bool `json:"has_record,omitempty"`
	// IsPending says that the model has been promised an answer.
	IsPending bool `json:"is_pending,omitempty"`
	// SentBackIDs are the errors that it has been sent back to. WasJustSentBack says that this turn's last
	// review did so.
	SentBackIDs     []string `json:"returned,omitempty"`
	WasJustSentBack bool     `json:"sent_back,omitempty"`
	// UntoldFailure is why a quiet hook's check has failed. The review may know nothing of that change.
	UntoldFailure string `json:"untold_failure,omitempty"`
	// ToldGaps are those of the user's last notice, while it would be no news to repeat them (repeat.go).
	ToldGaps []messages.Gap `json:"told_gaps,omitempty"`
}

func notePath(address daemon.Address, r service.Request) string {
	return address.NotePath(r.Session + "\x00" + r.Agent)
}

func readNotes(address daemon.Address, r service.Request) (n notes) {
	data, err := os.ReadFile(notePath(address, r))
	if err != nil || json.Unmarshal(data, &n) != nil {
		return notes{}
	}
	return n
}

// inform adds to a request what only the notes know.
func (n notes) inform(r service.Request) service.Request {
	r.HadRecord = n.HasRecord
	if r.Op == service.Review {
		r.SentBackIDs = n.SentBackIDs
		r.WasJustSentBack = r.WasJustSentBack || n.WasJustSentBack
	}
	return r
}

// isPending reports whether a report promises a later answer.
func isPending(r messages.Report) bool {
	return r.Status == messages.Pending || r.Dependents != nil && r.Dependents.Remaining > 0 ||
		slices.ContainsFunc(r.Files, func(f messages.FileStatus) bool { return f.Status == messages.Pending })
}

// after is what there is to note once the agent has had a reply.
func (n notes) after(r service.Request, reply service.Reply) notes {
	n.HasRecord = reply.HasRecord
	n.ToldGaps = n.toldGapsAfter(r, reply)
	switch r.Op {
	case service.BeforeTurn:
		// The last turn may have been cut off after its review.
		n.WasJustSentBack = n.WasJustSentBack && r.WasJustSentBack
	case service.AfterWrite, service.AfterCommand:
		n.IsPending = isPending(reply.Report) && !r.Quiet
	case service.Review:
		n.IsPending = isPending(reply.Report)
		n.SentBackIDs = reply.SentBackIDs
		n.WasJustSentBack = reply.ShouldSendBack
		if !reply.ShouldSendBack {
			n.UntoldFailure = ""
		}
	}
	hasEnded := r.Op == service.End || r.Op == service.Review && !reply.ShouldSendBack
	if hasEnded && r.Agent != "" {
		return notes{}
	}
	return n
}

// afterError is what there is to note of a request that got no reply. err is nil if that is no fault.
func (n notes) afterError(r service.Request, err error) notes {
	isCheck := r.Op == service.AfterWrite || r.Op == service.AfterCommand
	if isCheck || r.Op == service.Review {
		n.ToldGaps = nil
	}
	if r.Quiet && isCheck && err != nil {
		n.UntoldFailure = cut(service.Coded(err).Error(), maxFailureBytes)
	}
	return n
}

// writeNotes writes nothing if they are as they were.
func writeNotes(address daemon.Address, r service.Request, before, now notes) error {
	path := notePath(address, r)
	old, _ := json.Marshal(before) // their fields always encode
	data, _ := json.Marshal(now)
	const none = "{}"
	switch {
	case bytes.Equal(old, data):
		return nil
	case string(data) == none:
		return os.Remove(path)
	case string(old) == none:
		sweepNotes(path)
	}
	return settings.WritePrivate(path, data)
}

// firstTime reports whether a text is new to an agent, and notes that it no longer is.
func firstTime(address daemon.Address, r service.Request, text string) bool {
	path := address.NotePath(r.Session + "\x00" + r.Agent + "\x00" + text)
	if _, err := os.Lstat(path); err == nil {
		return false
	}
	sweepNotes(path)
	_ = settings.WritePrivate(path, nil) // without the note, it hears it again
	return true
}

// noteLife is how long the notes of a session are kept. It is shorter than a record's, so that a record
// which has expired does not pass for one that was lost.
const noteLife = 6 * 24 * time.Hour

// sweepNotes removes the old notes beside a new one.
func sweepNotes(path string) {
	dir, extension := filepath.Dir(path), filepath.Ext(path)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		info, err := e.Info()
		if err == nil && filepath.Ext(e.Name()) == extension && time.Since(info.ModTime()) > noteLife {
			_ = os.Remove(filepath.Join(dir, e.Name())) // another hook may be doing the same
		}
	}
}
