//go:build linux

package checker_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A project has a session in which the real compilers are the only judge.
type project struct {
	*testing.T
	root    string
	backend string
	checker lspfleet.CheckerConfig
	session *lspfleet.Session
}

// newProject takes commands that run in the root, and end with their source.
func newProject(t *testing.T, archive string, commands ...string) *project {
	kit.Slow(t)
	t.Parallel()
	p := &project{T: t, root: kit.Workspace(t, archive+"-- .gitignore --\nbuild\n"), backend: kit.Backends()[0]}
	p.checker.Preset = "cc"
	p.generate(commands...)
	return p
}

func (p *project) generate(commands ...string) {
	var entries []map[string]string
	for _, command := range commands {
		source := command[strings.LastIndex(command, " ")+1:]
		entries = append(entries, map[string]string{"directory": p.root, "command": command, "file": source})
	}
	text, err := json.Marshal(entries)
	kit.Check(p, err)
	kit.Write(p, p.root, "build/compile_commands.json", string(text))
}

// write takes pairs of a file and its text. An empty text deletes the file.
func (p *project) write(pairs ...string) messages.Report {
	p.Helper()
	if p.session == nil {
		config := lspfleet.Config{
			Checkers: []lspfleet.CheckerConfig{p.checker},
			Limits:   lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240, MaxDiagnostics: 100},
			Fleet:    lspfleet.FleetConfig{ScratchDir: p.TempDir()},
			Sandbox:  lspfleet.SandboxConfig{Backend: p.backend},
		}
		if p.backend == "unconfined" {
			config.Sandbox.AcceptGaps = []sandbox.Gap{sandbox.GapWorkspaceCode}
		}
		p.session = kit.Session(p, kit.Engine(p, config), p.root)
	}
	var files []string
	for i := 0; i < len(pairs); i += 2 {
		file, text := pairs[i], pairs[i+1]
		files = append(files, file)
		kit.Check(p, p.session.BeforeWrite(p.Context(), file))
		kit.Write(p, p.root, file, text)
		if text == "" {
			kit.Check(p, os.Remove(filepath.Join(p.root, file)))
		}
	}
	_, err := p.session.AfterWrite(p.Context(), files...)
	kit.Check(p, err)
	report, err := p.session.Review(p.Context())
	kit.Check(p, err)
	return report
}

// want checks the lines that have errors, and then the codes of the gaps.
func (p *project) want(report messages.Report, want ...string) {
	p.Helper()
	var got []string
	for _, d := range report.Diagnostics {
		place := fmt.Sprintf("%s:%d", d.Path, d.Line)
		if d.Severity == messages.SeverityError && (got == nil || got[len(got)-1] != place) {
			got = append(got, place)
		}
	}
	for _, gap := range report.Gaps {
		got = append(got, string(gap.Code))
	}
	if strings.Join(got, " ") != strings.Join(want, " ") {
		p.Fatalf("got %q, want %q in\n%s\n%+v", got, want, report, report.Gaps)
	}
}

func withCompilers(t *testing.T, test func(t *testing.T, cc string)) {
	kit.Slow(t)
	t.Parallel()
	for _, name := range []string{"gcc", "clang-19"} {
		t.Run(name, func(t *testing.T) { test(t, kit.Program(t, name)) })
	}
}

const library = `-- lib.h --
int f(void);
-- a.c --
#include "lib.h"
int a(void) { return f(); }
int old(void) { return absent; }
`

func TestOnlyNewErrorsCount(t *testing.T) {
	for _, backend := range []string{"namespaces", "landlock", "unconfined"} {
		t.Run(backend, func(t *testing.T) {
			p := newProject(t, library, "ccache gcc -MD -MF build/a.d -o build/a.o -c a.c")
			p.backend = backend
			p.want(p.write("lib.h", "\nint f(void);\n"))
			p.want(p.write("lib.h", "int f(int);\n"), "a.c:2")
			written, err := os.ReadDir(filepath.Join(p.root, "build"))
			kit.Check(t, err)
			kit.Equal(t, "the files in the build folder", len(written), 1)
		})
	}
}

