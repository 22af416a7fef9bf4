package checker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

const notebook = `{"cells": [
 {"cell_type": "markdown", "source": ["title"]},
 {"cell_type": "code", "source": [
  "a = 1\n",
  "b: int = ''"
 ]}
]}`

func notebookCells(string) []cell { return readCells(notebook) }

// readers give the problems in each checker's output.
var readers = map[string]func(verdict.Output) ([]messages.Diagnostic, error){
	"mypy": func(o verdict.Output) ([]messages.Diagnostic, error) {
		report, err := readMypy(o)
		return report.problems, err
	},
	"pyright": func(o verdict.Output) ([]messages.Diagnostic, error) {
		answer, err := readPyright(o, false, notebookCells)
		return answer.Problems, err
	},
	"ty": func(o verdict.Output) ([]messages.Diagnostic, error) {
		problems, _, err := readTy(o, false, notebookCells)
		return problems, err
	},
	"pyrefly": func(o verdict.Output) ([]messages.Diagnostic, error) { return readPyrefly(o, notebookCells) },
}

const unreadable = "unreadable"

var outputs = []struct {
	checker, stdout string
	status          int
	want            string
}{
	{"mypy", "Success: no issues found in 1 source file\n", 0, ""},
	{"mypy", "a b.py:4:24:4:26: error: Bad  [assignment]\na.py:5:1: note: x: error: y\n" +
		"Found 1 error in 1 file (checked 2 source files)\n", 1,
		"a b.py:4:24 error assignment Bad"},
	{"mypy", "types.py: error: Shadows\nFound 1 error in 1 file (errors prevented further checking)\n", 2, "types.py:1:1 error  Shadows"},
	{"mypy", "a.py:1: error: Bad\na.py:2: error: INTERNAL ERROR\n", 2, unreadable},
	{"mypy", "Found 1 error in 1 file (checked 1 source file)\n", 1, unreadable},
	{"mypy", "Success: no issues found in 1 source file\n", 2, unreadable},
	{"ty", "All checks passed!\n", 0, ""},
	{"ty", "a.py:4:20: error[bad] A: error[x] B\na.py:5:1: info[revealed-type] int\nFound 2 diagnostics\n", 1,
		"a.py:4:20 error bad A: error[x] B"},
	{"ty", "n.ipynb:cell 2:2:10: error[bad] Bad\nFound 1 diagnostic\n", 1, "n.ipynb:5:1 error bad Bad"},
	{"ty", "a.py:1:1: warning[odd] Odd\nFound 1 diagnostic\n", 0, "a.py:1:1 warning odd Odd"},
	{"ty", "a.py:1:1: warning[odd] Odd\nFound 1 diagnostic\n", 1, "a.py:1:1 error odd Odd"},
	{"ty", "a.py:1:1: error[bad] Bad\nFound 1 diagnostic\n", 101, unreadable},
	{"pyright", "notice\n" + `{"generalDiagnostics": [], "summary": {}}`, 0, ""},
	{"pyright", `{"generalDiagnostics": [], "summary": {}}`, 3, unreadable},
	{"pyright", `{"summary": {}, "generalDiagnostics": [
		{"file": "/n.ipynb", "cell": 0, "severity": "error", "message": "Bad", "rule": "r", "range": {"start": {"line": 1}}}]}`, 1,
		"/n.ipynb:5:1 error r Bad"},
	{"pyrefly", `{"errors": []}`, 0, ""},
	{"pyrefly", `{"errors": []}`, 1, unreadable},
	{"pyrefly", `{"errors": [{"line": 2, "column": 3, "path": "a.py", "name": "bad",
		"concise_description": "Bad", "severity": "error"}]}`, 1,
		"a.py:2:3 error bad Bad"},
}

func TestOutputIsRead(t *testing.T) {
	for _, c := range outputs {
		problems, err := readers[c.checker](verdict.Output{Stdout: c.stdout, ExitCode: c.status})
		var lines []string
		for _, d := range problems {
			lines = append(lines, fmt.Sprintf("%s:%d:%d %s %s %s", d.Path, d.Line, d.Column, d.Severity, d.Code, d.Message))
		}
		got := strings.Join(lines, "\n")
		if err != nil {
			got = unreadable
		}
		if got != c.want {
			t.Errorf("%s, with status %d:\n%s\ngot %q, want %q", c.checker, c.status, c.stdout, got, c.want)
		}
	}
}

func FuzzNoFailureIsClean(f *testing.F) {
	for _, c := range outputs {
		f.Add(c.stdout, "", c.status)
	}
	f.Add("", "", 0)
	f.Add(notebook, "LOG:  Parsing a.py (a)\nDEBUG Checking file 'a.py'\n", 1)
	f.Fuzz(func(t *testing.T, stdout, stderr string, status int) {
		placeInCell(readCells(stdout), 0, status)
		for name, read := range readers {
			problems, err := read(verdict.Output{Stdout: stdout, Stderr: stderr, ExitCode: status})
			if err == nil && problems == nil && (status != 0 || stdout == "") {
				t.Errorf("%s is taken for clean", name)
			}
		}
	})
}

func TestOnlyRunTimeFailuresAreTrusted(t *testing.T) {
	for text, want := range map[string]bool{
		`: "(" was not closed`:                                                    true,
		"unresolved-attribute: Module `b` has no member `zz`":                     true,
		"unknown-argument: Argument `y` does not match any known parameter":       true,
		`reportAttributeAccessIssue: "zz" is not a known attribute of module "b"`: true,
		`reportCallIssue: Argument missing for parameter "x"`:                     true,
		`reportCallIssue: No overloads for "f" match the provided arguments`:      false,
		"unresolved-attribute: Object of type `A` has no attribute `zz`":          false,
		"invalid-argument-type: Argument to function `f` is incorrect":            false,
	} {
		code, message, _ := strings.Cut(text, ": ")
		if failsAtRunTime(messages.Diagnostic{Code: code, Message: message}) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

func TestOnlyDependenciesCountInAManifest(t *testing.T) {
	const manifest = "[project]\nversion = '1'\ndependencies = ['a']\n[dependency-groups]\ndev = ['b', {include-group = 'c'}]\n"
	for change, counts := range map[[2]string]bool{{"'1'", "'2'"}: false, {"'a'", "'a>2'"}: true, {"'b'", "'d'"}: true} {
		changed := strings.Replace(manifest, change[0], change[1], 1)
		if (declaredPackages(changed) != declaredPackages(manifest)) != counts {
			t.Errorf("%v: want it to count: %v", change, counts)
		}
	}
}

func TestAMissingModuleMustBeOneThatChanged(t *testing.T) {
	changed := []string{"src/shop/app.py", "tests/test_new.py"}
	for _, c := range []struct {
		file, message string
		want          bool
	}{
		{"tests/test_old.py", `Import "shop.app" could not be resolved`, true},
		{"tests/test_old.py", "Cannot resolve imported module `.app`", true},
		{"tests/test_old.py", `Import "sample.app" could not be resolved`, false},
		{"tests/test_old.py", "Cannot resolve imported module `sample`", false},
		{"tests/test_new.py", "Cannot resolve imported module `sample`", true},
		{"tests/test_old.py", "Module `shop` has no member `run`", true},
	} {
		if mayFollowFrom(changed, messages.Diagnostic{Path: c.file, Message: c.message}) != c.want {
			t.Errorf("%+v", c)
		}
	}
}
