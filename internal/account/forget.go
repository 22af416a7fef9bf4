package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/account/texts"
)

// This file keeps the account within its size, by forgetting the files that were used longest ago.

// keptFor measures what the servers keep for a path.
func (a *Account) keptFor(path string) texts.Extra {
	var extra texts.Extra
	for _, s := range a.servers {
		f := s.files[path]
		if f == nil {
			continue
		}
		extra.Texts = append(extra.Texts, f.findings.Text())
		extra.Bytes += texts.OverheadBytes
		for _, p := range f.findings.Problems {
			extra.Bytes += texts.OverheadBytes + len(p.Message)
		}
		if f.baseline != nil {
			extra.Texts = append(extra.Texts, f.baseline.text)
			extra.Bytes += texts.OverheadBytes * len(f.baseline.problems)
		}
	}
	return extra
}

// trim forgets files until the rest fit. It spares those that a check or a report still needs.
func (a *Account) trim() {
	for r := range a.texts.Excess() {
		isNeeded := slices.ContainsFunc(a.servers, func(s *serverAccount) bool { return s.needs(r.Path) })
		if !isNeeded {
			a.forget(r)
		}
	}
}

func (s *serverAccount) needs(path string) bool {
	f := s.files[path]
	return f != nil && (!f.isIn(pending.Settled) || f.findings.HasOpenWrite)
}

// forget drops all that is known of a file, but for the session's own problems.
func (a *Account) forget(r *texts.Record) {
	hasProblems := false
	for _, s := range a.servers {
		f := s.files[r.Path]
		if f != nil && f.role != Unrelated {
			s.forget(f)
			hasProblems = hasProblems || len(f.findings.Problems) > 0
		}
	}
	a.texts.Forget(r)
	if hasProblems {
		return
	}
	a.texts.Remove(r)
	for _, s := range a.servers {
		delete(s.files, r.Path)
	}
}

func (s *serverAccount) forget(f *file) {
	if f.role == Source && f.text.Differs() {
		s.notes.AddGap("max_baseline_bytes", "some earlier texts were forgotten (max_baseline_bytes), "+
			"so a problem that those writes cause from now on may pass for old")
	}
	f.findings.Problems = slices.DeleteFunc(f.findings.Problems, func(p reported.Problem) bool { return !p.Counts() || p.IsHidden })
	f.findings.Seen = nil
	f.baseline = nil
	f.isJudged = false
	if len(f.findings.Problems) == 0 {
		delete(s.active, f.path)
	}
}
