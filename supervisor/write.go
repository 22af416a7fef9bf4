package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/sweep"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is the callers' side of writes. It does all that needs the disk.

// BeforeWrite remembers the texts of files. It goes through them all, and
// returns the first error.
func (s *Session) BeforeWrite(ctx context.Context, paths ...string) (err error) {
	if err := s.usable(ctx); err != nil {
		return err
	}
	err = s.wake(ctx)
	for _, path := range paths {
		err = cmp.Or(err, s.remember(path, s.spec.Workspace.Bytes, s.blame.BeforeWrite))
	}
	return err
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

func (s *Session) remember(written string, read func(path string) (string, error), note func(string, tree.Content)) error {
	if s.spec.Catalog.IsEmpty() {
		return nil
	}
	path, err := s.spec.Workspace.Resolve(written)
	if err != nil || !s.matters(path) {
		return err
	}
	data, err := read(path)
	if content := contentOf(data, err); content.IsKnown() {
		note(path, content)
	}
	s.passNews()
	text, err := s.decode(path, data, err)
	if text.IsKnown() {
		s.send(expect{path, text})
	} else if s.spec.Catalog.ServersFor(path) != nil {
		return err
	}
	return nil
}

// contentOf takes the outcome of reading a file.
func contentOf(data string, unread error) tree.Content {
	switch {
	case unread == nil:
		return tree.Holding(data)
	case errors.Is(unread, fs.ErrNotExist):
		return tree.Content{}
	}
	return tree.Unknown()
}

// decode takes the outcome of reading a file. What is no text is kept as it is, if no server
// is to be shown it: a build may embed any file.
func (s *Session) decode(path, data string, unread error) (imports.Text, error) {
	if unread != nil {
		return imports.TextOf(nil, unread), unread
	}
	c := s.spec.Catalog
	f, err := s.spec.Workspace.Decode(path, data)
	if err != nil && len(c.Checkers) > 0 && c.ServersFor(path) == nil && len(data) <= c.Limits.MaxDocumentBytes {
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
	t := s.trace("after_write")
	defer func() { t.Status = report.Status; t.end(err) }()
	if len(paths) == 0 {
		return report, fail.New(messages.CodeInvalidArgument, "no path was given; name the files that were written, created or deleted, or call Rescan")
	}
	w := s.newWriteWaiter(t)
	_ = s.wake(s.ctx, paths...) // the next look tries again
	m := s.readWrites(paths, w)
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

func (s *Session) newWriteWaiter(t *trace) *waiter {
	w := &waiter{kind: account.AfterWrite, callID: t.CallID, reply: actorkit.NewReply[delivery]()}
	w.until = t.began.Add(seconds(s.spec.Catalog.Limits.WriteWaitSeconds))
	return w
}

// ReportOn is [Session.AfterWrite] for changes that the supervisor has been told of.
func (s *Session) ReportOn(ctx context.Context, paths []string) (report messages.Report, err error) {
	t := s.trace("after_write")
	defer func() { t.Status = report.Status; t.end(err) }()
	if err := s.usable(ctx); err != nil {
		return report, err
	}
	w := s.newWriteWaiter(t)
	w.paths = paths
	return s.wait(ctx, w, w)
}

// Flush waits for the checks that are pending.
func (s *Session) Flush(ctx context.Context) (messages.Report, error) {
	return s.finish(ctx, "flush", account.Flush)
}

// Review has the checkers judge the session's changes, finishes the servers' checks where
// those are still needed, and lists all that stands.
func (s *Session) Review(ctx context.Context) (messages.Report, error) {
	report, err := s.finish(ctx, "review", account.Review)
	isOpen := func(v messages.Verdict) bool { return v.Status != messages.Checked }
	if err == nil && !slices.ContainsFunc(report.Verdicts, isOpen) && report.Status != messages.Pending {
		s.send(released{s.blame.Settle(ctx)})
	}
	return report, err
}

func (s *Session) finish(ctx context.Context, operation string, kind account.Kind) (report messages.Report, err error) {
	t := s.trace(operation)
	defer func() { t.Status = report.Status; t.end(err) }()
	if err := s.usable(ctx); err != nil {
		return report, err
	}
	w := &waiter{kind: kind, callID: t.CallID, reply: actorkit.NewReply[delivery]()}
	if kind == account.Review {
		w.unseen = s.blame.EndTurn(ctx)
	} else {
		w.unseen = s.wake(ctx)
	}
	s.passNews()
	return s.wait(ctx, w, w)
}

// Rescan is [Session.CatchUp] for changes that are not the session's.
func (s *Session) Rescan(ctx context.Context) error {
	return cmp.Or(s.CatchUp(ctx), s.blame.HandOver(ctx))
}

// CatchUp finds what has changed on disk, and tells the servers that run there.
func (s *Session) CatchUp(ctx context.Context) (err error) {
	t := s.trace("rescan")
	defer func() { t.end(err) }()
	if err := s.usable(ctx); err != nil {
		return err
	}
	known := s.fleet.trees.Find(s.root())
	if known == nil {
		s.send(unwatched{})
		return nil
	}
	err = known.Rescan(ctx, s.spec.Catalog.Limits.MaxWorkspaceEntries, s.publishFound)
	if err != nil && ctx.Err() == nil {
		s.Invalidate()
	}
	return err
}

// publishFound tells every session of changes that none has reported.
func (s *Session) publishFound(found []sweep.Change) {
	changes := make([]change, len(found))
	for i, c := range found {
		changes[i].Change = c
	}
	s.fleet.subscribers.publish(changed{s, changes}, nil)
}

// readWrites reads what lies behind a caller's paths, and names it to the waiter.
func (s *Session) readWrites(paths []string, w *waiter) (m wrote) {
	ws, seen := s.spec.Workspace, map[string]bool{}
	for _, written := range paths {
		var text imports.Text
		switch path, err := ws.Resolve(written); {
		case err != nil:
			w.refused = append(w.refused, s.refuse(written, fail.From(err, messages.CodeDenied))...)
		case seen[path]:
		default:
			if seen[path], w.paths = true, append(w.paths, path); s.matters(path) {
				data, unread := ws.Bytes(path)
				before := s.blame.AfterWrite(path, contentOf(data, unread))
				text, _ = s.decode(path, data, unread) // the file's check says why it is unknown
				m.writes = append(m.writes, account.Write{Path: path, Text: text, Before: s.textIn(path, before)})
			}
		}
		// A path that passes through a link changes a file under two names.
		if target, err := ws.Target(written); err == nil {
			for _, abs := range slices.Compact([]string{target, ws.Abs(written)}) {
				m.changes = append(m.changes, change{s.fleet.trees.Note(abs), text})
			}
		}
	}
	return m
}

func (s *Session) refuse(path string, err *messages.Error) (statuses []messages.FileStatus) {
	for _, server := range s.spec.Catalog.ServersFor(path) {
		statuses = append(statuses, messages.FileStatus{Path: path, Server: server.Name, Status: messages.Unavailable, Error: err})
	}
	if statuses == nil {
		return []messages.FileStatus{{Path: path, Status: messages.Skipped, Error: err}}
	}
	return statuses
}

// wait sends the message that begins a waiter's wait, and returns its report. It
// first looks whether the texts that earlier answers are about are still on disk.
func (s *Session) wait(ctx context.Context, w *waiter, begin sessionMessage) (messages.Report, error) {
	m := askSeen{w.kind, actorkit.NewReply[seen]()}
	seen, err := ask(s, m, m.reply)
	if err != nil {
		return messages.Report{}, err
	}
	var found []sweep.Change
	for _, f := range seen.files {
		if !slices.Contains(w.paths, f.Path) && s.spec.Workspace.Changed(f) {
			found = append(found, s.fleet.trees.Note(f.Abs))
		}
	}
	s.publishFound(found)
	// A verdict is about every file.
	if (seen.verdict || w.kind == account.Review || w.isQuery) && s.follower.isFollowing() {
		if err := s.settle(ctx); err != nil {
			s.send(unwatched{})
		}
	}
	if w.kind == account.Review {
		s.endCommands()
	}

	s.send(begin)
	d, err := await(ctx, s, w.reply, func() sessionMessage { return waitOver{w, fail.Context(ctx)} })
	if err == nil && d.err != nil {
		err = d.err
	}
	if err == nil && !w.isQuery {
		s.addLoss(&d.report)
	}
	return d.report, err
}
