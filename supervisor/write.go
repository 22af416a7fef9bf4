package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the callers' side of writes. It does all that needs the disk.

// BeforeWrite remembers the texts of files. It goes through them all, and
// returns the first error.
func (s *Session) BeforeWrite(ctx context.Context, paths ...string) error {
	if err := s.usable(ctx); err != nil {
		return err
	}
	first := s.wake(ctx)
	for _, path := range paths {
		err := s.remember(path, s.spec.Workspace.Bytes, s.blame.BeforeWrite)
		first = cmp.Or(first, err)
	}
	return first
}

// Remember takes a file's earlier text from the host.
func (s *Session) Remember(path string, text []byte) error {
	if s.ctx.Err() != nil {
		return fail.Closed()
	}
	read := func(string) (string, error) {
		if text == nil {
			return "", fs.ErrNotExist
		}
		return string(text), nil
	}
	return s.remember(path, read, s.blame.Remember)
}

// remember reads a file's earlier text, and gives it to blame through note, and to the supervisor.
func (s *Session) remember(written string, read func(path string) (string, error), note func(string, tree.Content)) error {
	if s.spec.Catalog.IsEmpty() {
		return nil
	}
	path, err := s.spec.Workspace.Resolve(written)
	if err != nil || !s.matters(path) {
		return err
	}
	data, readErr := read(path)
	content := contentOf(data, readErr)
	if content.IsKnown() {
		note(path, content)
	}
	s.passNews()
	text, err := s.decode(path, data, readErr)
	if text.IsKnown() {
		s.send(expect{path, text})
		return nil
	}
	if s.spec.Catalog.ServersFor(path) == nil {
		return nil
	}
	return err
}

// contentOf takes the outcome of reading a file.
func contentOf(data string, readErr error) tree.Content {
	switch {
	case readErr == nil:
		return tree.Holding(data)
	case errors.Is(readErr, fs.ErrNotExist):
		return tree.Content{}
	}
	return tree.Unknown()
}

// decode takes the outcome of reading a file. What is no text is kept as it is, if no server
// is to be shown it: a build may embed any file.
func (s *Session) decode(path, data string, readErr error) (imports.Text, error) {
	if readErr != nil {
		return imports.TextOf(nil, readErr), readErr
	}
	f, err := s.spec.Workspace.Decode(path, data)
	if err == nil {
		return imports.TextOf(f, nil), nil
	}
	c := s.spec.Catalog
	isOnlyForCheckers := len(c.Checkers) > 0 && c.ServersFor(path) == nil
	if isOnlyForCheckers && len(data) <= c.Limits.MaxDocumentBytes {
		return imports.Known(data), nil
	}
	return imports.TextOf(f, err), err
}

// matters reports whether a file can mean anything to a server. To a checker, any can.
func (s *Session) matters(path string) bool {
	c := s.spec.Catalog
	isRelated := func(server *catalog.Server) bool { return role(c, server, path) != account.Unrelated }
	return len(c.Checkers) > 0 || slices.ContainsFunc(c.Servers, isRelated)
}

// AfterWrite has written files checked, and waits a while for the answer.
func (s *Session) AfterWrite(ctx context.Context, paths ...string) (report messages.Report, err error) {
	host := s.beginCall("after_write")
	defer func() { host.endWithReport(report, err) }()
	if len(paths) == 0 {
		return report, fail.New(messages.CodeInvalidArgument,
			"no path was given; name the files that were written, created or deleted, or call Rescan")
	}
	w := s.newWriteWaiter(host)
	_ = s.wake(s.ctx, paths...) // the next look tries again
	m := s.readWrites(paths, w)
	s.reconsider(w.Paths...)
	s.passNews()

	// The write has happened, so everybody must hear of it whatever ctx says.
	s.fleet.subscribers.publish(changed{s, m.changes}, s)
	if err := s.usable(ctx); err != nil {
		s.send(m)
		return report, err
	}
	m.waiter = w
	return s.wait(ctx, w, m)
}

// ReportOn is [Session.AfterWrite] for changes that the supervisor has heard of.
func (s *Session) ReportOn(ctx context.Context, paths []string) (report messages.Report, err error) {
	host := s.beginCall("after_write")
	defer func() { host.endWithReport(report, err) }()
	if err := s.usable(ctx); err != nil {
		return report, err
	}
	w := s.newWriteWaiter(host)
	w.Paths = paths
	return s.wait(ctx, w, w)
}

func (s *Session) newWriteWaiter(host *hostCall) *waiter {
	w := newWaiter(account.AfterWrite, host.CallID)
	w.until = host.began.Add(seconds(s.spec.Catalog.Limits.WriteWaitSeconds))
	return w
}

// readWrites reads what lies behind a caller's paths, and names it to the waiter.
func (s *Session) readWrites(paths []string, w *waiter) wrote {
	var m wrote
	isRead := map[string]bool{}
	for _, written := range paths {
		text := imports.Unknown()
		path, err := s.spec.Workspace.Resolve(written)
		if err != nil {
			w.Refused = append(w.Refused, s.refusedStatuses(written, fail.From(err, messages.CodeDenied))...)
		} else if !isRead[path] {
			isRead[path] = true
			w.Paths = append(w.Paths, path)
			if s.matters(path) {
				write := s.readWrite(path)
				m.writes = append(m.writes, write)
				text = write.Text
			}
		}
		m.changes = append(m.changes, s.changesAt(written, text)...)
	}
	return m
}

func (s *Session) readWrite(path string) account.Write {
	data, readErr := s.spec.Workspace.Bytes(path)
	before := s.blame.AfterWrite(path, contentOf(data, readErr))
	text, _ := s.decode(path, data, readErr) // the file's check says why it is unknown
	return account.Write{Path: path, Text: text, Before: s.textIn(path, before)}
}

// changesAt notes a write in the trees that hold it. A path that passes through a link
// changes a file under two names.
func (s *Session) changesAt(written string, text imports.Text) []change {
	ws := s.spec.Workspace
	target, err := ws.Target(written)
	if err != nil {
		return nil
	}
	var changes []change
	for _, abs := range slices.Compact([]string{target, ws.Abs(written)}) {
		changes = append(changes, change{s.fleet.trees.Note(abs), text})
	}
	return changes
}

func (s *Session) refusedStatuses(path string, err *messages.Error) []messages.FileStatus {
	var statuses []messages.FileStatus
	for _, server := range s.spec.Catalog.ServersFor(path) {
		statuses = append(statuses, messages.FileStatus{Path: path, Server: server.Name, Status: messages.Unavailable, Error: err})
	}
	if statuses == nil {
		return []messages.FileStatus{{Path: path, Status: messages.Skipped, Error: err}}
	}
	return statuses
}
