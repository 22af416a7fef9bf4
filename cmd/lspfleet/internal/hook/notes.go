package hook

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
)

// pending is a promise that the model was given: an answer comes later.
type pending struct {
	// Account is the session that owes the answer. It is empty if none is owed.
	Account string   `json:"account"`
	Paths   []string `json:"paths"`
}

// notes keep one agent's pending checks in a file, since a daemon that is killed
// cannot say what it has lost.
type notes struct {
	path string
	pending
}

func openNotes(address daemon.Address, r service.Request) notes {
	n := notes{path: address.NotePath(r.Session + "\x00" + r.Agent)}
	if data, err := os.ReadFile(n.path); err == nil && json.Unmarshal(data, &n.pending) != nil {
		// Another hook is writing it, and will speak for itself.
		n.pending = pending{}
	}
	return n
}

func pendingIn(reply service.Reply) (p pending) {
	r := reply.Report
	if r.Status == messages.Pending || r.Dependents != nil && r.Dependents.Remaining > 0 {
		p.Account = reply.Account
	}
	for _, f := range r.Files {
		if f.Status == messages.Pending && !slices.Contains(p.Paths, f.Path) {
			p.Account, p.Paths = reply.Account, append(p.Paths, f.Path)
		}
	}
	return p
}

// keep records what is owed after a reply.
func (n notes) keep(r service.Request, reply service.Reply) error {
	now := pendingIn(reply)
	switch {
	case r.Op == service.Review && r.Agent == "" && n.lostBy(reply):
		// Only the user has been told. The model is, after its next tool.
		return nil
	case now.Account == "":
		return n.remove()
	case n.Account == "":
		sweepNotes(n.path)
	}
	data, _ := json.Marshal(now) // strings always encode
	return os.WriteFile(n.path, data, 0o600)
}

func (p pending) lostBy(reply service.Reply) bool {
	return p.Account != "" && p.Account != reply.Account
}

func (n notes) remove() error {
	if err := os.Remove(n.path); n.Account != "" && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// firstTime reports whether an agent has not been told a text before.
func firstTime(address daemon.Address, r service.Request, text string) bool {
	path := address.NotePath(r.Session + "\x00" + r.Agent + "\x00" + text)
	if _, err := os.Lstat(path); err == nil {
		return false
	}
	sweepNotes(path)
	// Without the note, it is told again.
	_, _ = os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, nil, 0o600)
	return true
}

// noteLife is how long the notes of a session that never ended are kept.
const noteLife = 7 * 24 * time.Hour

// sweepNotes removes the old notes beside a new one.
func sweepNotes(path string) {
	dir, extension := filepath.Dir(path), filepath.Ext(path)
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if info, err := e.Info(); err == nil && filepath.Ext(e.Name()) == extension && time.Since(info.ModTime()) > noteLife {
			_ = os.Remove(filepath.Join(dir, e.Name())) // another hook may be doing the same
		}
	}
}
