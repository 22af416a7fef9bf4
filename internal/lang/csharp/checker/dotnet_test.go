//go:build linux

package checker_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A story has a session in which the real SDK is the only judge. Each build takes seconds, so a story tells much at once.
type story struct {
	*testing.T
	root, packages string
	session        *lspfleet.Session
}

// packages is a user's folder of restored packages. Its one package defines a symbol.
const packages = `
-- flag/1.0.0/flag.nuspec --
<package><metadata><id>Flag</id><version>1.0.0</version><authors>a</authors><description>a</description></metadata></package>
-- flag/1.0.0/.nupkg.metadata --
{"version": 2, "contentHash": "AA=="}
-- flag/1.0.0/flag.1.0.0.nupkg.sha512 --
AA==
-- flag/1.0.0/flag.1.0.0.nupkg --
-- flag/1.0.0/build/Flag.targets --
<Project><PropertyGroup><DefineConstants>$(DefineConstants);FLAG</DefineConstants></PropertyGroup></Project>
-- flag.sdk/1.0.0/flag.sdk.nuspec --
<package><metadata><id>Flag.Sdk</id><version>1.0.0</version><authors>a</authors><description>a</description></metadata></package>
-- flag.sdk/1.0.0/.nupkg.metadata --
{"version": 2, "contentHash": "AA=="}
-- flag.sdk/1.0.0/Sdk/Sdk.props --
<Project />
-- flag.sdk/1.0.0/Sdk/Sdk.targets --
<Project />
`

func newStory(t *testing.T, backend, archive string) *story {
	checker := lspfleet.CheckerConfig{Preset: "dotnet", Command: kit.Program(t, "dotnet"), RunWorkspaceCode: true}
	t.Parallel()
	checker.Env = map[string]string{"NUGET_PACKAGES": kit.Workspace(t, packages), "LANG": "de_DE.UTF-8"}
	checker.Args = []string{"-p:EnableNETAnalyzers=false"} // they are slow to load
	config := lspfleet.Config{
		Checkers: []lspfleet.CheckerConfig{checker},
		Limits:   lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240},
		Fleet:    lspfleet.FleetConfig{ScratchDir: t.TempDir()},
		Sandbox:  lspfleet.SandboxConfig{Backend: backend},
	}
	if backend == "unconfined" {
		config.Sandbox.AcceptGaps = []sandbox.Gap{sandbox.GapWorkspaceCode}
	}
	root := kit.Workspace(t, archive+"-- .gitignore --\nobj\nbin\n")
	return &story{t, root, checker.Env["NUGET_PACKAGES"], kit.Session(t, kit.Engine(t, config), root)}
}

// write returns the review after a [story.save].
func (s *story) write(pairs ...string) messages.Report {
	s.Helper()
	s.save(pairs...)
	report, err := s.session.Review(s.Context())
	kit.Check(s, err)
	return report
}

// save takes names and texts in turn. It returns the write's own report, which spares the run that a
// review repeats when something is missing.
func (s *story) save(pairs ...string) messages.Report {
	s.Helper()
	var files []string
	for i := 0; i < len(pairs); i += 2 {
		files = append(files, pairs[i])
		kit.Check(s, s.session.BeforeWrite(s.Context(), pairs[i]))
		kit.Write(s, s.root, pairs[i], pairs[i+1])
	}
	report, err := s.session.AfterWrite(s.Context(), files...)
	kit.Check(s, err)
	return report
}

// want checks the problems, each as "path:line:column code", and then the codes of the gaps.
func (s *story) want(report messages.Report, want ...string) {
	s.Helper()
	var got []string
	for _, d := range report.Diagnostics {
		got = append(got, fmt.Sprintf("%s:%d:%d %s", d.Path, d.Line, d.Column, d.Code))
	}
	for _, gap := range report.Gaps {
		got = append(got, string(gap.Code))
	}
	if strings.Join(got, ", ") != strings.Join(want, ", ") {
		s.Fatalf("got %q, want %q in\n%s\n%+v", got, want, report, report.Gaps)
	}
}

func projectFile(properties, items string) string {
	return `<Project Sdk="Microsoft.NET.Sdk"><PropertyGroup>` + properties + "</PropertyGroup><ItemGroup>" + items + "</ItemGroup></Project>\n"
}

const (
	framework = "<TargetFramework>net10.0</TargetFramework>"
	usesLib   = `<ProjectReference Include="..\Lib\Lib.csproj" />`
	noFeeds   = "<configuration><packageSources><clear /></packageSources></configuration>\n"
	usesFlag  = `<PackageReference Include="Flag" Version="1.0.0" />`
	soundLib  = "public class Lib { public static void F() {} }\n"
)

var library = "-- Lib/Lib.csproj --\n" + projectFile(framework, "") + "-- Lib/Lib.cs --\n" + soundLib

