//go:build unix

package checker

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/verdict"
)

const (
	mavenStep     = "Apache Maven 3.9.9 (0a)\n[DEBUG] Source roots:\n[DEBUG]  ROOT/src\n"
	mavenFails    = "[ERROR] COMPILATION ERROR : \n"
	compilerFails = "[ERROR] Failed to execute goal g:maven-compiler-plugin:3:compile (c) on project p: "
	pomFails      = "[ERROR] The build could not read 1 project -> [Help 1]\n[ERROR]   The project g:p:1 (ROOT/pom.xml) has 2 errors\n"

	gradleStep  = "lspfleet\tversion\t\t9\nlspfleet\tstart\t:c\t\nlspfleet\tsource\t:c\tROOT/src/A.java\n"
	gradleFails = "\nFAILURE: Build failed\n\n* What went wrong:\nExecution failed for task ':c'.\n> Compilation failed; see\n\n* Try:\n"
)

// A log is a tool's output. want has the problems, the gaps, and the coverage of src/A.java.
type log struct {
	tool                 *tool
	status               int
	stdout, stderr, want string
}

var logs = []log{
	{maven, 0, mavenStep, "", "judged"},
	{maven, 0, "", "", "checker_failed, left out"},
	{maven, 1, mavenStep, "out of memory", "checker_failed, left out"},
	{maven, 0, mavenStep + "[DEBUG] -d ROOT/src -g\n", "", "checker_failed, judged"},
	{maven, 1, mavenStep + compilerFails + "Fatal error compiling: release 99 -> [Help 1]\n", "", "checker_failed, left out"},
	{maven, 1, mavenStep + mavenFails + "[ERROR] No compiler is provided\n" + compilerFails + "Compilation failure\n", "",
		"checker_failed, left out"},
	{maven, 1, mavenStep + "[WARNING] ROOT/src/A.java:[1,9] raw\n" + mavenFails + "[ERROR] ROOT/src/A.java: " + warningsAreErrors + "\n" +
		compilerFails + "Compilation failure\n", "", "src/A.java:1:2 error raw, hidden"},
	{maven, 1, mavenStep + "[ERROR] Failed to execute goal on project q: Could not resolve dependencies -> [Help 1]\n", "",
		"checker_missing, judged"},
	{maven, 1, pomFails + "[ERROR]     'version' is missing. @ line 3, column 4\n", "", "pom.xml:3:4 error 'version' is missing., hidden"},
	{maven, 1, pomFails + "[ERROR]     Non-resolvable import POM: x -> [Help 2]\n[ERROR]     'version' is missing.\n", "",
		"checker_missing, left out"},
	{gradle, 0, gradleStep + "lspfleet\tdone\t:c\t\n", "ROOT/src/A.java:1: error: unmappable\n", "src/A.java:1:0 warning unmappable, judged"},
	{gradle, 1, gradleStep, "error: invalid flag\n" + gradleFails, "checker_failed, left out"},
	{gradle, 1, gradleStep, "ROOT/src/A.java:1: warning: raw\n\tx\n\t^\n  why\nerror: " + warningsAreErrors + "\n" + gradleFails,
		"src/A.java:1:2 error raw; why, hidden"},
	{gradle, 1, "", "FAILURE: Build failed\n\n* Where:\nBuild file 'ROOT/build.gradle' line: 2\n\n* What went wrong:\n" +
		"Could not compile build file\n\n* Try:\n", "build.gradle:2:0 error Could not compile build file, hidden"},
}

func buildOf(t testing.TB, of *tool) *build {
	return &build{state: stateOf(t, "-- src/A.java --\n\tclass A {}\n"), tool: of, file: pomName, outputs: []string{"target"}}
}

func TestLogs(t *testing.T) {
	for _, c := range logs {
		b := buildOf(t, c.tool)
		fill := strings.NewReplacer("ROOT", b.state.Workspace.Root).Replace
		answer := c.tool.read(b, verdict.Output{Stdout: fill(c.stdout), Stderr: fill(c.stderr), ExitCode: c.status}).answer()
		var got []string
		for _, d := range answer.Problems {
			got = append(got, fmt.Sprintf("%s:%d:%d %s %s", d.Path, d.Line, d.Column, d.Severity, d.Message))
		}
		for _, gap := range answer.Gaps {
			got = append(got, string(gap.Code))
		}
		got = append(got, []string{"left out", "hidden", "judged"}[answer.Covers("src/A.java")])
		if strings.Join(got, ", ") != c.want {
			t.Errorf("got %q, want %q for\n%s%s", got, c.want, c.stdout, c.stderr)
		}
	}
}

func FuzzOutput(f *testing.F) {
	builds := []*build{buildOf(f, maven), buildOf(f, gradle)}
	direct := compilation{build: buildOf(f, nil), layout: layout{groups: [][]string{{"src/A.java"}}}}
	for _, c := range logs {
		f.Add(c.stdout, c.stderr, c.status)
	}
	f.Add("group\x1eproblem\x1fERROR\x1fc\x1fsrc/A.java\x1f1\x1f9\x1fno\x1eresult\x1ffailed\x1eend", "", 0)
	f.Fuzz(func(t *testing.T, stdout, stderr string, status int) {
		output := verdict.Output{Stdout: stdout, Stderr: stderr, ExitCode: status}
		for _, b := range builds {
			answer := b.tool.read(b, output).answer()
			if status != 0 && answer.Gaps == nil && !slices.ContainsFunc(answer.Problems, isError) {
				t.Errorf("a failure of %s passes for clean: %+v", b.tool.title, answer)
			}
		}
		if _, err := direct.read(output); status != 0 && err == nil {
			t.Error("a failure of javac passes for an answer")
		}
	})
}
