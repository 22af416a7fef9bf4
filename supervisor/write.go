package supervisor

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/lspfleet/lspfleet/internal/actorkit"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/ledger"
	"github.com/lspfleet/lspfleet/internal/sweep"
	"github.com/lspfleet/lspfleet/internal/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// BeforeWrite remembers the texts of files. It goes through them all, and
// returns the first error.
func (s *Session) BeforeWrite(ctx context.Context, paths ...string) (err error) {
	if err := s.usable(ctx); err != nil || len(s.spec.Catalog.Servers) == 0 {
		return err
	}
	for _, path := range paths {
		err = cmp.Or(err, s.remember(path))
	}
	return err
}

func (s *Session) remember(written string) error {
	path, err := s.spec.Workspace.Resolve(written)
	servers := s.spec.Catalog.Checkers(path)
	if err != nil || servers == nil {
		return err
	}
	state := ledger.Absent
	if f, err := s.spec.Workspace.Load(path); err == nil {
		state = &ledger.State{Text: f.Text}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, server := range servers {
		s.send(expect{ledger.Key{Server: server.Index, Path: path}, state})
	}
	return nil
}

// Remember takes a file's earlier text from the host.
func (s *Session) Remember(written string, text []byte) error {
	path, err := s.spec.Workspace.Resolve(written)
	if err != nil {
		return err
	}
	state := ledger.Absent
	if text != nil {
		state = &ledger.State{Text: string(text)}
	}
	for _, server := range s.spec.Catalog.Checkers(path) {
		s.send(expect{ledger.Key{Server: server.Index, Path: path}, state})
	}
	return nil
}

// AfterWrite has written files checked, and waits a while for the answer.
func (s *Session) AfterWrite(ctx context.Context, paths ...string) (report messages.Report, err error) {
	t := s.trace("after_write")
	defer func() { t.Status = report.Status; t.end(err) }()
	if len(paths) == 0 {
		return report, fail.New(messages.CodeInvalidArgument, "no path was given; name the files that were written, created or deleted, or call Rescan")
	}
	// The write has happened, so servers must hear of it whatever ctx says.
	s.publish(s.noteWrites(paths), true)
	if err := s.usable(ctx); err != nil {
		return report, err
	}

	w := s.newWaiter(t)
	w.until = t.began.Add(seconds(s.spec.Catalog.Limits.WriteWaitSeconds))
	var unsent []messages.FileStatus
	for _, path := range paths {
		unsent = append(unsent, s.route(path, w.writes)...)
	}
	return s.wait(ctx, w, unsent)
}

// Flush waits for the checks that are pending.
func (s *Session) Flush(ctx context.Context) (report messages.Report, err error) {
	t := s.trace("flush")
	defer func() { t.Status = report.Status; t.end(err) }()
	if err := s.usable(ctx); err != nil {
		return report, err
	}
	w := s.newWaiter(t)
	w.flush = true
	return s.wait(ctx, w, nil)
}

// Rescan finds what has changed on disk, and tells the servers that run there.
func (s *Session) Rescan(ctx context.Context) (err error) {
	t := s.trace("rescan")
	defer func() { t.end(err) }()
	if err := s.usable(ctx); err != nil {
		return err
	}
	tree := s.fleet.trees.Find(s.root())
	if tree == nil {
		s.send(doubt{})
		return nil
	}
	err = tree.Rescan(ctx, s.spec.Catalog.Limits.MaxWorkspaceEntries, func(changes []sweep.Change) { s.publish(changes, false) })
	if err != nil && ctx.Err() == nil {
		s.Invalidate()
	}
	return err
}

func (s *Session) newWaiter(t *trace) *waiter {
	return &waiter{callID: t.CallID, writes: make([]written, len(s.spec.Catalog.Servers)), reply: actorkit.NewReply[delivery]()}
}

// noteWrites lists the changes behind a caller's paths. One that passes through
// a link changes a file under two names.
func (s *Session) noteWrites(paths []string) (changes []sweep.Change) {
	for _, path := range paths {
		target, err := s.spec.Workspace.Target(path)
		if err != nil {
			continue
		}
		for _, abs := range slices.Compact([]string{target, s.spec.Workspace.Abs(path)}) {
			changes = append(changes, s.fleet.trees.Note(abs))
		}
	}
	return changes
}

func (s *Session) publish(changes []sweep.Change, written bool) {
	if len(changes) > 0 {
		m := publish{s, changes, written, actorkit.NewReply[struct{}]()}
		s.fleet.send(m)
		_, _ = m.reply.Wait(s.fleet.ctx) // a fleet that has stopped has no one to tell
	}
}

// route adds a written path to the writes of its servers. It returns the
// statuses that stand if none of them takes it up.
func (s *Session) route(written string, writes []written) (statuses []messages.FileStatus) {
	c, ws := s.spec.Catalog, s.spec.Workspace
	path, err := ws.Resolve(written)
	if err != nil {
		refusal := fail.From(err, messages.CodeDenied)
		for _, server := range c.Checkers(written) {
			statuses = append(statuses, messages.FileStatus{Path: written, Server: server.Name, Status: messages.Unavailable, Error: refusal})
		}
		if statuses == nil {
			statuses = []messages.FileStatus{{Path: written, Status: messages.Skipped, Error: refusal}}
		}
		return statuses
	}
	for _, server := range c.Checkers(path) {
		writes[server.Index].paths = append(writes[server.Index].paths, path)
	}
	for _, server := range c.Servers {
		if server.IsProjectFile(path) {
			writes[server.Index].project = append(writes[server.Index].project, path)
		}
	}
	return []messages.FileStatus{{Path: path, Status: messages.Skipped}}
}

func (s *Session) wait(ctx context.Context, w *waiter, unsent []messages.FileStatus) (messages.Report, error) {
	m := askLate{actorkit.NewReply[[]*workspace.File]()}
	late, err := ask(s, m, m.reply)
	if err != nil {
		return messages.Report{}, err
	}
	for _, f := range late {
		if s.spec.Workspace.Changed(f) {
			w.changed = append(w.changed, f.Path)
		}
	}
	s.send(w)
	d, err := await(ctx, s, w.reply, func() sessionMessage { return waitOver{w, fail.Context(ctx)} })
	if err != nil || d.err != nil && d.parts == nil {
		return messages.Report{}, cmp.Or(err, error(d.err))
	}
	report := newReport(s.spec.Catalog, d.parts, unsent)
	if d.err != nil {
		return report, d.err
	}
	return report, nil
}
