package service

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/messages"
)

// This file saves an agent's sessions after each request, and resumes them. So they outlive a daemon, a
// configuration, and the agent's own process.

// A keptRecord is a family's record, as it was last written. The service's lock guards it.
type keptRecord struct {
	// saving keeps the writes in order. It is taken before the service's lock.
	saving sync.Mutex
	// isKept is set for the family of an agent's hook.
	isKept bool
	file   recordFile
	// isLater says that the file on disk is a later release's, and must stay as it is.
	isLater bool
	// failure says why the last write failed, or is "".
	failure string
	// reported is the trouble that a report has had.
	reported string
}

// resume opens a family's sessions from its record, unless it has some. Those of the other agents that
// were at work in its roots are opened too, lest it be blamed for their changes. The lock is held.
func (s *Service) resume(f *family, engine Engine, r Request) {
	hasRecord := r.IsAgent || f.record.isKept
	if f.top != nil || !hasRecord {
		return
	}
	path, err := recordPath(s.source, f.name)
	if err == nil && !f.record.isKept {
		f.record.file, err = readRecord(path)
	}
	f.record.isKept = true
	switch {
	case errors.Is(err, fs.ErrNotExist) && r.HadRecord:
		f.record.file.Loss = "the session's record is gone"
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		f.record.file.Loss = "the session's record cannot be used: " + err.Error()
		f.record.isLater = errors.Is(err, errLaterFormat)
	}
	f.openRecorded(engine)
	if f.record.file.Loss != "" {
		_, _ = f.open(engine, memberKey{root: r.Workspace}, nil) // the family keeps the loss only while it has a member
	}
	s.resumeNeighbours(filepath.Dir(path), engine, r.Workspace)
}

func (f *family) openRecorded(engine Engine) {
	for _, saved := range f.record.file.Members {
		m, err := f.open(engine, memberKey{saved.Agent, saved.Root}, saved.Record)
		if err == nil {
			m.watched.Store(saved.Record != nil)
		} else if _, missing := os.Stat(saved.Root); missing == nil {
			f.record.file.Loss = "a checkout of the session's cannot be opened: " + err.Error()
		}
	}
}

func (s *Service) resumeNeighbours(dir string, engine Engine, root string) {
	for _, info := range newestFirst(dir) {
		if time.Since(info.ModTime()) > s.expiry {
			return
		}
		path := filepath.Join(dir, info.Name())
		file, err := readRecord(path)
		ours, _ := recordPath(s.source, file.Session)
		isHere := slices.ContainsFunc(file.Members, func(m memberRecord) bool { return m.Root == root })
		f := s.families[file.Session]
		isAtWork := !file.HasEnded && !file.Owner.HasEnded()
		isOpen := f != nil && f.top != nil
		if err != nil || !isAtWork || path != ours || !isHere || isOpen {
			continue
		}
		if f == nil {
			f = &family{name: file.Session, owner: file.Owner}
			s.families[f.name] = f
			s.startTimer(f)
		}
		if f.unwatch == nil && f.owner == file.Owner && f.owner.PID != 0 {
			s.startWatching(f)
		}
		f.record.isKept = true
		f.record.file = file
		f.openRecorded(engine)
	}
}

// saveBeside saves a family, and those that share a root with it: its changes are news to them.
func (s *Service) saveBeside(f *family) {
	s.mu.Lock()
	var families []*family
	for _, other := range s.families {
		for key := range f.members {
			if other != f && other.members[memberKey{root: key.root}] != nil {
				families = append(families, other)
				break
			}
		}
	}
	s.mu.Unlock()
	for _, next := range append(families, f) {
		s.save(next)
	}
}

// save writes a family's record, if that has changed.
func (s *Service) save(f *family) {
	kept := &f.record
	kept.saving.Lock()
	defer kept.saving.Unlock()
	s.mu.Lock()
	members := f.list()
	last := kept.file
	file := recordFile{Format: recordFormat, Session: f.name, Loss: last.Loss}
	if f.unwatch != nil {
		file.Owner = f.owner
	}
	isWanted := kept.isKept && !kept.isLater && f.top != nil && s.families[f.name] == f
	mustWrite := kept.failure != ""
	s.mu.Unlock()
	if !isWanted {
		return
	}

	var failure error
	for _, m := range members {
		record, err := m.Record(context.Background())
		switch {
		case err != nil && Coded(err).Code == messages.CodeClosed:
			return // the last record stands, and whoever closed it saves again
		case err != nil:
			failure = err
			record = []byte{} // which a later session takes for a damaged one
		}
		file.Members = append(file.Members, memberRecord{m.agent, m.root, record})
	}
	if mustWrite || !file.equal(last) {
		path, err := recordPath(s.source, f.name)
		if err == nil {
			err = writeRecord(path, file)
		}
		failure = errors.Join(failure, err)
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	kept.file = file
	kept.failure = ""
	if failure != nil {
		kept.failure = failure.Error()
	}
}

func (a recordFile) equal(b recordFile) bool {
	isSame := func(x, y memberRecord) bool {
		return x.Agent == y.Agent && x.Root == y.Root && bytes.Equal(x.Record, y.Record)
	}
	return a.Format == b.Format && a.Owner == b.Owner && a.HasEnded == b.HasEnded && a.Loss == b.Loss &&
		slices.EqualFunc(a.Members, b.Members, isSame)
}

// saveEnded marks the record of a family that ends. It stays, since the agent may resume the session.
// Both locks are held.
func (s *Service) saveEnded(f *family) {
	kept := &f.record
	path, err := recordPath(s.source, f.name)
	if err == nil && kept.file.Format != 0 && !kept.isLater {
		kept.file.HasEnded = true
		_ = writeRecord(path, kept.file) // a resumed session finds the empty file
	}
}

// isUnchanged reports whether a member has nothing to answer for, nor any subagent. The lock is held.
func (f *family) isUnchanged(m *member) bool {
	return !slices.ContainsFunc(f.record.file.Members, func(saved memberRecord) bool {
		return saved.Root == m.root && (saved.Record != nil || saved.Agent != "")
	})
}

// addTrouble makes a gap of a record that was lost or cannot be written: in the first report since, and in
// every review.
func (s *Service) addTrouble(f *family, op Op, report *messages.Report) {
	s.mu.Lock()
	defer s.mu.Unlock()
	kept := &f.record
	trouble := kept.file.Loss + kept.failure
	isReport := op == Review || op == AfterWrite || op == AfterCommand
	isDue := op == Review || trouble != kept.reported
	if trouble == "" || !isReport || !isDue {
		return
	}
	kept.reported = trouble
	if kept.file.Loss != "" {
		report.Lost = true
		report.Gaps = append(report.Gaps, messages.Gap{
			Code: messages.GapLost, Text: "earlier changes are not known, since " + kept.file.Loss,
			Cure: "compare with a commit: lspfleet check --base",
		})
	}
	if kept.failure != "" {
		report.Gaps = append(report.Gaps, messages.Gap{
			Code: messages.GapLost, Text: "the session's record cannot be saved: " + kept.failure,
			Cure: "free space in lspfleet's cache folder, or make it writable",
		})
	}
}
