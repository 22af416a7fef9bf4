package account

import (
	"flag"
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lspfleet/lspfleet/internal/account/pending"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file holds the account to its six rules, under random events.

var (
	seeds     = flag.Int("seeds", 300, "how many random sessions TestSixRules plays")
	firstSeed = flag.Int("first-seed", 1, "the seed of the first of them")
	steps     = flag.Int("steps", 60, "about how many events each has")
)

func TestSixRules(t *testing.T) {
	set := func(name, value string) {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
	set("rapid.checks", "1")
	set("rapid.steps", strconv.Itoa(*steps))
	set("rapid.nofailfile", "true")
	for seed := *firstSeed; seed < *firstSeed+*seeds && !t.Failed(); seed++ {
		set("rapid.seed", strconv.Itoa(seed))
		t.Run(strconv.Itoa(seed), rapid.MakeCheck(playSession))
	}
}

func playSession(t *rapid.T) {
	m := newModel(t)
	open := func(kind Kind, paths []string) { m.calls = append(m.calls, modelCall{m.open(kind, paths), paths}) }
	limit := rapid.IntRange(1, 9)
	t.Repeat(map[string]func(*rapid.T){
		"write":          func(t *rapid.T) { open(AfterWrite, m.write(t)) },
		"refused write":  func(t *rapid.T) { m.write(t) },
		"notice":         m.writeSame,
		"another writes": m.writeAsAnother,
		"flush":          func(t *rapid.T) { open(rapid.SampledFrom([]Kind{Flush, Review}).Draw(t, "kind"), nil) },
		"trace":          m.stepTrace,
		"check":          m.stepCheck,
		"check twice": func(t *rapid.T) {
			m.stepCheck(t)
			m.stepCheck(t)
		},
		"finish":  m.finish,
		"discard": m.discard,
		"cancel":  func(t *rapid.T) { m.Abandon(m.take(t).Call) },
		"deliver": func(t *rapid.T) { m.deliver(t, m.take(t), limit.Draw(t, "limit")) },
		"interrupted write": func(t *rapid.T) {
			open(AfterWrite, m.write(t))
			for range rapid.IntRange(1, 12).Draw(t, "steps") {
				m.stepTrace(t)
				m.stepCheck(t)
			}
			m.discard(t)
			m.conclude(t, Flush)
		},
		"finish and deliver": func(t *rapid.T) {
			c := m.take(t)
			m.finish(t)
			m.deliver(t, c, limit.Draw(t, "limit"))
		},
	})

	m.conclude(t, Flush)
	r := m.conclude(t, Review)
	if m.servers[0].isUsed && !isComplete(r) {
		t.Fatalf("rule 1: a review with no trouble is %s:\n%s", r.Status, r)
	}
}

// stepTrace and stepCheck each take the next of three steps: hand out, work, answer.
func (m *model) stepTrace(t *rapid.T) {
	switch {
	case m.trace == nil:
		if m.servers[0].pending.IsTracing() {
			clear(m.answered)
		}
		m.trace = m.NextTrace(0)
	case m.reach == nil:
		m.reach = new(m.disk.reach(m.trace))
	default:
		t.Logf("traced: %v", m.reach)
		m.Traced(0, *m.reach)
		m.trace, m.reach = nil, nil
		clear(m.answered)
	}
}

func (m *model) stepCheck(t *rapid.T) {
	switch {
	case m.check == nil:
		m.check = m.NextCheck(0)
		if m.check == nil || m.check.InBaseline {
			return
		}
		for _, f := range m.check.Files {
			if m.answered[f.Path] {
				t.Fatalf("rule 6: %s is checked again, though nothing has changed", f.Path)
			}
			m.answered[f.Path] = true
		}
	case m.answer == nil:
		m.answer = new(m.disk.answer(m.check))
	default:
		t.Logf("checked: %v, in the baseline: %v", m.check.Files, m.check.InBaseline)
		m.Checked(0, m.check, *m.answer)
		m.check, m.answer = nil, nil
	}
}

// discard ends the server, by a cancellation, an eviction, an overload or a crash.
func (m *model) discard(t *rapid.T) {
	m.ForgetBaseline()
	if m.check == nil {
		return
	}
	codes := []messages.Code{messages.CodeCancelled, messages.CodeDiscarded, messages.CodeOverloaded, messages.CodeServerFailed}
	m.Failed(0, m.check, fail.New(rapid.SampledFrom(codes).Draw(t, "code"), "gone"))
	for _, f := range m.check.files {
		delete(m.answered, f.path)
	}
	m.check, m.answer = nil, nil
}

// finish does all the work that the account hands out.
func (m *model) finish(t *rapid.T) {
	for range 1000 {
		wasIdle := m.trace == nil && m.check == nil
		m.stepTrace(t)
		m.stepCheck(t)
		if wasIdle && m.trace == nil && m.check == nil {
			return
		}
	}
	t.Fatal("the work does not end")
}

// take removes one of the open calls.
func (m *model) take(t *rapid.T) modelCall {
	if len(m.calls) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(m.calls)-1).Draw(t, "call")
	c := m.calls[i]
	m.calls = slices.Delete(m.calls, i, i+1)
	return c
}

// conclude cancels every call, and sees a new one through.
func (m *model) conclude(t *rapid.T, kind Kind) messages.Report {
	for len(m.calls) > 0 {
		m.Abandon(m.take(t).Call)
	}
	c := m.open(kind, nil)
	m.finish(t)
	if !m.Ready(c) {
		t.Fatal("the work is done, and the call is not ready")
	}
	return m.deliver(t, modelCall{Call: c}, 1000)
}

// deliver ends a call, ready or not, and holds its report to the rules.
func (m *model) deliver(t *rapid.T, c modelCall, limit int) messages.Report {
	r := m.Deliver(c.Call, cutTo(limit))
	t.Logf("report: %s", r)
	for _, d := range r.Diagnostics {
		m.verifyListed(t, c, r, d)
	}
	if isComplete(r) && len(m.calls) == 0 && !m.hasReportedGap(r) {
		m.verifyComplete(t, r)
	}
	return r
}

func (m *model) verifyListed(t *rapid.T, c modelCall, r messages.Report, d messages.Diagnostic) {
	d.ID = ""
	wroteIt := func(c modelCall) bool { return slices.Contains(c.paths, d.Path) }
	isForAnother := !wroteIt(c) && slices.ContainsFunc(m.calls, wroteIt)
	switch {
	case r.Stale:
	case !slices.Contains(m.disk.problems(d.Path, false), d):
		t.Fatalf("rule 2: %v is not there", d)
	case !m.may[d.Message]:
		t.Fatalf("rules 3 and 5: %v is old, or another's", d)
	case r.Review:
	case m.listed[d.Message]:
		t.Fatalf("rule 1: %v is reported twice", d)
	case isForAnother:
		t.Fatalf("rule 5: %v belongs to the call that wrote its file", d)
	}
	if !isForAnother {
		m.listed[d.Message] = true
		m.everListed[d.Message] = true
	}
}

func isComplete(r messages.Report) bool {
	lacksDependents := r.Dependents != nil && (r.Dependents.Remaining > 0 || r.Dependents.Truncated)
	return r.Status == messages.Checked && !r.Truncated && !r.Stale && !lacksDependents
}

// hasReportedGap reports whether an earlier report has said that a file is not checked, and left it at that.
func (m *model) hasReportedGap(r messages.Report) bool {
	s := m.servers[0]
	return len(s.pending.In(pending.Failed)) > 0 || !r.Review && len(s.pending.Deferred()) > 0
}

func (m *model) verifyComplete(t *rapid.T, r messages.Report) {
	standing := 0
	for problem := range m.disk.all(false) {
		if !m.must[problem] {
			continue
		}
		if !m.everListed[problem] {
			t.Fatalf("rules 1 and 4: a complete report has never listed %q", problem)
		}
		isListed := slices.ContainsFunc(r.Diagnostics, func(d messages.Diagnostic) bool { return d.Message == problem })
		if r.Review && !isListed {
			t.Fatalf("the review lacks %q", problem)
		}
		if !isListed && !strings.HasPrefix(problem, "warn") {
			standing++
		}
	}
	if r.Standing < standing {
		t.Fatalf("%d errors stand, and the report says %d", standing, r.Standing)
	}
}
