package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file hands out the questions for a server, and takes their answers.

// A Check asks a server for the problems of a few files. It is small, so that new
// writes and queries get their turn, and a failure loses little.
type Check struct {
	Files []Wanted
	// AtOnce bounds those that the server is asked about together.
	AtOnce int
	// InBaseline asks for their problems in the baseline.
	InBaseline bool
	// Changes are what the session has done to the server's files.
	Changes []Change

	files []*file
	epoch int
	// isSpoilt is set if its answer may not be about the baseline after all.
	isSpoilt bool
}

// Wanted is one file of a [Check].
type Wanted struct {
	Path string
	// Whole asks for all of its problems, and for proof that the server checks it
	// at all. Of other files, the errors will do.
	Whole bool
	// IsChanged says that the session has written it.
	IsChanged bool
	// IsBystander says that the file is unchanged, and mentions nothing that has changed.
	IsBystander bool
}

// An Answer is the outcome of a [Check].
type Answer struct {
	// Files has an entry for each wanted file, in order. It is nil if the server
	// cannot be shown the baseline.
	Files []Finding
	// Caveats hold for a whole language or project. Partial says that one of them
	// is about errors which the server never finds.
	Caveats []string
	Partial bool
	// Drifted are the open files that had changed with no write reported.
	Drifted []string
}

// A Finding is a server's word on one file.
type Finding struct {
	// File is nil if it does not exist, or with Err.
	File        *workspace.File
	Diagnostics []messages.Diagnostic
	// Sent has them as the server sent them.
	Sent []lsp.Diagnostic
	// Agreements has those that the project's checker is not expected to share.
	Agreements map[messages.Diagnostic]reported.Agreement
	// ErrorsOnly says that lesser problems were not looked for.
	ErrorsOnly bool
	Freshness  messages.Freshness
	Unresolved []string
	// Unproven says that the server missed a fault that was planted in it.
	Unproven bool
	// Dialect says what the file is, if the server cannot read it. That is neither a problem nor a gap.
	Dialect string
	// Err says why it was not checked. Skipped is set if that is the server's choice.
	Err     *messages.Error
	Skipped bool
}

func (f *Finding) text() imports.Text {
	if f.File == nil {
		return imports.Absent()
	}
	return imports.Known(f.File.Text)
}

// content is "" for a file that does not exist.
func (f *Finding) content() string {
	content, _ := f.text().Content()
	return content
}

// noteWrite is for the notice or the report of a write. Unless the check that is
// under way was made to expect it, the server may take it for part of the baseline.
func (s *serverAccount) noteWrite(path string) {
	s.undisturbed = 0
	c := s.check
	if c == nil || !c.InBaseline {
		return
	}
	isExpected := slices.ContainsFunc(c.Changes, func(change Change) bool { return change.Path == path && change.Expected })
	if !isExpected {
		c.isSpoilt = true
	}
}

// NextCheck hands out the next check for a server, or nil.
func (a *Account) NextCheck(server int) *Check {
	s := a.servers[server]
	if !s.pending.IsAwake() || s.check != nil {
		return nil
	}
	s.check = s.nextCheck()
	if s.check == nil && !s.pending.IsWorking() && !s.isAwaited() {
		s.pending.Sleep()
	}
	return s.check
}

func (s *serverAccount) nextCheck() *Check {
	isWanted := s.wanted()
	// Seeing a written file's baseline first spares the server a way back from it,
	// and lets the report count what the write has resolved.
	isFirstWrite := func(path string) bool { return s.lacksBaseline(path) && isWanted(path) }
	paths := s.pending.Next(pending.Written, s.batch(pending.Written), isFirstWrite)
	if paths != nil {
		return s.askBaseline(paths)
	}
	for rank := pending.Written; rank <= pending.Rest; rank++ {
		paths = s.pending.Next(rank, s.batch(rank), isWanted)
		if paths != nil && !s.mayHaveFirstError(rank, isWanted) {
			return s.askPresent(paths)
		}
		// Only the written files are sure to be worth a check before the trace has answered.
		if s.pending.IsTracing() {
			return nil
		}
		paths = s.needingBaseline(rank, isWanted)
		if len(paths) > 0 {
			return s.askBaseline(paths)
		}
	}
	return nil
}

// mayHaveFirstError reports whether a likely file's error needs only its baseline to be the first to report.
// That comes before the other likely files, for which a slow server may need more than the write's wait.
func (s *serverAccount) mayHaveFirstError(rank pending.Rank, isWanted func(path string) bool) bool {
	if rank != pending.Likely || s.pending.IsTracing() {
		return false
	}
	isError := func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }
	hasError := func(path string) bool { return slices.ContainsFunc(s.files[path].answer.Diagnostics, isError) }
	return slices.ContainsFunc(s.needingBaseline(rank, isWanted), hasError) && !s.account.hasErrorsToReport()
}

