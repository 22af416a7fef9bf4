package checker

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func stateOf(t testing.TB, archive string) *verdict.State {
	w, err := workspace.Open(t.TempDir(), workspace.Policy{MaxFileBytes: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	layer := map[string]*string{}
	for _, f := range txtar.Parse([]byte(archive)).Files {
		layer[f.Name] = new(string(f.Data))
	}
	return verdict.NewState(w, nil).With(layer)
}

const solution = `
-- src/Lib/Lib.csproj --
<Project><ItemGroup><InternalsVisibleTo Include="$(AssemblyName).Tests" /><Compile Include="..\..\shared\**\*.cs" /></ItemGroup></Project>
-- src/Mid/Mid.fsproj --
<Project><ItemGroup><ProjectReference Include="$(Root)src/Lib/Lib.csproj" /></ItemGroup></Project>
-- src/App/App.csproj --
` + "\ufeff<?xml version=\"1.0\" encoding=\"Windows-1252\"?>\r\n" + `<Project><ItemGroup>
<ProjectReference Include="..\mid\MID.fsproj; ../Gone/Gone.csproj" />
<!-- <ProjectReference Include="../../tool/Tool.csproj" /> -->
</ItemGroup></Project>
-- tests/Directory.Build.props --
<Project><Import Project="../build/tests.props" /></Project>
-- build/tests.props --
<Project><ItemGroup><ProjectReference Include="$(MSBuildThisFileDirectory)../src/App/App.csproj" /></ItemGroup></Project>
-- tests/Unit/Unit.csproj --
<Project />
-- tool/global.json --
-- tool/Tool.csproj --
<Project><ItemGroup><AdditionalFiles Include="rules.md" /> <broken
`

func TestProjectsThatCanSeeAChange(t *testing.T) {
	all := findProjects(stateOf(t, solution))
	for file, want := range map[string]string{
		"src/Lib/A.cs":                "Lib Mid App Unit",
		"shared/deep/A.cs":            "Lib Mid App Unit",
		"shared/notes.txt":            "",
		"src/App/A.cs":                "App Unit",
		"src/Gone/Gone.csproj":        "App Unit",
		"src/App/obj/Made.cs":         "App Unit",
		"src/App/bin/App.dll":         "",
		"src/App/README.md":           "",
		"tests/Directory.Build.props": "Unit",
		"tests/.editorconfig":         "Unit",
		"tool/rules.md":               "Tool",
		"Directory.Packages.props":    "App Lib Mid Unit Tool",
		"other/A.Tests":               "",
	} {
		var names []string
		for _, p := range all.withDependents(all.seeing([]string{file})) {
			names = append(names, strings.TrimSuffix(filepath.Base(p.file), filepath.Ext(p.file)))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", file, got, want)
		}
	}
}

func TestEachSDKHasAJobAndNoneRunsWithoutLeave(t *testing.T) {
	jobs, err := plan(t.Context(), verdict.Planning{State: stateOf(t, solution), Changed: []string{"src/Lib/A.cs", "tool/A.cs"}})
	if err != nil || len(jobs) != 2 || jobs[0].Project != "." || jobs[1].Project != "tool" {
		t.Fatalf("got %+v, %v", jobs, err)
	}
	for _, job := range jobs {
		if job.Run != nil || job.Gaps[0].Code != messages.GapWorkspaceCode || job.Sees("src/Lib/logo.png") {
			t.Errorf("got %+v", job)
		}
	}
}

func printed(fields ...string) string { return "\x1e" + strings.Join(fields, "\x1f") + "\x1f\n" }

var finished = printed("finished", "", "10.0.100", "", "", "")

func checkOf(t testing.TB, archive string) check {
	state := stateOf(t, archive)
	all := findProjects(state)
	return check{state: state, all: all, targets: all, dir: "."}
}

func TestAFailureWithNoReasonIsNoAnswer(t *testing.T) {
	c := checkOf(t, solution)
	for _, output := range []verdict.Output{{}, {Stdout: finished, ExitCode: 1}, {Stderr: "Out of memory.", ExitCode: 134}} {
		if _, err := c.read(output); err == nil {
			t.Errorf("%+v passes for an answer", output)
		}
	}
}

func TestAnotherVersionOfAPackageIsAGapUnlessTheUserHasItToo(t *testing.T) {
	for assets, want := range map[string]verdict.Coverage{"{}": verdict.Hidden, `{"logs": [{"code": "NU1603"}]}`: verdict.Judged} {
		c := checkOf(t, "-- A.csproj --\n-- obj/project.assets.json --\n"+assets)
		file := c.state.Abs("A.csproj")
		b, err := c.read(verdict.Output{Stdout: printed("warning", file, "2.0 was resolved instead", "NU1603", file, "0 0 0 0") + finished})
		if err != nil || b.answer.Covers("A.csproj") != want || (b.answer.Gaps == nil) != (want == verdict.Judged) {
			t.Errorf("with %s: got %+v, %v", assets, b, err)
		}
	}
}

func FuzzOutput(f *testing.F) {
	c := checkOf(f, solution)
	f.Add(printed("error", c.state.Abs("src/Lib/Lib.csproj"), "text", "CS0103", "A.cs", "1 2 3 4")+finished, 1)
	f.Add("Requested SDK version: 1.0.0\n", 155)
	f.Fuzz(func(t *testing.T, stdout string, status int) {
		b, err := c.read(verdict.Output{Stdout: stdout, ExitCode: status})
		if err == nil && status != 0 && len(b.answer.Problems)+len(b.answer.Gaps) == 0 {
			t.Error("a failure passes for clean")
		}
	})
}

func FuzzProjectFile(f *testing.F) {
	f.Add(`<Project><Import Project="$([A]::B('c'))/[*.props" /><Compile Include="../**" /></Project>`)
	empty := stateOf(f, "")
	f.Fuzz(func(t *testing.T, text string) {
		if !findProjects(empty.With(map[string]*string{"a/A.csproj": &text, "a/b.props": &text})).sees("a/A.cs") {
			t.Error("a project does not see its own source")
		}
	})
}
