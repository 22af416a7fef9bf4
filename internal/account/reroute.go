package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
)

// This file moves files from one server to another. That happens when a project comes to prefer
// another, as after an upgrade of its compiler.

// Reroute takes note that files may have other roles. A file that a report would rest on is checked
// again by its new server, and takes the session's problems with it.
func (a *Account) Reroute() {
	var leaving []file
	for _, s := range a.servers {
		s.epoch++
		for _, f := range s.files {
			role := s.Role(f.path)
			if f.role >= Project && role < Project {
				leaving = append(leaving, s.giveUp(f)...)
			}
			f.role = role
		}
	}
	for _, old := range leaving {
		for _, s := range a.servers {
			if !s.IsLinter && s.Role(old.path) >= Project {
				s.takeOver(old)
			}
		}
	}
}

// giveUp forgets the server's word on a file. It returns the file as it was, if that was active.
func (s *serverAccount) giveUp(f *file) (active []file) {
	if s.active[f.path] != nil {
		active = []file{*f}
	}
	delete(s.active, f.path)
	s.pending.Settle(&f.progress)
	s.pending.DropDeferred(func(path string) bool { return path == f.path })
	s.notes.CloseGap(f.path)
	*f = file{path: f.path, text: f.text, progress: f.progress}
	return active
}

func (s *serverAccount) takeOver(old file) {
	f := s.file(old.path)
	if !f.isJudged {
		f.findings.Problems = slices.DeleteFunc(slices.Clone(old.findings.Problems), func(p reported.Problem) bool { return !p.Counts() })
		f.findings.Seen = old.findings.Seen
	}
	f.findings.HasOpenWrite = f.findings.HasOpenWrite || old.findings.HasOpenWrite
	s.isUsed = true
	s.schedule(f, pending.Rest, old.progress.Doubt())
}
