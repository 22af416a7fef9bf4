package account

import (
	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/text/delta"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file decides whose each problem of an answer is. A problem that was the session's at the
// file's last check stays so. Any other is the session's unless the baseline has it too.

// judgeAnswers judges the answers that no change can have overtaken.
func (s *serverAccount) judgeAnswers() {
	if s.pending.IsTracing() {
		return
	}
	for _, f := range s.filesAt(s.pending.In(pending.Answered)) {
		isJudged := s.judge(f)
		if isJudged {
			s.markJudged(f)
		} else {
			f.progress.NeedBaseline()
		}
	}
	if !s.pending.HasFiles(pending.Likely) {
		s.resolveHidden()
		s.followMoves()
	}
}

func (s *serverAccount) markJudged(f *file) {
	s.pending.Settle(&f.progress)
	f.answer = nil
	f.findings.News.IsChecked = true
	if f.baseline != nil {
		f.baseline.fetchedFor = nil
	}
	s.account.texts.Update(f.text)
}

// judge makes a file's answer its problems. It reports false if that needs the baseline first.
func (s *serverAccount) judge(f *file) bool {
	answer, findings := f.answer, &f.findings
	if answer.Err != nil {
		s.judgeUnchecked(f)
		return true
	}
	// A write may empty a file before it fills it. Its report has the file checked again.
	isHalfWritten := f.text.Expected && f.isJudged && !findings.HasOpenWrite && answer.content() == ""
	if isHalfWritten {
		return true
	}
	base := s.baselineOf(f)
	c := compareWithLastCheck(f)
	s.weigh(c.now, answer)
	lasting, fresh := c.continueProblems()
	if base == nil && len(lasting)+len(fresh) > 0 {
		return false
	}

	findings.Err = nil
	findings.Freshness = answer.Freshness
	findings.Unresolved = answer.Unresolved
	findings.Unproven = answer.Unproven
	findings.Dialect = answer.Dialect
	if f.progress.Doubt() == pending.DoubtText {
		findings.News.NoBaseline = true
	}
	if base != nil {
		// Those that were there last time have the first claim to the baseline's.
		unclaimed := s.blameAll(f, base, base.problems, lasting, f.isJudged)
		s.blameAll(f, base, unclaimed, fresh, false)
	}
	if s.countCycles(c.now) != s.countCycles(c.earlier) {
		s.traceWholeFile(f)
	}
	outOfSight, resolved := c.vanished(answer.ErrorsOnly)
	findings.News.Resolved += resolved
	s.keepProblems(f, append(c.now, outOfSight...), answer.File)
	findings.Sent = nil
	if findings.Counts() {
		findings.Sent = answer.Sent
	}
	s.notes.CloseGap(f.path)
	return true
}

func (s *serverAccount) keepProblems(f *file, problems []reported.Problem, seen *workspace.File) {
	f.findings.Problems = problems
	f.findings.Seen = seen
	f.isJudged = true
	f.othersChanges = s.othersChanges
	f.ownChanges = s.ownChanges
}

// blameAll holds some of a file's problems against some of the baseline's, and returns those
// of the baseline that are left over. wereThere says that the file's last check had the problems.
func (s *serverAccount) blameAll(
	f *file, base *baseline, old []messages.Diagnostic, problems []*reported.Problem, wereThere bool,
) []messages.Diagnostic {
	list := make([]messages.Diagnostic, len(problems))
	for i, p := range problems {
		list[i] = p.Diagnostic
	}
	claimed := map[int]bool{}
	for i, partner := range delta.Pair(base.text, old, f.answer.content(), list) {
		claimed[partner] = true
		p := problems[i]
		p.Blame = s.ownerOf(f, base, p, partner != delta.Unpaired, wereThere)
		p.IsFromInput = p.Blame == reported.Own && partner != delta.Unpaired
		p.MayBeOthers = p.Blame == reported.Unsure && f.progress.Doubt() == pending.DoubtAuthor
		switch p.Blame {
		case reported.Unsure:
			f.findings.News.NoBaseline = true
		case reported.Old:
			s.noteUnresolved(f, p.Diagnostic)
		}
	}
	var unclaimed []messages.Diagnostic
	for i, d := range old {
		if !claimed[i] {
			unclaimed = append(unclaimed, d)
		}
	}
	return unclaimed
}

// ownerOf says whose a problem is, given whether the baseline has it, and whether the file's last check did.
func (s *serverAccount) ownerOf(f *file, base *baseline, p *reported.Problem, isInBaseline, wasThere bool) reported.Blame {
	doubt := f.progress.Doubt()
	if doubt == pending.DoubtText {
		return reported.Unsure
	}
	if !base.isUnknown && !isInBaseline {
		if doubt == pending.DoubtAuthor {
			return reported.Unsure
		}
		return reported.Own
	}
	isBaselineTrue := !base.isUnknown && doubt != pending.DoubtInput
	if isBaselineTrue || wasThere {
		return reported.Old
	}
	// The baseline cannot say. The last check can, if nobody else has changed anything since.
	if f.isJudged && f.othersChanges == s.othersChanges {
		return reported.Own
	}
	if p.IsError() || base.isUnknown && f.findings.HasOpenWrite {
		return reported.Unsure
	}
	return reported.Old
}

// noteUnresolved is for an old problem. If it is a missing import, the uses of that were not checked.
func (s *serverAccount) noteUnresolved(f *file, d messages.Diagnostic) {
	name := s.ImportOf(d)
	if name != "" && !f.isBystander() {
		f.findings.Unresolved = union(f.findings.Unresolved, []string{name})
	}
}

func (s *serverAccount) countCycles(problems []reported.Problem) int {
	count := 0
	for _, p := range problems {
		if !p.IsHidden && s.IsCycle(p.Diagnostic) {
			count++
		}
	}
	return count
}

// traceWholeFile has this and each later edit of a changed file reach all that can see the file.
func (s *serverAccount) traceWholeFile(f *file) {
	if f.text.Latest.Exists() && f.text.Differs() {
		s.pending.AddOwn(imports.Edit{Path: f.path, Before: emptyText(), After: f.text.Latest})
		f.text.Spreads = true
	}
}

// resolveHidden takes the problems that are out of sight for gone, once the
// session has no error left that could hide them.
func (s *serverAccount) resolveHidden() {
	for _, f := range s.active {
		if f.findings.Has(reported.Problem.IsVisibleError) {
			return
		}
	}
	for _, f := range s.active {
		if f.findings.News.IsChecked && f.isIn(pending.Settled) && f.findings.Err == nil {
			f.findings.ResolveHidden()
		}
	}
}

// judgeUnchecked takes the news that a file cannot be checked. A written file says so in
// its status. One that the server skips is most often one that the project's own checker
// skips too, so it is a gap only if the change is likely to matter to it.
func (s *serverAccount) judgeUnchecked(f *file) {
	f.findings.Err = f.answer.Err
	f.findings.IsSkipped = f.answer.Skipped
	f.findings.HideAll()
	wasCheckedUntilNow := f.isJudged && f.progress.Doubt() != pending.NoDoubt
	matters := !f.answer.Skipped || f.progress.Rank() < pending.Rest || wasCheckedUntilNow
	if matters && !f.findings.HasOpenWrite {
		s.notes.AddGap(f.path, f.answer.Err.Message)
	}
}