// lacksBaseline reports whether a file is changed for the first time, and can be shown as it was.
func (s *serverAccount) lacksBaseline(path string) bool {
	f := s.files[path]
	isNew := f.baseline == nil && !f.isJudged
	hasEarlierText := f.progress.Doubt() != pending.DoubtText && f.text.From.Start.Exists()
	return isNew && hasEarlierText && f.text.From.Differs()
}

// needingBaseline lists a batch of the files of a rank whose answers wait for their baseline.
func (s *serverAccount) needingBaseline(rank pending.Rank, isWanted func(path string) bool) []string {
	paths := slices.DeleteFunc(s.pending.In(pending.NeedsBaseline), func(path string) bool {
		return s.files[path].progress.Rank() != rank || !isWanted(path)
	})
	return paths[:min(len(paths), s.batch(rank))]
}

func (s *serverAccount) newCheck(paths []string) *Check {
	c := &Check{Changes: s.changes(), files: s.filesAt(paths), epoch: s.epoch}
	c.AtOnce = s.usualBatch(c.files[0].progress.Rank())
	for _, f := range c.files {
		if f.role == Project {
			c.Changes = append(c.Changes, f.text.Change)
		}
	}
	return c
}

func (s *serverAccount) askPresent(paths []string) *Check {
	c := s.newCheck(paths)
	for _, f := range c.files {
		c.Files = append(c.Files, Wanted{Path: f.path, Whole: s.needsWholeCheck(f), IsChanged: f.isChanged(), IsBystander: f.isBystander()})
		f.progress.Ask()
	}
	return c
}

func (s *serverAccount) askBaseline(paths []string) *Check {
	c := s.newCheck(paths)
	c.InBaseline = true
	for _, f := range c.files {
		// Ahead of the file's own check its errors will do, which spares a run of the
		// analyzers. The rest is asked for if that check finds anything.
		isWhole := f.answer != nil && (s.needsWholeCheck(f) || !f.answer.ErrorsOnly)
		c.Files = append(c.Files, Wanted{Path: f.text.From.Path, Whole: isWhole, IsChanged: f.isChanged(), IsBystander: f.isBystander()})
	}
	return c
}

// needsWholeCheck reports whether more than the file's errors matter.
func (s *serverAccount) needsWholeCheck(f *file) bool {
	isOwnWarning := func(p reported.Problem) bool { return p.Counts() && !p.IsError() }
	errorsWillDo := s.LeavesAnalysis && s.HasChecker(f.path)
	return f.isChanged() && !errorsWillDo || f.findings.Has(isOwnWarning)
}

func (f *file) isChanged() bool { return f.findings.HasOpenWrite || f.text.Differs() }

// isBystander reports whether a file is checked only in case a change reaches it in some indirect way.
// A change of the project's settings or packages has no bystanders.
func (f *file) isBystander() bool {
	// A file whose check has failed is tried last, however much it is concerned.
	isUnlikely := f.progress.Rank() == pending.Rest && !f.progress.HasFailed()
	return isUnlikely && f.progress.Doubt() < pending.DoubtInput && !f.isChanged()
}

// Checked takes the answer to a check.
func (a *Account) Checked(server int, c *Check, answer Answer) {
	s := a.servers[server]
	if s.check != c {
		return
	}
	s.check = nil
	s.undisturbed += len(c.files)
	s.notes.Drifted = union(s.notes.Drifted, answer.Drifted)
	if !c.InBaseline {
		s.takePresent(c, answer)
	} else if !c.isSpoilt {
		s.takeBaseline(c, answer)
	}
	s.judgeAnswers()
}

func (s *serverAccount) takePresent(c *Check, answer Answer) {
	s.notes.AddCaveats(answer.Caveats, answer.Partial)
	for i, f := range c.files {
		if f.isIn(pending.Asked) { // else a change has overtaken it
			f.answer = &answer.Files[i]
			f.progress.Answer()
		}
	}
}

func (s *serverAccount) takeBaseline(c *Check, answer Answer) {
	for i, f := range c.files {
		if answer.Files == nil {
			f.baseline = &baseline{isUnknown: true, epoch: c.epoch}
		} else {
			f.baseline = newBaseline(&answer.Files[i], c.epoch)
		}
		if f.isIn(pending.NeedsBaseline) {
			f.baseline.fetchedFor = f.answer
			f.progress.Answer()
		}
		s.account.texts.Update(f.text)
	}
}

// Failed takes the failure of a check. No more work is handed out until the next
// call, and all that was pending stays so.
func (a *Account) Failed(server int, c *Check, err *messages.Error) {
	s := a.servers[server]
	if s.check != c {
		return
	}
	s.check = nil
	s.undisturbed = 0
	s.pending.Stop(err)
	s.notes.IsFailureReported = false
	for _, f := range c.files {
		wasAsked := f.isIn(pending.Asked)
		if pending.IsInterruption(err) {
			if wasAsked {
				s.schedule(f, f.progress.Rank(), pending.NoDoubt)
			}
		} else if wasAsked || c.InBaseline {
			f.progress.Fail()
			f.answer = nil
			f.findings.Err = err
			f.findings.News.IsChecked = true
		}
	}
}