func TestEveryErrorIsFoundAtItsColumn(t *testing.T) {
	withCompilers(t, func(t *testing.T, cc string) {
		p := newProject(t, "-- a.c --\nint a;\n", cc+" -Wfatal-errors -fmax-errors=1 -fdiagnostics-color=always -c a.c")
		text := "\ufeff"
		for i := range 25 {
			text += fmt.Sprintf("\t/* é */ int v%02d = absent%02d;\r\n", i, i)
		}
		report := p.write("a.c", text)
		kit.Equal(t, "the errors", len(report.Diagnostics), 25)
		for _, d := range report.Diagnostics {
			kit.Equal(t, fmt.Sprint("the column on line ", d.Line), d.Column, 20)
		}
	})
}

func TestErrorsInTemplatesAndMacrosAreAtTheirUses(t *testing.T) {
	withCompilers(t, func(t *testing.T, cc string) {
		const start = "#include <functional>\n#define SIZE(x) x.size\nstruct P {};\nint old(P p) { return SIZE(p); }\n"
		p := newProject(t, "-- a.cpp --\n"+start, cc+" -std=c++11 -c a.cpp")
		report := p.write("a.cpp", start+"bool f() { return std::less<P>()(P{}, P{}); }\nint g(P q) { return SIZE(q); }\n")
		p.want(report, "a.cpp:5", "a.cpp:6")
	})
}

func TestWarningsThatFailTheBuild(t *testing.T) {
	withCompilers(t, func(t *testing.T, cc string) {
		p := newProject(t, "-- a.c --\nint a;\n", cc+" -Wall -Werror -Wl,-z,now -g -O2 -c a.c")
		p.want(p.write("a.c", "static void unused(void) {}\n"), "a.c:1")
		p.want(p.write("a.c", "int a;\nint f(int x) { if (x) return 1; }\n"), "a.c:2")
	})
}

func TestPrecompiledHeaderIsNotTrusted(t *testing.T) {
	withCompilers(t, func(t *testing.T, cc string) {
		p := newProject(t, "-- all.h --\nint n;\n-- a.c --\nint a(void) { return n; }\n-- b.c --\nint b(void) { return n; }\n")
		kit.Check(t, exec.Command(cc, "-x", "c-header", p.root+"/all.h", "-o", p.root+"/all.h.gch").Run())
		second := " -Winvalid-pch -include all.h -c b.c"
		if strings.Contains(cc, "clang") {
			second = " -Xclang -include-pch -Xclang all.h.gch -Xclang -include -Xclang all.h -c b.c"
		}
		p.generate(cc+" -include all.h -c a.c", cc+second)
		p.want(p.write("all.h", "int renamed;\n"), "a.c:1", "b.c:1")
	})
}

func TestFormsOfCommands(t *testing.T) {
	p := newProject(t, "-- a.c --\nint a;\n-- build/flags.rsp --\n-DTWO \"-DTYPE=long int\"\n")
	kit.Write(t, p.root, "build/compile_commands.json", `[
		{"directory": ".", "file": "../a.c", "arguments": ["cc", "-D", "ONE", "-DTYPE=long int", "-c", "--", "../a.c"]},
		{"directory": ".", "file": "../a.c", "command": "cc @flags.rsp -c ../a.c"}]`)
	kit.Check(t, os.Symlink("build/compile_commands.json", p.root+"/compile_commands.json"))
	report := p.write("a.c", "TYPE a;\n#ifdef ONE\n#error one\n#endif\n#ifdef TWO\n#error two\n#endif\n")
	p.want(report, "a.c:3", "a.c:6")
	kit.Equal(t, "the verdicts", len(report.Verdicts), 1)
}

func TestUnitsThatCanSeeAChange(t *testing.T) {
	// A unit that is compiled in vain would make a gap, by its flag.
	p := newProject(t, `-- n.def --
int n;
-- build/made/config.h --
#include "../../n.def"
-- generated.c --
#include <made/config.h>
int a(void) { return n; }
-- computed.c --
#include NAME
int b(void) { return n; }
-- apart.c --
int c;
`, "gcc -Ibuild -c generated.c", `gcc -DNAME=\"n.def\" -c computed.c`, "gcc -fplugin=x.so -c apart.c")
	p.want(p.write("n.def", "int renamed;\n"), "computed.c:2", "generated.c:2")
}

