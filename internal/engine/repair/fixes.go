package repair

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/aymanbagabas/go-udiff"

	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file gets a server's quick fixes, and words them for a model to apply. They are the only part
// of a repair that a caller must wait for, so a session has an allowance of time for them.

// A Server is one that runs.
type Server interface {
	// AskFixes returns nil if it cannot be asked.
	AskFixes(errors []check.Fixable, until time.Time) <-chan [][]lsp.Fix
}

const (
	// maxAsked bounds the errors of a report whose fixes are asked for.
	maxAsked = 3
	// maxFixLines bounds the lines in which a fix is spelled out.
	maxFixLines = 10

	// fullAllowance is what a session starts with, and the most that it can save up.
	fullAllowance = 500 * time.Millisecond
	// Each report with errors adds this part of the time that it took.
	allowanceDivisor = 10
	// leastWait is the shortest that is worth a question. usualWait is the longest for a report that took no time.
	usualWait = 100 * time.Millisecond
	leastWait = 20 * time.Millisecond
	// maxKinds bounds the kinds of error that an allowance remembers.
	maxKinds = 256
)

// An Allowance is the time that a session may still wait for quick fixes. The zero value is full, and
// is safe for concurrent use.
type Allowance struct {
	mu    sync.Mutex
	spent time.Duration
	// barren are the kinds of error for which the last question brought no fix.
	barren map[kind]bool
}

type kind struct{ source, code string }

// grant adds a report's share, and says how long that may wait for the fixes of some errors. If none is of a
// promising kind, the allowance must be full. So questions in vain cost no more than the shares.
func (a *Allowance) grant(waited time.Duration, sites []*site) time.Duration {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent = max(0, a.spent-waited/allowanceDivisor)
	left := fullAllowance - a.spent
	isPromising := func(s *site) bool { return !a.barren[kind{s.Source, s.Code}] }
	if left < leastWait || a.spent > 0 && !slices.ContainsFunc(sites, isPromising) {
		return 0
	}
	return min(left, usualWait+waited/5)
}

// spend follows a wait for the fixes of some errors.
func (a *Allowance) spend(wait time.Duration, sites []*site) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.spent += wait
	if a.barren == nil || len(a.barren) > maxKinds {
		a.barren = map[kind]bool{}
	}
	for _, s := range sites {
		a.barren[kind{s.Source, s.Code}] = s.Fix == ""
	}
}

// addFixes asks about the errors in code that the session wrote. Where it has changed a declaration on
// purpose, a server would only offer to take that back.
func (m *Material) addFixes(ctx context.Context, sites []*site, waited time.Duration) {
	var asked []*site
	var questions []check.Fixable
	for _, s := range sites {
		isFixable := s.sent != nil && m.Servers[s.evidence.Server] != nil && !s.isExplained && m.hasChanged(s.Path)
		if isFixable && len(asked) < maxAsked && (asked == nil || asked[0].evidence.Server == s.evidence.Server) {
			asked = append(asked, s)
			questions = append(questions, check.Fixable{File: s.evidence.File, Error: *s.sent})
		}
	}
	wait := m.Allowance.grant(waited, asked)
	if !m.Until.IsZero() {
		wait = min(wait, time.Until(m.Until))
	}
	if asked == nil || wait <= 0 || ctx.Err() != nil {
		return
	}

	began := time.Now()
	answer := m.Servers[asked[0].evidence.Server].AskFixes(questions, began.Add(wait))
	if answer == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	select {
	case all := <-answer:
		for i, fixes := range all {
			asked[i].Fix = describe(preferred(fixes), questions[i].File)
		}
	case <-ctx.Done():
	}
	m.Allowance.spend(time.Since(began), asked)
}

// silences matches the title of a fix that hides an error, and leaves its cause.
var silences = lazy.Regexp(`(?i)\b(?:ignore|disable|suppress|noqa|nolint)`)

// preferred returns the one fix that the server prefers, or the only one of a server that never says. Of
// several, as when a name could come from several modules, the first would be a guess.
func preferred(fixes []lsp.Fix) *lsp.Fix {
	var chosen, unranked []*lsp.Fix
	for i, fix := range fixes {
		switch {
		case silences.MatchString(fix.Title):
		case fix.IsPreferred == nil:
			unranked = append(unranked, &fixes[i])
		case *fix.IsPreferred:
			chosen = append(chosen, &fixes[i])
		}
	}
	if chosen == nil {
		chosen = unranked
	}
	if len(chosen) != 1 {
		return nil
	}
	return chosen[0]
}

// describe words a fix: its title, and what it does to the lines of a file. It is empty for one that
// touches any other file, which may not be readable, and whose text the server may not have as it is.
func describe(fix *lsp.Fix, f *workspace.File) string {
	if fix == nil {
		return ""
	}
	var edits []lsp.TextEdit
	for uri, list := range fix.Edits {
		abs, isFile := lsp.Path(uri)
		if !isFile || filepath.Clean(abs) != f.Abs {
			return ""
		}
		edits = append(edits, list...)
	}
	fixed, isValid := apply(f.Text, edits)
	steps := stepsBetween(unixLines.Replace(f.Text), unixLines.Replace(fixed))
	if !isValid || steps == nil {
		return ""
	}
	title := plain.Line(fix.Title, lineChars)
	isLong := func(step string) bool { return len(step) > 2*lineChars }
	if len(steps) > maxFixLines || slices.ContainsFunc(steps, isLong) {
		return title // half of an edit would mislead
	}
	return title + "\n" + plain.Text(strings.Join(steps, "\n"))
}

var unixLines = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// apply reports false for edits that overlap.
func apply(text string, edits []lsp.TextEdit) (string, bool) {
	lines := position.NewMapper(text)
	slices.SortStableFunc(edits, func(a, b lsp.TextEdit) int {
		return cmp.Compare(lines.Offset(a.Range.Start), lines.Offset(b.Range.Start))
	})
	var out strings.Builder
	done := 0
	for _, edit := range edits {
		start, end := lines.Offset(edit.Range.Start), lines.Offset(edit.Range.End)
		if start < done || end < start {
			return "", false
		}
		out.WriteString(text[done:start])
		out.WriteString(edit.NewText)
		done = end
	}
	return out.String() + text[done:], true
}

// stepsBetween says how to get from one text to another. Its numbers are those of the first.
func stepsBetween(before, after string) []string {
	var edits []udiff.Edit
	for _, edit := range udiff.Lines(before, after) {
		last := len(edits) - 1
		if last >= 0 && edits[last].End == edit.Start {
			edits[last].End = edit.End
			edits[last].New += edit.New
		} else {
			edits = append(edits, edit)
		}
	}
	var steps []string
	for _, edit := range edits {
		first := strings.Count(before[:edit.Start], "\n") + 1
		last := first + strings.Count(strings.TrimSuffix(before[edit.Start:edit.End], "\n"), "\n")
		span := fmt.Sprint("line ", first)
		if last > first {
			span = fmt.Sprintf("lines %d-%d", first, last)
		}
		switch {
		case edit.Start == edit.End:
			steps = append(steps, "insert before "+span+":")
		case edit.New == "":
			steps = append(steps, "delete "+span)
		default:
			steps = append(steps, "replace "+span+" with:")
		}
		for line := range strings.Lines(edit.New) {
			steps = append(steps, strings.TrimRight("| "+line, " \n"))
		}
	}
	return steps
}
