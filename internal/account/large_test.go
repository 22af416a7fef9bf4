package account

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the changes that are large, or that reach far.

// codemod is a script with some files, all of which have just been edited.
func codemod(t *testing.T, files int, others world) *script {
	s := newScript(t, others)
	var writes []Write
	for i := range files {
		path := fmt.Sprintf("m%04d", i)
		s.world[path] = "new\n"
		writes = append(writes, Write{Path: path, Before: imports.Known("old\n"), Text: s.text(path)})
	}
	s.Wrote(writes)
	return s
}

func answerSound(s *script, c *Check) {
	var answer Answer
	for _, f := range c.Files {
		text := s.world[f.Path]
		if c.InBaseline {
			text = "old\n"
		}
		answer.Files = append(answer.Files, Finding{File: &workspace.File{Path: f.Path, Text: text}})
	}
	s.Checked(0, c, answer)
}

func TestACodemodTakesAFixedNumberOfChecks(t *testing.T) {
	for _, files := range []int{300, 3000} {
		s := codemod(t, files, world{})
		call := s.open(Flush, nil)
		s.NextTrace(0)
		s.Traced(0, Reach{})
		checks := 0
		for c := s.NextCheck(0); c != nil; c = s.NextCheck(0) {
			if c.AtOnce != 16 {
				t.Fatalf("the server is asked about %d files at once", c.AtOnce)
			}
			answerSound(s, c)
			checks++
		}
		if r := s.Deliver(call, cutTo(20)); checks > 40 || len(r.Files) != files || !isComplete(r) {
			t.Errorf("%d files took %d checks, and the report is\n%s", files, checks, r)
		}
	}
}

func TestAWriteMakesTheChecksSmallAgain(t *testing.T) {
	s := codemod(t, 1600, world{})
	s.open(Flush, nil)
	var sizes []int
	for i := range 7 {
		if i == 6 {
			s.Expect("other", imports.Absent())
		}
		c := s.NextCheck(0)
		sizes = append(sizes, len(c.Files))
		answerSound(s, c)
	}
	if got := fmt.Sprint(sizes); got != "[16 16 32 64 100 100 16]" {
		t.Errorf("the checks had %s files", got)
	}
}

// judgedButTests is the ruling of a checker that leaves out the files whose names start with "test".
func judgedButTests() Ruling {
	isJudged := func(path string) bool { return !strings.HasPrefix(path, "test") }
	return Ruling{IsFinalFor: isJudged, Spares: isJudged}
}

func TestAReviewWaitsOnlyForWhatTheVerdictLeaves(t *testing.T) {
	s := codemod(t, 40, world{"lib": "def f\n", "test1": "use f there\n"})
	s.servers[0].MaxWholeProject = 20
	s.Abandon(s.write("lib", ""))

	review := s.Open(Review, nil)
	for s.step() {
	}
	s.wantAsked("")

	review.Rule(judgedButTests())
	s.Involve(review, 0)
	r := s.report(review)
	s.wantAsked("test1, was test1")
	if r.Total != 1 || !isComplete(r) {
		t.Errorf("the review is\n%s", r)
	}

	// The next write has no backlog to wait for.
	s.report(s.write("m0001", "newer\n"))
	s.wantAsked("was m0001, m0001")
}

func TestAFewSparedFilesAreCheckedAfterTheReview(t *testing.T) {
	s := newScript(t, world{"a": ""})
	s.Abandon(s.write("a", "warn a\n"))
	review := s.Open(Review, nil)
	review.Rule(judgedButTests())
	s.Involve(review, 0)
	s.report(review)
	s.wantAsked("")
	if r := s.report(s.open(Flush, nil)); r.Total != 1 {
		t.Errorf("the warning is lost:\n%s", r)
	}
}

func TestAnOldErrorThatMovedOutOfASparedFileIsOld(t *testing.T) {
	s := newScript(t, world{"a": "def f\nbad old\n", "test": "", "u0": "use f x\n"})
	s.Abandon(s.write("a", "", "test", "def g\nbad old\n"))
	review := s.Open(Review, nil)
	review.Rule(judgedButTests())
	s.Involve(review, 0)
	if r := s.report(review); r.Total != 0 || !isComplete(r) {
		t.Errorf("the review is\n%s", r)
	}
}

func TestAReviewLeavesWhatTheSessionsOwnErrorsHide(t *testing.T) {
	s := largeProject(t)
	s.report(s.open(AfterWrite, []string{"lib"}))
	if s.LeavesUnchecked(0, Ruling{Spares: func(string) bool { return true }}) {
		t.Error("the server is to check what the checker will come to")
	}
}

func TestAnEditInABodyReachesFewFiles(t *testing.T) {
	all := map[string]bool{"u": true, "v": true, "x": true, "y": true}
	for name, c := range map[string]struct {
		likely, rest []string
		unnoticed    map[string]bool
		asked        string
		isComplete   bool
	}{
		"a few":                 {[]string{"u"}, []string{"x"}, nil, "u, x", true},
		"many, of which likely": {[]string{"u"}, []string{"v", "x", "y"}, nil, "u", false},
		"many likely":           {[]string{"u", "v", "x"}, []string{"y"}, nil, "", false},
		"no checker infers":     {[]string{"u"}, []string{"v", "x", "y"}, all, "", true},
		"but an error stands":   {[]string{"u"}, []string{"broken"}, map[string]bool{"u": true, "broken": true}, "broken", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScript(t, world{"lib": "", "broken": "", "u": "", "v": "", "x": "", "y": ""})
			s.servers[0].MaxWholeProject, s.servers[0].Batch = 3, 2
			s.report(s.write("broken", "bad mine\n"))
			call := s.write("lib", "body\n")
			s.NextTrace(0)
			s.Traced(0, Reach{Spreads: true, IsInBodies: true, Unnoticed: c.unnoticed, Reach: imports.Reach{Likely: c.likely, Rest: c.rest}})
			s.asked = nil
			r := s.report(call)
			s.wantAsked(strings.TrimSuffix("was lib, lib, "+c.asked, ", "))
			if isComplete(r) != c.isComplete {
				t.Errorf("the report is\n%s", r)
			}
		})
	}
}
