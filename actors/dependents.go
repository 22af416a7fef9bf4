package actors

import (
	"fmt"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/internal/job"
	"github.com/lspfleet/lspfleet/internal/ledger"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/outline"
	"github.com/lspfleet/lspfleet/internal/workspace"
)

// The shares of a check's time by which each step of a search must end. A
// search that is cut short says so; one that timed out would lose the server.
const (
	indexShare    = 0.3
	baselineShare = 0.5
	recheckShare  = 0.85
)

// dependentBatch is how many files are checked between looks at the clock.
const dependentBatch = 16

// A search looks for what edits have broken in other files.
//
// It shows the server the texts from before the edits. There a name that has
// since been removed still has references, and the files that hold them have
// only their older problems. Then it checks those files against the disk.
type search struct {
	*task
	check   *job.Check
	written []ledger.Baseline
	edits   []edit

	// leads are the declarations whose users are wanted, and sources their files.
	leads   []lead
	sources map[string]*source
	// suspects are the files to check, each with its baseline.
	suspects []ledger.Baseline
	// uses are where each of them referred to what has changed.
	uses map[string][]lsp.Range
	// words are names to look for as text too.
	words []string
	// relevant is set once a declaration is known, or feared, to have changed.
	relevant bool
	// caveats say why the search may have missed something.
	caveats []string
}

func (s *search) run() (found []job.Finding, err error) {
	s.relevant = s.check.Project
	if err := s.findUsers(); err != nil || !s.relevant {
		return nil, err
	}
	s.addKnown()
	for batch := range slices.Chunk(s.suspects, min(dependentBatch, s.Server.Limits.MaxOpenDocuments)) {
		if s.outOfTime(recheckShare) {
			break
		}
		out, _, err := s.diagnose(s.unread(batch))
		if err != nil {
			return nil, err
		}
		for i, d := range out {
			if d.unchecked && len(s.written) == 0 {
				return nil, d.err // a project file has broken the project
			} else if d.unchecked {
				s.caveat("%s", d.err.Error())
			}
			if d.file == nil {
				continue
			}
			before := *batch[i].Own
			before.Unseen = false
			f := s.compare(&before, d)
			dangling, err := s.dangling(f, &before)
			if err != nil {
				return nil, err
			}
			f.New, f.Dependent, f.State.Unseen = slices.Concat(f.New, dangling), true, true
			found = append(found, f)
		}
	}
	return found, nil
}

func (s *search) caveat(format string, operands ...any) {
	s.relevant = true
	s.caveats = append(s.caveats, fmt.Sprintf(format, operands...))
}

func (s *search) outOfTime(share float64) bool {
	late := time.Now().After(s.after(share))
	if late {
		s.caveat("time ran out before every file that uses the changed declarations was checked")
	}
	return late
}

// findUsers adds the files that used what has changed, with their earlier
// problems.
func (s *search) findUsers() error {
	var overlays []*workspace.File
	var edits []edit
	for _, e := range s.edits {
		switch {
		case e.before == nil:
			s.caveat("the earlier text of a deleted file is unknown, so only files that were checked before were checked again")
		case e.before == ledger.Absent:
			s.relevant = true // a new file has no users yet, but may mend a known file
		case e.before.Outline != nil && e.after.Outline != nil && len(s.names(e)) == 0:
		default:
			edits = append(edits, e)
		}
	}
	if edits == nil {
		return nil
	}
	for _, b := range s.written {
		if b.Users != nil && b.Users != ledger.Absent {
			overlays = append(overlays, s.Workspace.WithText(b.Path, b.Users.Text))
		}
	}
	if !s.followsUsers() || !s.syncs() {
		s.caveat("%s cannot find the users of a declaration, so files that were not checked before were left out", s.Server.Name)
		return nil
	}
	if !s.canRewind(len(overlays)) {
		s.caveat("too many files were written at once (max_open_documents) to look for their users")
		return nil
	}

	s.overlays = overlays
	defer func() { s.overlays = nil }()
	users, err := s.references(edits)
	if err != nil {
		return err
	}
	lost := s.lostNames()
	users = s.addMentions(users, slices.Concat(lost, s.words))
	room := min(dependentBatch, max(1, s.Server.Limits.MaxOpenDocuments-len(overlays)))
	for batch := range slices.Chunk(users, room) {
		if s.outOfTime(baselineShare) {
			break
		}
		out, _, err := s.diagnose(s.unread(batch))
		if err != nil {
			return err
		}
		for _, d := range out {
			if d.unchecked {
				s.caveat("%s", d.err.Error())
			} else if d.file == nil {
				s.caveat("%q uses what changed, but cannot be read as text", d.path)
			} else {
				s.suspects = append(s.suspects, ledger.Baseline{Path: d.path, Own: withoutImports(s.stateOf(d), lost)})
			}
		}
	}
	return nil
}

// names returns the changed declarations of an edit whose outlines are known.
func (s *search) names(e edit) []int {
	names, changed := outline.Compare(e.before.Outline, e.before.Text, e.after.Outline, e.after.Text)
	s.relevant = s.relevant || changed
	return names
}

// admits reports whether a file is to be checked as a dependent, after count
// others.
func (s *search) admits(path string, count int) bool {
	if !s.Server.Handles(path) || has(s.written, path) || has(s.suspects, path) {
		return false
	}
	if limit := s.Server.Limits.MaxDependents; count >= limit {
		s.caveat("more than %d other files may be affected (max_dependents); run a build to check the rest", limit)
		return false
	}
	return !s.Workspace.InWorktree(path)
}

// addKnown adds files that were checked before. One with problems may have been
// mended. Any may be broken where references cannot tell.
func (s *search) addKnown() {
	blind := s.check.Project || len(s.caveats) > 0 ||
		slices.ContainsFunc(s.edits, func(e edit) bool { return e.after == ledger.Absent })
	for _, b := range s.check.Known {
		if !blind && (len(b.Own.Diagnostics) == 0 || len(s.suspects) >= s.Server.Limits.MaxDependents) {
			continue
		}
		if s.admits(b.Path, len(s.suspects)) {
			s.suspects = append(s.suspects, b)
		}
	}
	if s.check.Project {
		s.caveat("a project file changed, and only files that were checked before were checked again; run a build to check the rest")
	}
}
