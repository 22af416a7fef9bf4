package local

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file checks writes. On a shared disk, this machine may see a write late. So a host
// can describe a write by its hash, and the file is not checked until the disk agrees.

// lookGap is the time between two looks for such a write.
const lookGap = 10 * time.Millisecond

// AfterWrite checks files, each once the disk has what the host says that it wrote.
func (s *Session) AfterWrite(ctx context.Context, writes ...messages.Written) (messages.Report, error) {
	for _, w := range writes {
		if !isWellFormed(w) {
			return messages.Report{}, fail.New(messages.CodeInvalidArgument,
				"%q has the hash %.80q; give 64 hexadecimal digits, or none for a deleted file", w.Path, w.SHA256)
		}
	}
	if len(writes) == 0 {
		return s.Session.AfterWrite(ctx)
	}
	paths, described := s.sortWrites(writes)
	s.awaited.add(described...)
	s.await(ctx, described)
	s.catchUp(ctx)
	return s.report(ctx, paths)
}

// sortWrites parts the paths that can be checked at once from the writes to wait for. An
// earlier write of one of those paths is no longer awaited.
func (s *Session) sortWrites(writes []messages.Written) (paths []string, described []messages.Written) {
	// With nothing to await or forget, it is enough that the supervisor resolves the paths.
	if !slices.ContainsFunc(writes, isDescribed) && len(s.awaited.list()) == 0 {
		return pathsOf(writes), nil
	}
	for _, w := range writes {
		path, err := s.spec.Workspace.Resolve(w.Path)
		if err == nil && isDescribed(w) && s.matters(path) {
			w.Path = path
			described = append(described, w)
			continue
		}
		s.awaited.forget(path)
		paths = append(paths, w.Path)
	}
	return paths, described
}

func isWellFormed(w messages.Written) bool {
	if w.SHA256 == "" {
		return true
	}
	sum, err := hex.DecodeString(w.SHA256)
	return err == nil && len(sum) == sha256.Size && !w.Deleted
}

func isDescribed(w messages.Written) bool { return w.SHA256 != "" || w.Deleted }

// Flush also waits for the writes that have not been seen.
func (s *Session) Flush(ctx context.Context) (messages.Report, error) {
	return s.finish(ctx, s.Session.Flush)
}

// Review does so too.
func (s *Session) Review(ctx context.Context) (messages.Report, error) {
	if !s.RescansForReview() {
		// Somebody else may have fixed an error since the last write.
		if s.commands.hasTurns.Load() {
			s.commands.rescanPending.Store(true)
		}
		s.catchUp(ctx)
	}
	return s.finish(ctx, s.Session.Review)
}

func (s *Session) finish(ctx context.Context, last func(context.Context) (messages.Report, error)) (messages.Report, error) {
	s.await(ctx, s.awaited.list())
	arrived := s.takeArrived(ctx)
	report, err := last(ctx)
	return s.qualify(report, arrived), err
}

// report checks paths, and the awaited writes that have arrived.
func (s *Session) report(ctx context.Context, paths []string) (report messages.Report, err error) {
	arrived := s.arrived()
	paths = append(paths, pathsOf(arrived)...)
	if len(paths) == 0 {
		report, err = s.finished(ctx)
	} else {
		report, err = s.Session.AfterWrite(ctx, paths...)
	}
	return s.qualify(report, arrived), err
}

// takeArrived has the awaited writes that have arrived checked for the next report.
func (s *Session) takeArrived(ctx context.Context) []messages.Written {
	arrived := s.arrived()
	if arrived != nil {
		// A call that has ended reports nothing, so its problems stay for the next.
		ended, cancel := context.WithCancel(ctx)
		cancel()
		_, _ = s.Session.AfterWrite(ended, pathsOf(arrived)...)
	}
	return arrived
}

// await waits, for at most write_wait_seconds, until writes are on the disk.
func (s *Session) await(ctx context.Context, writes []messages.Written) {
	until := time.Now().Add(time.Duration(s.spec.Catalog.Limits.WriteWaitSeconds * float64(time.Second)))
	for len(writes) > 0 && ctx.Err() == nil && time.Now().Before(until) {
		if s.onDisk(writes[0]) {
			writes = writes[1:]
		} else {
			time.Sleep(lookGap)
		}
	}
}

// onDisk is also true of a file that cannot be read, whose check then says why.
func (s *Session) onDisk(w messages.Written) bool {
	sum, err := s.spec.Workspace.SHA256(w.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return w.Deleted
	}
	return err != nil || strings.EqualFold(sum, w.SHA256)
}

// arrived takes the writes that are now on the disk off the list.
func (s *Session) arrived() (writes []messages.Written) {
	for _, w := range s.awaited.list() {
		if !s.onDisk(w) {
			continue
		}
		if isOurs := s.awaited.take(w); isOurs {
			writes = append(writes, w)
		}
	}
	return writes
}

// qualify keeps a report from calling a file checked for another text than the
// host's. checked are the writes that were on the disk when its check began.
func (s *Session) qualify(r messages.Report, checked []messages.Written) messages.Report {
	for _, w := range checked {
		if !s.onDisk(w) {
			s.awaited.restore(w)
		}
	}
	for _, w := range s.awaited.list() {
		err := fail.New(messages.CodeUnavailable,
			"the disk here does not have what was written to %q; it is checked once it does, or write it again", w.Path)
		r.Status = messages.Unavailable
		gap := messages.Gap{Code: messages.GapUnavailable, Text: "a check failed\n" + err.Message, Cure: "write the file again"}
		r.Gaps = append(r.Gaps, gap)
		r.Files = slices.DeleteFunc(r.Files, func(f messages.FileStatus) bool { return f.Path == w.Path })
		for _, server := range s.spec.Catalog.Servers {
			isProject := server.IsProjectFile(w.Path) && s.spec.Catalog.IsUsedIn(server, path.Dir(w.Path))
			if isProject || slices.Contains(s.spec.Catalog.ServersFor(w.Path), server) {
				r.Files = append(r.Files, messages.FileStatus{Path: w.Path, Server: server.Name, Status: messages.Unavailable, Error: err})
			}
		}
	}
	return r
}

func pathsOf(writes []messages.Written) (paths []string) {
	for _, w := range writes {
		paths = append(paths, w.Path)
	}
	return paths
}
