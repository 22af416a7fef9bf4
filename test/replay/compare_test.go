package main

import (
	"fmt"
	"testing"

	"github.com/lspfleet/lspfleet/test/kit"
)

func at(path string, line int, message string) problem { return problem{place{path, line}, message} }

func TestNewProblems(t *testing.T) {
	type list = []problem
	move := []edit{{path: "b", movedFrom: "a"}}
	for name, c := range map[string]struct {
		before, after list
		edits         []edit
		want          string
	}{
		"pushed down":        {list{at("a", 2, "x")}, list{at("a", 3, "x")}, nil, "[]"},
		"names a moved line": {list{at("a", 2, "first on line 1")}, list{at("a", 3, "first on line 2")}, nil, "[]"},
		"one more the same":  {list{at("a", 2, "x")}, list{at("a", 2, "x"), at("a", 5, "x")}, nil, "[a:5]"},
		"in other words":     {list{at("a", 2, "x")}, list{at("a", 2, "y")}, nil, "[a:2]"},
		"in another file":    {list{at("a", 2, "x")}, list{at("b", 2, "x")}, nil, "[b:2]"},
		"in a renamed file":  {list{at("a", 2, "x")}, list{at("b", 2, "x")}, move, "[]"},
		"with no file":       {list{at("a", 2, "x")}, list{unreadable}, nil, "[(no file)]"},
	} {
		kit.Equal(t, name, fmt.Sprint(newProblems(c.before, c.after, c.edits)), c.want)
	}
}

func TestJudge(t *testing.T) {
	type list = []problem
	back := func(text string) answer { return answer{sentBack: true, text: text} }
	two := list{at("a.go", 1, "x"), at("b.go", 2, "x"), at("b.go", 3, "x")}
	for name, c := range map[string]struct {
		got             answer
		fresh, lastSent list
		want            string
	}{
		"nothing on either side":   {answer{}, nil, nil, "sound []"},
		"sent back for nothing":    {back("a.go:1:1: error: x"), nil, nil, "FALSE []"},
		"silent":                   {answer{}, two, nil, "MISSED []"},
		"only the user is told":    {answer{text: "a.go:1:1: error: x\nb.go:2:1: error: x"}, two, nil, "MISSED []"},
		"each file is named":       {back("a.go:1:1: error: y\n  also at b.go:9:1"), two, nil, "caught []"},
		"one is not":               {back("a.go:1:1: error: x"), two, nil, "MISSED [b.go]"},
		"a longer path is":         {back("a.go:1:1: error: x\nlib/b.go:2:1: error: x"), two, nil, "MISSED [b.go]"},
		"a remark is not an error": {back("a.go:1:1: error: x\nb.go: pending"), two, nil, "MISSED [b.go]"},
		"the list is cut":          {back("a.go:1:1: error: x\n(showing 1 of 3; more later)"), two, nil, "caught []"},
		"the truth names no file":  {back("go.mod:1:1: error: x"), list{unreadable}, nil, "caught []"},
		"the last turn's errors":   {answer{}, two, two, "repeated []"},
		"those and one more":       {answer{}, two, two[:2], "MISSED []"},
	} {
		got, unnamed := judge(c.got, c.fresh, c.lastSent)
		kit.Equal(t, name, fmt.Sprintf("%s %v", got, unnamed), c.want)
	}
}

func TestUnshared(t *testing.T) {
	const report = `lspfleet: 6 new problems:
a.go:1:5: error: x
    	see b.go:7:1
  also at a.go:2:5, b.go:3:5
c.go:4:1: warning: y
  also at c.go:5:1
c.go:6:1: error: z`
	truth := []problem{at("a.go", 1, "x"), at("b.go", 3, "x")}
	kit.Equal(t, "places", fmt.Sprint(unshared(report, truth)), "[a.go:2 c.go:6]")
	kit.Equal(t, "the message of a second place", unshared(report, truth)[0].message, "x")
}

func TestWriteCounts(t *testing.T) {
	broken := []problem{at("a.go", 1, "x")}
	var counts writeCounts
	add := func(isWarm bool, fresh []problem, reports ...string) {
		o := outcome{answer: answer{reports: reports}, fresh: fresh}
		o.unshared = unshared(o.answer.lastReport(), fresh)
		counts.add(o, isWarm)
	}
	add(false, broken, "lspfleet: pending: a later report has the answer of gopls")
	add(true, broken, "", "lspfleet: 2 new problems:\na.go:1:1: error: x\nb.go:1:1: error: y")
	add(true, broken, "lspfleet: 1 new problem:\na.go:1:1: error: x", "lspfleet: fix 1 error from an earlier write")
	add(true, broken, "lspfleet: 1 new problem:\na.go:1:1: warning: x")
	add(true, broken, "lspfleet: 1 new problem:\na.go:2:1: warning: x")
	const left = "lspfleet: not fully checked: more may be affected\nnote: 70 more files are left to the project's checker"
	add(true, nil, left, "lspfleet: pending: a later report has the answer of gopls")
	kit.Equal(t, "counts", counts, writeCounts{errors: 2, unshared: 1, breaking: 5, warned: 3, warm: 8, incomplete: 2, pending: 1, left: 1})
}

func TestReadProblems(t *testing.T) {
	c := &checkout{root: kit.Workspace(t, "-- src/a --\n-- src/(b)/c d --\n")}
	for line, want := range map[string]string{
		"./src/a:3:9: undefined: x":                              "[src/a:3]",
		"vet: src/a:3:9: undefined: x\r\n":                       "[src/a:3]",
		"src/a(3,9): error TS2304: Cannot find name 'x'.":        "[src/a:3]",
		"src/(b)/c d(3,9): error TS2304: Cannot find name 'x'.":  "[src/(b)/c d:3]",
		"\x1b[96msrc/a\x1b[0m:3:9 - error TS2304: No 'x'.":       "[src/a:3]",
		"src/a:3: error: Name \"x\" is not defined":              "[src/a:3]",
		"  " + c.root + "/src/a:3:9 - error: \"x\" is undefined": "[src/a:3]",
		"src/a:3:9: error[E0425]: cannot find value `x`":         "[src/a:3]",
		"src/a:3:9: error: no match for f(1,2): int":             "[src/a:3]",
		"/usr/include/stdio.h:3:9: error: conflicting types":     "[(no file)]",
		"src/a:3:9: warning: unused variable":                    "[]",
		"src/a:3: note: see the manual":                          "[]",
		"src/a:3:9:   required from here":                        "[]",
		"\tsrc/a:3:6: other declaration of x":                    "[]",
		"In file included from src/a:3:":                         "[]",
		"make[2]: *** [src/a:3: all] Error 1":                    "[]",
	} {
		kit.Equal(t, line, fmt.Sprint(c.readProblems(line)), want)
	}
}
