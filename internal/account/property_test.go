package account

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// The model is four files, each with lines that the session switches on and off,
// and lines that others do. So it knows the origin with no diff and no server:
// it is the session's lines as they began, and the others' as they are.

var modelPaths = []string{"a", "b", "c", "d"}

// linesOf lists the lines that a file may have: the session's, then the others'.
func linesOf(path string) (ours, theirs []string) {
	ours = []string{"def " + path, "bad " + path, "warn " + path, "garble " + path}
	theirs = []string{"def other-" + path, "bad other-" + path}
	for _, name := range modelPaths {
		ours = append(ours, fmt.Sprint("use ", name, " in ", path), fmt.Sprint("use other-", name, " in ", path))
		theirs = append(theirs, fmt.Sprint("use ", name, " by others in ", path))
	}
	return ours, theirs
}

type model struct {
	*Account
	// on are the lines that are there, and began those of the session's that were at first.
	on, began map[string]bool
	calls     []modelCall

	// trace and check have been handed out. Their answers, once there, are on their way.
	trace  *Trace
	reach  *Reach
	check  *Check
	answer *Answer

	// These are about the problems that are there, seen or hidden, by message. may
	// has those that the origin has lacked at some time since they came, and must
	// those that a write of the session's brought, and the origin has lacked ever since.
	may, must map[string]bool
	// told has those that were told since they last came, and everTold all that were.
	told, everTold map[string]bool
	// answered has the checks whose answers nothing has outdated.
	answered map[string]bool
}

type modelCall struct {
	*Call
	paths []string
}

func (m *model) world(session map[string]bool) world {
	w := world{}
	for _, path := range modelPaths {
		ours, theirs := linesOf(path)
		for _, line := range slices.Concat(ours, []string{"-", "--", "---"}, theirs) {
			if line[0] == '-' || slices.Contains(ours, line) && session[line] || slices.Contains(theirs, line) && m.on[line] {
				w[path] += line + "\n"
			}
		}
	}
	return w
}

func (m *model) now() world { return m.world(m.on) }

// toggle switches lines, and works out what that means for each problem.
func (m *model) toggle(own bool, lines ...string) {
	before := m.now().all(true)
	for _, line := range lines {
		m.on[line] = !m.on[line]
	}
	now, origin := m.now().all(true), m.world(m.began).all(false)
	for _, set := range []map[string]bool{m.may, m.must, m.told} {
		maps.DeleteFunc(set, func(problem string, _ bool) bool { return !now[problem] })
	}
	for problem := range now {
		m.may[problem] = m.may[problem] || !origin[problem]
		m.must[problem] = !origin[problem] && (m.must[problem] || own && !before[problem])
	}
	clear(m.answered)
}

// write makes a batch of writes, and reports them.
func (m *model) write(t *rapid.T) (paths []string) {
	paths = rapid.SliceOfNDistinct(rapid.SampledFrom(modelPaths), 1, 4, rapid.ID).Draw(t, "paths")
	var lines []string
	for _, path := range paths {
		m.Expect(path, m.now().text(path))
		ours, _ := linesOf(path)
		lines = append(lines, rapid.SampledFrom(slices.Concat(ours[:4], ours)).Draw(t, "line"))
	}
	m.toggle(true, lines...)
	var writes []Write
	for _, path := range paths {
		writes = append(writes, Write{Path: path, Text: m.now().text(path)})
	}
	m.Wrote(writes)
	return paths
}

func (m *model) writeAsAnother(t *rapid.T) {
	path := rapid.SampledFrom(modelPaths).Draw(t, "path")
	_, theirs := linesOf(path)
	m.toggle(false, rapid.SampledFrom(theirs).Draw(t, "line"))
	switch rapid.SampledFrom([]string{"reported", "rescanned", "unwatched"}).Draw(t, "how") {
	case "reported":
		m.ForeignWrite(Write{Path: path, Text: m.now().text(path)})
	case "rescanned":
		m.Foreign(path)
	default:
		m.Anything()
	}
}

// stepTrace and stepCheck each take the next of three steps: hand out, work, answer.
func (m *model) stepTrace(*rapid.T) {
	switch {
	case m.trace == nil:
		if m.books[0].tracing() {
			clear(m.answered)
		}
		m.trace = m.NextTrace(0)
	case m.reach == nil:
		m.reach = new(m.now().reach(m.trace))
	default:
		m.Traced(0, *m.reach)
		m.trace, m.reach = nil, nil
		clear(m.answered)
	}
}

func (m *model) stepCheck(t *rapid.T) {
	switch {
	case m.check == nil:
		if m.check = m.NextCheck(0); m.check == nil || m.check.Rewind {
			return
		}
		for _, f := range m.check.Files {
			if m.answered[f.Path] {
				t.Fatalf("rule 6: %s is checked again, though nothing has changed", f.Path)
			}
			m.answered[f.Path] = true
		}
	case m.answer == nil:
		m.answer = new(m.now().answer(m.check))
	default:
		m.Checked(0, m.check, *m.answer)
		m.check, m.answer = nil, nil
	}
}

// discard ends the server, by a cancellation, an eviction, an overload or a crash.
func (m *model) discard(t *rapid.T) {
	if m.ForgetOrigin(); m.check != nil {
		codes := []messages.Code{messages.CodeCancelled, messages.CodeDiscarded, messages.CodeOverloaded, messages.CodeServerFailed}
		m.Failed(0, m.check, fail.New(rapid.SampledFrom(codes).Draw(t, "code"), "gone"))
		for _, f := range m.check.files {
			delete(m.answered, f.Path)
		}
		m.check, m.answer = nil, nil
	}
}

