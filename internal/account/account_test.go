package account

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// A script drives an account over a world, one whole call at a time.
type script struct {
	*Account
	t *testing.T
	world
	// asked lists the checks, each as its files, after "was" for the baseline.
	asked []string
}

func newScript(t *testing.T, w world) *script {
	return &script{Account: newAccount(16, 1<<20), t: t, world: w}
}

// write changes files, given as a path and a text in turn, and opens their call.
func (s *script) write(pairs ...string) *Call {
	var writes []Write
	var paths []string
	for i := 0; i < len(pairs); i += 2 {
		s.Expect(pairs[i], s.text(pairs[i]))
		s.world[pairs[i]] = pairs[i+1]
		writes, paths = append(writes, Write{Path: pairs[i], Text: s.text(pairs[i])}), append(paths, pairs[i])
	}
	s.Wrote(writes)
	return s.open(AfterWrite, paths)
}

// step does one piece of work, and reports whether there was any.
func (s *script) step() bool {
	if t := s.NextTrace(0); t != nil {
		reach := s.reach(t)
		if t.Edits[0].Path == "project" {
			reach.Rest = slices.DeleteFunc(s.paths(), func(path string) bool { return path == "project" || slices.Contains(reach.Likely, path) })
			reach.IsWholeProject = true
		}
		s.Traced(0, reach)
		return true
	}
	c := s.NextCheck(0)
	if c == nil {
		return false
	}
	var names []string
	if c.InBaseline {
		names = []string{"was"}
	}
	for _, f := range c.Files {
		names = append(names, f.Path)
	}
	s.asked = append(s.asked, strings.Join(names, " "))
	s.Checked(0, c, s.answer(c))
	return true
}

func (s *script) report(c *Call) messages.Report {
	for !s.Ready(c) && s.step() {
	}
	return s.Deliver(c, cutTo(20))
}

func (s *script) want(r messages.Report, text string) {
	s.t.Helper()
	if r.String() != text {
		s.t.Fatalf("the report is\n%s\nwant\n%s", r, text)
	}
}

func (s *script) wantAsked(want string) {
	s.t.Helper()
	if got := strings.Join(s.asked, ", "); got != want {
		s.t.Fatalf("the checks were %q, want %q", got, want)
	}
	s.asked = nil
}

func TestLikelyFilesComeFirstAndOnlyProblemsAreRewound(t *testing.T) {
	s := newScript(t, world{"lib": "def f\ndef g\n", "u0": "use f here\n", "u1": "use f there\n", "u2": "def f2\nuse g x\n"})
	first := s.report(s.write("lib", "def g\n"))
	s.want(first, "fix 1 new problem:\nu0:1:1: error: use f here")
	if first.Dependents.Remaining != 1 {
		t.Errorf("%d files remain", first.Dependents.Remaining)
	}
	s.wantAsked("was lib, lib, u0, was u0")
	s.want(s.report(s.open(Flush, nil)), "fix 1 new problem and 1 error from an earlier write:\nu1:1:1: error: use f there\nnote: still broken: u0:1")
	s.wantAsked("u1, was u1")

	// The baseline is known by now, and the session's own writes do not outdate it.
	third := s.report(s.write("lib", "def f\n"))
	s.want(third, "fix 1 new problem:\nu2:2:1: error: use g x")
	if third.Resolved != 2 || third.Dependents.Checked != 3 {
		t.Errorf("%d are resolved, and %d other files checked", third.Resolved, third.Dependents.Checked)
	}
	s.wantAsked("lib, u0 u2 u1, was u2")
	s.report(s.write("lib", "def g\n"))
	s.wantAsked("lib, u0 u2")
}

func TestTheFirstErrorIsJudgedBeforeTheOtherLikelyFiles(t *testing.T) {
	s := newScript(t, world{"lib": "def f\n", "u0": "use f a\n", "u2": "use f b\n", "u4": "use f c\n"})
	s.servers[0].Batch = 1
	s.report(s.write("lib", "def g\n"))
	s.wantAsked("was lib, lib, u0, was u0, u2, u4, was u2, was u4")
}