func TestOldFatalErrorHidesTheRestOfItsUnit(t *testing.T) {
	const rest = "int old(void) { return absent; }\n"
	p := newProject(t, "-- a.c --\n#include \"ungenerated.h\"\n"+rest, "gcc -c a.c")
	p.want(p.write("a.c", "#include \"ungenerated.h\"\n"+rest+"int broken = ;\n"), "not_judged")
}

func TestFilesThatTheBuildLeavesOut(t *testing.T) {
	p := newProject(t, "-- a.c --\n#ifdef _WIN32\n#include \"win.h\"\n#endif\n-- win.h --\nint w;\n", "gcc -c a.c")
	p.want(p.write("win.h", "broken\n"), "not_judged")
	p.want(p.write("win.h", "int w;\n", "new.c", "broken\n"), "not_judged")
}

func TestDatabaseThatIsOutOfDate(t *testing.T) {
	p := newProject(t, "-- CMakeLists.txt --\nadd_library(p\n  a.c\n  b.c)\n-- a.c --\nint a;\n-- b.c --\nint b;\n",
		"gcc -c a.c", "gcc -c b.c")
	earlier := time.Now().Add(-time.Hour)
	kit.Check(t, os.Chtimes(p.root+"/build/compile_commands.json", earlier, earlier))
	p.want(p.write("docs/CMakeLists.txt", "# no sources\n"))
	p.want(p.write("b.c", ""), "CMakeLists.txt:3")
	p.want(p.write("CMakeLists.txt", "add_library(p a.c) # without b.c\n"), "not_judged")
	p.generate("gcc -c a.c")
	p.want(p.write("a.c", "int a = 1;\n"))
}

func TestHeadersOutOfSight(t *testing.T) {
	outside := kit.Workspace(t, "-- far.h --\nint far;\n")
	p := newProject(t, "-- a.c --\nint a;\n", "gcc -I"+outside+" -c a.c")
	report := p.write("a.c", "#include <far.h>\n")
	kit.Equal(t, "the errors", len(report.Diagnostics), 0)
	kit.Contains(t, fmt.Sprint(report.Gaps), outside, "read_paths")
	p.want(p.write("a.c", "#include <made_up.h>\n"), "a.c:1")
}

func TestRefusedFlagIsAGap(t *testing.T) {
	withCompilers(t, func(t *testing.T, cc string) {
		p := newProject(t, "-- a.c --\nint a;\n", cc+" -fno-such-flag -c a.c")
		p.want(p.write("a.c", "int b;\n"), "checker_failed")
	})
}

func TestProjectsProgramsRunOnlyWithLeave(t *testing.T) {
	const script = "#!/bin/sh\necho 'a.c:7:1: error: the project ran' >&2\nexit 1\n"
	for _, start := range []string{"tools/gcc", "gcc -wrapper tools/gcc", "gcc -Btools/", "gcc @tools/flags"} {
		for _, leave := range []bool{false, true} {
			t.Run(fmt.Sprint(start, " ", leave), func(t *testing.T) {
				p := newProject(t, "-- tools/flags --\n-B tools/\n", start+" -c a.c")
				for _, name := range []string{"gcc", "cc1"} {
					kit.Check(t, os.WriteFile(filepath.Join(p.root, "tools", name), []byte(script), 0o700))
				}
				p.checker.RunWorkspaceCode = leave
				report := p.write("a.c", "int a;\n")
				kit.Equal(t, "whether it ran", strings.Contains(report.String(), "the project ran"), leave)
				if !leave {
					p.want(report, "workspace_code")
				}
			})
		}
	}
}

func TestOnlyCompilersRun(t *testing.T) {
	outside := t.TempDir()
	kit.Check(t, os.WriteFile(outside+"/gcc", []byte("#!/bin/sh\n"), 0o700))
	for name, program := range map[string]string{"no compiler": "/bin/sh", "not on PATH": outside + "/gcc"} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, "", program+" a.c")
			p.want(p.write("a.c", "int a;\n"), "checker_missing")
		})
	}
}