// finish does all the work that the account hands out.
func (m *model) finish(t *rapid.T) {
	for range 1000 {
		idle := m.trace == nil && m.check == nil
		m.stepTrace(t)
		if m.stepCheck(t); idle && m.trace == nil && m.check == nil {
			return
		}
	}
	t.Fatal("the work does not end")
}

func (m *model) take(t *rapid.T) modelCall {
	if len(m.calls) == 0 {
		t.Skip()
	}
	i := rapid.IntRange(0, len(m.calls)-1).Draw(t, "call")
	c := m.calls[i]
	m.calls = slices.Delete(m.calls, i, i+1)
	return c
}

// deliver ends a call, ready or not, and holds its report to the rules.
func (m *model) deliver(t *rapid.T, c modelCall, limit int) messages.Report {
	r := m.Deliver(c.Call, cutTo(limit))
	for _, d := range r.Diagnostics {
		d.ID = ""
		other := slices.ContainsFunc(m.calls, func(c modelCall) bool { return slices.Contains(c.paths, d.Path) })
		switch {
		case r.Stale:
		case !slices.Contains(m.now().problems(d.Path, false), d):
			t.Fatalf("rule 2: %v is not there", d)
		case !m.may[d.Message]:
			t.Fatalf("rules 3 and 5: %v is old, or another's", d)
		case r.Review:
		case m.told[d.Message]:
			t.Fatalf("rule 1: %v is told twice", d)
		case other && !slices.Contains(c.paths, d.Path):
			t.Fatalf("rule 5: %v belongs to the call that wrote its file", d)
		}
		if !other || slices.Contains(c.paths, d.Path) {
			m.told[d.Message], m.everTold[d.Message] = true, true
		}
	}
	if d := r.Dependents; r.Status != messages.Checked || r.Truncated || r.Stale || d != nil && (d.Remaining > 0 || d.Truncated) || len(m.calls) > 0 || m.crashed() {
		return r
	}
	standing := 0
	for problem := range m.now().all(false) {
		if m.must[problem] && !m.everTold[problem] {
			t.Fatalf("rules 1 and 4: a complete report has never told %q", problem)
		}
		listed := slices.ContainsFunc(r.Diagnostics, func(d messages.Diagnostic) bool { return d.Message == problem })
		if m.must[problem] && r.Review && !listed {
			t.Fatalf("the review lacks %q", problem)
		}
		if m.must[problem] && !listed && problem[0] != 'w' {
			standing++
		}
	}
	if r.Standing < standing {
		t.Fatalf("%d errors stand, and the report says %d", standing, r.Standing)
	}
	return r
}

// conclude cancels every call, and sees a new one through.
func (m *model) conclude(t *rapid.T, kind Kind) messages.Report {
	for len(m.calls) > 0 {
		m.Abandon(m.take(t).Call)
	}
	c := m.Open(kind, nil)
	if m.finish(t); !m.Ready(c) {
		t.Fatal("the work is done, and the call is not ready")
	}
	return m.deliver(t, modelCall{Call: c}, 1000)
}

// crashed reports whether a file has been reported as not checked, and left at that.
func (m *model) crashed() bool {
	return slices.ContainsFunc(m.books[0].sorted(), func(f *file) bool { return f.stage == failed && !f.fresh })
}

func TestSixRules(t *testing.T) {
	_, _, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "200"), flag.Set("rapid.steps", "60")
	_ = flag.Set("rapid.nofailfile", "true")
	rapid.Check(t, func(t *rapid.T) {
		m := &model{
			Account: newAccount(rapid.IntRange(1, 4).Draw(t, "batch"), 1<<20), on: map[string]bool{},
			may: map[string]bool{}, must: map[string]bool{}, told: map[string]bool{}, everTold: map[string]bool{}, answered: map[string]bool{},
		}
		for _, path := range modelPaths {
			ours, theirs := linesOf(path)
			for _, line := range slices.Concat(ours, theirs) {
				m.on[line] = line[0] != 'g' && rapid.Bool().Draw(t, line)
			}
		}
		m.began = maps.Clone(m.on)
		open := func(kind Kind, paths []string) { m.calls = append(m.calls, modelCall{m.Open(kind, paths), paths}) }

		t.Repeat(map[string]func(*rapid.T){
			"write":         func(t *rapid.T) { open(AfterWrite, m.write(t)) },
			"refused write": func(t *rapid.T) { m.write(t) },
			"notice": func(t *rapid.T) {
				path := rapid.SampledFrom(modelPaths).Draw(t, "path")
				m.Expect(path, m.now().text(path))
				m.Wrote([]Write{{Path: path, Text: m.now().text(path)}})
				clear(m.answered)
			},
			"another writes": m.writeAsAnother,
			"flush":          func(t *rapid.T) { open(rapid.SampledFrom([]Kind{Flush, Review}).Draw(t, "kind"), nil) },
			"trace":          m.stepTrace,
			"check":          m.stepCheck,
			"check twice":    func(t *rapid.T) { m.stepCheck(t); m.stepCheck(t) },
			"finish":         m.finish,
			"discard":        m.discard,
			"cancel":         func(t *rapid.T) { m.Abandon(m.take(t).Call) },
			"deliver":        func(t *rapid.T) { m.deliver(t, m.take(t), rapid.IntRange(1, 9).Draw(t, "limit")) },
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
				m.deliver(t, c, rapid.IntRange(1, 9).Draw(t, "limit"))
			},
		})

		m.conclude(t, Flush)
		if r := m.conclude(t, Review); m.books[0].used && r.Status != messages.Checked {
			t.Fatalf("rule 1: a review with no trouble is %s", r.Status)
		}
	})
}