func TestWriteWithErrorsIsReadyBeforeItIsDone(t *testing.T) {
	s := newScript(t, world{"lib": "def f\ndef g\n", "u0": "use f here\n", "u1": "use f there\n"})
	c := s.write("lib", "def g\n")
	for !s.Ready(c) && s.step() {
	}
	if s.IsDone(c) {
		t.Fatal("it is done, with a file still to check")
	}
	for !s.IsDone(c) && s.step() {
	}
	r := s.Deliver(c, cutTo(20))
	if len(r.Diagnostics) != 2 || r.Dependents.Remaining != 0 {
		t.Errorf("the report of a call that is done is\n%s", r)
	}
}

func TestAFileThatIsTriedAgainIsNoBystander(t *testing.T) {
	s := newScript(t, world{"lib": "def f\n", "other": "", "u0": "bad import\nuse g here\n"})
	s.servers[0].ImportOf = func(d messages.Diagnostic) string { return strings.TrimPrefix(d.Message, "bad ") }
	c := s.write("lib", "def f\ndef g\n")
	for !slices.Contains(s.asked, "lib") && s.step() {
	}
	s.Failed(0, s.NextCheck(0), fail.New(messages.CodeServerFailed, "it has crashed"))
	s.report(c)
	if r := s.report(s.write("other", "text\n")); !slices.Equal(r.Unresolved, []string{"import"}) {
		t.Errorf("after the checks %q, the report has %q unresolved", s.asked, r.Unresolved)
	}
}

func TestALinterThatMayBeBrokenLeavesAGap(t *testing.T) {
	for skipsWhenBroken, want := range map[bool]messages.CheckStatus{false: messages.Checked, true: messages.Unavailable} {
		s := newScript(t, world{"a": ""})
		server := s.servers[0].Server
		linter := server
		linter.Name, linter.IsLinter, linter.SkipsWhenBroken = "linter", true, skipsWhenBroken
		s.Account = New([]Server{server, linter}, 1<<20)
		c := s.write("a", "text\n")
		s.Involve(c, 1)
		if s.NextTrace(1) != nil {
			s.Traced(1, Reach{})
		}
		for check := s.NextCheck(1); check != nil; check = s.NextCheck(1) {
			s.Checked(1, check, Answer{Files: []Finding{{Err: fail.New(messages.CodeUnavailable, "silent"), Skipped: true}}})
		}
		if r := s.report(c); r.Status != want {
			t.Errorf("the status is %s, want %s", r.Status, want)
		}
	}
}

func TestBurstOfWritesSharesOnePass(t *testing.T) {
	s := newScript(t, world{"a": "def f\n", "b": "def g\n", "u0": "use f x\nuse g y\n"})
	first, second := s.write("a", "bad a\n"), s.write("b", "bad b\n")
	s.want(s.report(second), "fix 3 new problems:\nb:1:1: error: bad b\nu0:1:1: error: use f x\nu0:2:1: error: use g y")
	s.want(s.report(first), "fix 1 new problem and 3 errors from earlier writes:\na:1:1: error: bad a\nnote: still broken: b:1, u0:1, u0:2")
	s.wantAsked("was a b, a b, u0, was u0")
}

func TestWriteOnItsWayKeepsItsProblems(t *testing.T) {
	s := newScript(t, world{"lib": "def f\n", "u0": "use f x\n"})
	s.Expect("u0", s.text("u0"))
	s.world["u0"] += "bad mine\n"
	s.want(s.report(s.write("lib", "")), "checked: no new problems")
	s.Wrote([]Write{{Path: "u0", Text: s.text("u0")}})
	s.want(s.report(s.open(AfterWrite, []string{"u0"})), "fix 2 new problems:\nu0:1:1: error: use f x\nu0:2:1: error: bad mine")
}

func TestChangeThatCannotBeUndone(t *testing.T) {
	s := newScript(t, world{"a": "use f a\n", "b": "use f b\nbad old\n", "project": "def f\n"})
	s.report(s.write("a", "use f a\n\n"))
	s.write("project", "")
	r := s.report(s.open(Review, nil))
	s.want(r, "fix 3 problems from this session's changes:\na:1:1: error: use f a\nb:1:1: error: use f b\nb:2:1: error: bad old\n"+
		"b: no earlier state is known, so its problems may be old")
	if r = s.report(s.open(Flush, nil)); r.Standing != 1 {
		t.Fatalf("%d errors stand, want only the one that is surely new", r.Standing)
	}
}