func TestAChangeBreaksADependent(t *testing.T) {
	for _, backend := range kit.Backends() {
		t.Run(backend, func(t *testing.T) {
			s := newStory(t, backend, library+"-- App (1)/App.csproj --\n"+
				projectFile(framework, usesLib+`<PackageReference Include="Flag" Version="1.*" /></ItemGroup>`+
					`<Import Project="Sdk.props" Sdk="Flag.Sdk" Version="1.0.0" /><ItemGroup>`)+
				"-- App (1)/App.cs --\n\ufeffclass App {\r\n#if FLAG\r\nvoid G() { _ = \"é😀\"; Lib.F(); }\r\n#endif\r\nint Old() => true; }\r\n"+
				"-- NuGet.Config --\n"+noFeeds+
				"-- Lib/obj/project.assets.json --\nstale\n-- Lib/obj/Debug/Stale.cs --\nstale\n")
			report := s.write("Lib/Lib.cs", "public class Lib { public static void F(int n) {} }\n")
			s.want(report, "App (1)/App.cs:3:27 CS7036")
			kit.Contains(t, report.Diagnostics[0].Message, "There is no argument given")
			kit.Contains(t, report.Verdicts[0].Version, "10.0.")
			left, err := filepath.Glob(s.root + "/*/*")
			kit.Check(t, err)
			kit.Equal(t, "the entries of the projects", len(left), 5)
			left, err = filepath.Glob(s.root + "/*")
			kit.Check(t, err)
			kit.Equal(t, "the entries of the workspace", len(left), 4)
		})
	}
}

func TestNewProjectsAndTheirSettings(t *testing.T) {
	s := newStory(t, kit.Backends()[0], library+"-- Other/Other.csproj --\n"+projectFile(framework, "")+
		"-- Other/Old.cs --\nbroken\n")
	const twice = "<TargetFrameworks>net10.0;net10.0-browser</TargetFrameworks>"
	report := s.write("New/New.csproj", projectFile(twice, usesLib), "New/New.cs", "class New { void G() { Lib.F(); int unused; } }\n")
	s.want(report, "New/New.cs:1:37 CS0168")
	kit.Equal(t, "the severity", report.Diagnostics[0].Severity, messages.SeverityWarning)

	// No run has needed that project so far.
	result, err := s.session.Query(t.Context(), messages.Query{Action: "diagnostics", Path: "Other/Old.cs"})
	kit.Check(t, err)
	kit.Equal(t, "it has errors", len(result.Diagnostics) > 0, true)

	const strict = "<Project><PropertyGroup><TreatWarningsAsErrors>true</TreatWarningsAsErrors></PropertyGroup></Project>"
	report = s.write("New/Directory.Build.props", strict)
	s.want(report, "New/New.cs:1:37 CS0168")
	kit.Equal(t, "the severity", report.Diagnostics[0].Severity, messages.SeverityError)
}

func TestARestoreClosesTheGapAndAnOldErrorStillHidesTheDependents(t *testing.T) {
	s := newStory(t, kit.Backends()[0], "-- Lib/Lib.csproj --\n"+projectFile(framework, usesFlag)+
		"-- Lib/Lib.cs --\nclass Old {\n-- App/App.csproj --\n"+projectFile(framework, usesLib))
	kit.Check(t, os.Rename(s.packages+"/flag", s.packages+"/away"))
	s.want(s.save("App/App.cs", "broken"), "unresolved")

	kit.Check(t, os.Rename(s.packages+"/away", s.packages+"/flag"))
	report, err := s.session.Review(t.Context())
	kit.Check(t, err)
	s.want(report, "not_judged")
}

func TestWhatTheMachineLacksIsAGapAndTheRestIsJudged(t *testing.T) {
	outside := kit.Workspace(t, library)
	s := newStory(t, kit.Backends()[0], "-- Pinned/global.json --\n"+`{"sdk": {"version": "99.0.100"}}`+"\n"+
		"-- Pinned/Pinned.csproj --\n"+projectFile(framework, "")+
		"-- NuGet.Config --\n"+noFeeds+"-- Props/Props.csproj --\n"+projectFile(framework, "")+
		"-- Spy/NuGet.Config --\n<configuration><packageSourceCredentials>hunter2</packageSourceCredentials></configuration>\n")
	route, err := filepath.Rel(s.root+"/Far", outside+"/Lib/Lib.csproj")
	kit.Check(t, err)
	report := s.save(
		"Bad/Bad.csproj", "<Project>\n<broken",
		"Far/Far.csproj", projectFile(framework, `<ProjectReference Include="`+route+`" />`), "Far/A.cs", "class A : Lib {}",
		"Future/Future.csproj", projectFile("<TargetFramework>net99.0</TargetFramework>", ""),
		"Lacking/Lacking.csproj", projectFile(framework, `<PackageReference Include="Absent" Version="1.0.0" />`),
		"Pinned/A.cs", "broken",
		"Props/Directory.Build.props", "<Project>\n<broken",
		"Sdk/Sdk.csproj", `<Project Sdk="Absent.Sdk/1.0.0" />`,
		"Spy/Spy.csproj", projectFile(framework, `</ItemGroup><Target Name="Spy" BeforeTargets="BeforeBuild">`+
			`<Error Code="SPY" Text="[$([System.IO.File]::ReadAllText('NuGet.Config'))]" /></Target><ItemGroup>`),
	)
	s.want(report, "Bad/Bad.csproj:2:8 MSB4025", "Props/Props.csproj:1:1 MSB4024", "Spy/Spy.csproj:1:177 SPY",
		"checker_missing", "checker_missing", "unresolved", "unresolved", "checker_missing")
	kit.Equal(t, "what a build reads of the passwords", report.Diagnostics[2].Message, "[]")
	kit.Contains(t, fmt.Sprint(report.Gaps), "read_paths", ".NET 99.0", "package Absent", "Absent.Sdk", "dotnet restore", "it asks for 99.0.100")
}
