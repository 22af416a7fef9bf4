// Package repair adds to a report what a model needs for its next edit: the lines of the first errors,
// the declarations behind them (causes.go), related places, and quick fixes (fixes.go).
//
// It works on a report that is delivered already, on the caller's goroutine. So it can neither lose a
// problem nor hold up a session, and a report with no error never comes here. Each text that it shows
// was read through the session's workspace, which refuses secrets, protected files and all that lies outside.
package repair

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

const (
	// maxLines bounds the broken lines that get a repair, and maxErrors the errors on them.
	maxLines  = 5
	maxErrors = 10
	// maxRelated bounds the related places of one error.
	maxRelated = 2
	// lineChars bounds a line of source, and a message about it.
	lineChars = 160
)

// IsOff gives a benchmark its baseline. Nothing else sets it.
var IsOff atomic.Bool

// Material is what a session knew when it made a report.
type Material struct {
	Workspace *workspace.Workspace
	// Evidence has the servers' answers, by path.
	Evidence map[string][]account.Evidence
	// Changes are all of the session's, and Written the files that the report is about, if it is a write's.
	Changes []account.Change
	Written []string
	// Case is what the checkers have judged, or nil.
	Case *verdict.Case
	// Servers has those that run, by their index. Allowance is the session's time for their quick fixes,
	// and Until is when the caller stops waiting, if it does.
	Servers   map[int]Server
	Allowance *Allowance
	Until     time.Time
	// MaxJSONBytes and MaxTextBytes bound the report. The second may be 0.
	MaxJSONBytes, MaxTextBytes int
}

// First lists the indexes of the errors that get a repair: those on the first few broken lines.
func First(list []messages.Diagnostic) []int {
	type line struct {
		path   string
		number int
	}
	var indexes []int
	var lines []line
	for i, d := range list {
		if d.Severity != messages.SeverityError || len(indexes) == maxErrors || IsOff.Load() {
			break
		}
		at := line{d.Path, d.Line}
		if !slices.Contains(lines, at) {
			lines = append(lines, at)
		}
		if len(lines) > maxLines {
			break
		}
		indexes = append(indexes, i)
	}
	return indexes
}

// A site is an error that gets a repair.
type site struct {
	*messages.Diagnostic
	lines *position.Mapper
	// sent is the error as a server has it, and evidence is that server's. sent is nil if none has.
	sent     *lsp.Diagnostic
	evidence account.Evidence
	// isExplained says that its message names a declaration that the session has changed or removed.
	isExplained bool
}

// Add adds the repairs to a report, for which its caller has waited so long.
func (m *Material) Add(ctx context.Context, r *messages.Report, waited time.Duration) {
	r.Diagnostics = slices.Clone(r.Diagnostics)
	files := reader{m, map[string]*position.Mapper{}}
	var sites []*site
	for _, i := range First(r.Diagnostics) {
		s := &site{Diagnostic: &r.Diagnostics[i], lines: files.lines(r.Diagnostics[i].Path)}
		if s.lines == nil {
			continue
		}
		s.SourceLine = excerpt(s.lines, s.Range)
		s.findSent(m.Evidence[s.Path])
		s.Related = files.related(s)
		sites = append(sites, s)
	}
	r.Changed = m.causes(sites)
	m.addFixes(ctx, sites, waited)
	m.fit(r, sites)
}

// findSent finds a server's error at the same place. A checker may put it elsewhere in the line.
func (s *site) findSent(all []account.Evidence) {
	best := 0
	for _, evidence := range all {
		for i, d := range evidence.Sent {
			at := position.Range(d.Range)
			isHere := at.Line == s.Line && (at.Column == s.Column || s.Confirmed)
			if !isHere || d.Severity > lsp.SeverityError {
				continue
			}
			score := 1
			if at.Column == s.Column {
				score++
			}
			if strings.HasPrefix(s.Message, strings.TrimSpace(string(d.Message))) {
				score += 2
			}
			if score > best {
				best = score
				s.sent = &evidence.Sent[i]
				s.evidence = evidence
			}
		}
	}
}

// A reader reads each file once.
type reader struct {
	*Material
	known map[string]*position.Mapper
}

// lines is nil for a file that may not be read. It prefers the text that a server has checked.
func (r reader) lines(path string) *position.Mapper {
	lines, isKnown := r.known[path]
	if isKnown {
		return lines
	}
	if evidence := r.Evidence[path]; len(evidence) > 0 {
		lines = position.NewMapper(evidence[0].File.Text)
	} else if f, err := r.Workspace.Load(path); err == nil {
		lines = position.NewMapper(f.Text)
	}
	r.known[path] = lines
	return lines
}

// related leaves out a place that may not be read altogether, since its message may quote it.
func (r reader) related(s *site) messages.Places {
	if s.sent == nil {
		return messages.Places{}
	}
	var places []messages.Place
	all := s.sent.RelatedPlaces()
	for _, related := range all[:min(len(all), 4*maxRelated)] {
		abs, isFile := lsp.Path(related.Location.URI)
		path, err := r.Workspace.Resolve(abs)
		if !isFile || err != nil || len(places) == maxRelated {
			continue
		}
		at := position.Range(related.Location.Range)
		isOwnLine := path == s.Path && at.Line == s.Line
		mayHaveMoved := path != s.Path && !s.evidence.IsNew
		if isOwnLine || mayHaveMoved || r.lines(path) == nil {
			continue
		}
		lines := r.lines(path)
		message := plain.Line(related.Message, lineChars)
		places = append(places, messages.Place{Path: path, Range: lines.Clamp(at), Message: message, SourceLine: excerpt(lines, at)})
	}
	return messages.PlacesOf(places...)
}

// excerpt is the line on which a range starts. A long one is cut around that place.
func excerpt(lines *position.Mapper, at messages.Range) string {
	line := lines.Line(at.Line - 1)
	if len(line) > lineChars && utf8.RuneCountInString(line) > lineChars {
		number := uint32(at.Line - 1)
		offset := lines.Offset(lsp.Position{Line: number, Character: uint32(max(at.Column-1, 0))}) - lines.Offset(lsp.Position{Line: number})
		start := offset
		for range lineChars / 3 {
			_, size := utf8.DecodeLastRuneInString(line[:start])
			start -= size
		}
		if strings.TrimSpace(line[:start]) == "" {
			line = line[start:]
		} else {
			line = "…" + line[start:]
		}
	}
	// The copy keeps a report from holding the whole file in memory.
	return strings.Clone(plain.Line(line, lineChars))
}

// fit takes repairs out again, the least useful first, until the report is within its limits.
func (m *Material) fit(r *messages.Report, sites []*site) {
	for _, drop := range []func(*site){
		func(s *site) { s.Related = messages.Places{} },
		func(s *site) { s.Fix = "" },
		func(*site) { r.Changed = nil },
		func(s *site) { s.SourceLine = "" },
	} {
		if render.ReportFits(*r, m.MaxJSONBytes, m.MaxTextBytes) {
			return
		}
		for _, s := range sites {
			drop(s)
		}
	}
}