// largeProject has deleted a name that u0 and u1 use, in a way that reaches every file. Only u0 is likely.
func largeProject(t *testing.T) *script {
	s := newScript(t, world{"lib": "def f\n", "u0": "use f here\n", "u1": "use f there\n", "x": "", "y": "bad old\n"})
	s.servers[0].MaxWholeProject = 3
	s.Expect("lib", s.text("lib"))
	delete(s.world, "lib")
	s.Wrote([]Write{{Path: "lib", Text: imports.Absent()}})
	return s
}

func TestLargeProjectIsLeftToTheChecker(t *testing.T) {
	s := largeProject(t)
	r := s.report(s.open(AfterWrite, []string{"lib"}))
	s.want(r, "fix 1 new problem:\nu0:1:1: error: use f here\nnote: 3 more files are left to the project's checker")
	s.wantAsked("was lib, lib, u0, was u0")
	if !r.Dependents.Truncated {
		t.Error("the report passes for complete")
	}

	// The checker's word is enough.
	review := s.Open(Review, nil)
	review.Rule(Ruling{IsFinalFor: func(string) bool { return true }})
	s.Involve(review, 0)
	s.want(s.report(review), "fix 1 problem from this session's changes:\nu0:1:1: error: use f here")
	s.wantAsked("")
}

func TestServerChecksWhatTheCheckerDoesNot(t *testing.T) {
	s := largeProject(t)
	s.report(s.open(AfterWrite, []string{"lib"}))
	s.asked = nil
	review := s.Open(Review, nil)
	review.Rule(Ruling{IsFinalFor: func(path string) bool { return path == "x" }})
	s.Involve(review, 0)
	s.want(s.report(review), "fix 2 problems from this session's changes:\n"+
		"u0:1:1: error: use f here\nu1:1:1: error: use f there")
	s.wantAsked("u1 y, was u1 y")
}

func TestAQueryDoesNotMakeADeferredFilesErrorOld(t *testing.T) {
	s := newScript(t, world{"project": "def f\n", "u": "use f there\n", "x": "", "y": ""})
	s.servers[0].MaxWholeProject = 1
	s.Expect("project", s.text("project"))
	s.world["project"] = ""
	s.Wrote([]Write{{Path: "project", Text: s.text("project")}})
	call := s.open(AfterWrite, []string{"project"})
	s.NextTrace(0)
	s.Traced(0, Reach{Spreads: true, Reach: imports.Reach{Rest: []string{"u", "x", "y"}, IsWholeProject: true}})
	s.report(call)

	s.Observe(0, s.answer(&Check{Files: []Wanted{{Path: "u"}}}).Files[0])
	if r := s.report(s.open(Review, nil)); !strings.Contains(r.String(), "u:1:1: error: use f there") {
		t.Errorf("the error is lost:\n%s", r)
	}
}

func TestReviewWithNobodysWordHasAGap(t *testing.T) {
	s := largeProject(t)
	s.report(s.open(AfterWrite, []string{"lib"}))
	r := s.Deliver(s.Open(Review, nil), cutTo(20))
	if !r.Dependents.Truncated || !strings.Contains(r.Note, "3 more files are left") {
		t.Errorf("the review is\n%s", r)
	}
}

func TestSmallOrUnjudgedProjectIsCheckedByTheServer(t *testing.T) {
	for name, change := range map[string]func(*Server){
		"small":      func(s *Server) { s.MaxWholeProject = 4 },
		"no checker": func(s *Server) { s.HasChecker = func(string) bool { return false } },
	} {
		s := largeProject(t)
		change(&s.servers[0].Server)
		r := s.report(s.open(Flush, nil))
		if r.Total != 2 || *r.Dependents != (messages.Dependents{Checked: 4}) {
			t.Errorf("%s: the report is\n%s", name, r)
		}
	}
}

// change makes writes with a notice. A file with an empty text is deleted.
func (s *script) change(texts map[string]string) *Call {
	paths := slices.Sorted(maps.Keys(texts))
	var writes []Write
	for _, path := range paths {
		s.Expect(path, s.text(path))
		s.world[path] = texts[path]
		if texts[path] == "" {
			delete(s.world, path)
		}
		writes = append(writes, Write{Path: path, Text: s.text(path)})
	}
	s.Wrote(writes)
	return s.open(AfterWrite, paths)
}

func TestRenameInTwoStepsKeepsOldProblemsOld(t *testing.T) {
	const text = "bad old\none\ntwo\n"
	s := newScript(t, world{"a": text})
	s.report(s.change(map[string]string{"a": ""}))
	s.want(s.report(s.change(map[string]string{"b": text + "bad new\n"})), "fix 1 new problem:\nb:4:1: error: bad new")
	r := s.report(s.change(map[string]string{"b": "", "a": text + "bad new\n"}))
	if r.Total != 0 || r.Standing != 1 {
		t.Errorf("after the way back, the report is\n%s", r)
	}
}

func TestFileThatComesBackToItsPathHasItsBaseline(t *testing.T) {
	s := newScript(t, world{"a": "bad old\none\ntwo\n"})
	s.report(s.change(map[string]string{"a": "", "b": "bad old\none\ntwo\n"}))
	s.report(s.change(map[string]string{"b": ""}))
	r := s.report(s.change(map[string]string{"a": "bad old\nall\nelse\nis\nnew\n"}))
	if r.Total != 0 || r.Unchanged != 1 {
		t.Errorf("the report is\n%s", r)
	}
}

func TestWriteDuringACheckOfTheBaselineIsNoPartOfIt(t *testing.T) {
	s := newScript(t, world{"lib": "def f\n", "u0": "use f x\n"})
	s.Abandon(s.change(map[string]string{"lib": "def f\none\ntwo\nthree\n", "u0": "use f x\nmore\n"}))
	check := s.NextCheck(0)
	c := s.change(map[string]string{"lib": "one\ntwo\nthree\n"})
	s.Checked(0, check, s.answer(check))
	s.want(s.report(c), "fix 1 new problem:\nu0:1:1: error: use f x")
}

func TestProgressOutlivesInterruptions(t *testing.T) {
	s := newScript(t, world{})
	var pairs []string
	for i := range 1000 {
		s.world[fmt.Sprint(i)] = fmt.Sprint("bad old", i, "\n")
		pairs = append(pairs, fmt.Sprint(i), fmt.Sprint("edited\nbad old", i, "\n", strings.Repeat("bad new\n", i/999)))
	}
	s.Abandon(s.write(pairs...))
	for s.isBusy() {
		c := s.open(Flush, nil)
		if s.step(); s.servers[0].pending.Trace() == nil {
			if check := s.NextCheck(0); check != nil {
				s.Failed(0, check, fail.New(messages.CodeDiscarded, "evicted"))
			}
		}
		s.Abandon(c)
	}
	last := s.report(s.open(Flush, nil))
	s.want(last, "fix 1 new problem:\n999:3:1: error: bad new")
	if last.Unchanged != 1000 {
		t.Errorf("%d older problems are counted", last.Unchanged)
	}
	if batches := 1000/16 + 1; len(s.asked) != 2*batches {
		t.Fatalf("%d checks were answered, want %d: each batch now and in the baseline", len(s.asked), 2*batches)
	}
}

func TestTextsAreBounded(t *testing.T) {
	s := newScript(t, world{})
	s.Account = newAccount(16, 20_000)
	for i := range 100 {
		s.world[fmt.Sprint(i)] = ""
		s.report(s.write(fmt.Sprint(i), strings.Repeat("filler\n", 200)))
		s.Expect(fmt.Sprint("never written ", i), imports.Known(strings.Repeat("x", 1000)))
	}
	bytes, records, changed := s.texts.Bytes(), s.texts.Len(), len(s.Changes())
	files, active := len(s.servers[0].files), len(s.servers[0].active)
	if bytes > 20_000 || records > 20 || files > 20 || changed > 20 || active > 0 {
		t.Fatalf("%d bytes in %d records and %d files, of which %d are changed and %d active", bytes, records, files, changed, active)
	}
}

func TestMergeLosesNothing(t *testing.T) {
	at := func(column int, source, message string) messages.Diagnostic {
		return messages.Diagnostic{Path: "a", Range: messages.Range{Line: 1, Column: column}, Severity: messages.SeverityError, Source: source, Message: message}
	}
	got := fmt.Sprint(Merge([]messages.Diagnostic{at(1, "x", "one"), at(2, "x", "two"), at(2, "x", "three")}, []messages.Diagnostic{at(1, "y", "uno")}))
	if want := "[a:1:1: error: one\n    uno [x, y] a:1:2: error: three [x] a:1:2: error: two [x]]"; got != want {
		t.Fatalf("got %q, want %q", got, want)
	}
}
