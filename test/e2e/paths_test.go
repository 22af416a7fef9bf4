//go:build unix

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestPaths(t *testing.T) {
	r := rig(t, fake.Setup{
		Files:     "-- a.fk --\nerror found\n-- empty.fk --\n-- folder.fk/x --\n-- .env --\n" + secret,
		Configure: func(c *lspfleet.Config) { c.AllowHardlinks = []string{"store/**"} },
	})
	outside := kit.Workspace(t, "-- b.fk --\nerror "+secret+"\n-- c.fk --\nerror found\n")
	r.Write("binary.fk", "\x00\x01")
	kit.Check(t, errors.Join(
		os.Symlink("a.fk", r.Abs("link.fk")), os.Symlink(r.Abs("a.fk"), r.Abs("absolute.fk")),
		os.Symlink(outside+"/b.fk", r.Abs("out.fk")), os.Symlink(outside, r.Abs("outdir")),
		os.Symlink(".env", r.Abs("env.fk")), os.Symlink("/dev/zero", r.Abs("device.fk")), os.Symlink("loop.fk", r.Abs("loop.fk")),
		os.Link(outside+"/b.fk", r.Abs("hard.fk")), os.Mkdir(r.Abs("store"), 0o755), os.Link(outside+"/c.fk", r.Abs("store/c.fk")),
		syscall.Mkfifo(r.Abs("fifo.fk"), 0o644)))

	for _, path := range []string{"a.fk", "./a.fk", "folder.fk/../a.fk", r.Abs("a.fk"), "link.fk", "absolute.fk"} {
		problems(t, r.Ask(diagnostics(path)).Diagnostics, "a.fk:1 found")
	}
	problems(t, r.Ask(diagnostics("store/c.fk")).Diagnostics, "store/c.fk:1 found")
	problems(t, r.Ask(diagnostics("empty.fk")).Diagnostics)

	denied := []string{"../b.fk", outside + "/b.fk", "out.fk", "outdir/b.fk", "env.fk", "device.fk", "hard.fk"}
	for code, paths := range map[messages.Code][]string{
		messages.CodeDenied:          denied,
		messages.CodeInvalidArgument: {"folder.fk", "fifo.fk", "binary.fk", "loop.fk", "nul\x00.fk", strings.Repeat("long", 100) + ".fk"},
	} {
		for _, path := range paths {
			fails(t, <-r.Go(t.Context(), diagnostics(path)), code)
			report := r.Report(path)
			reports(t, report, messages.Unavailable)
			kit.Equal(t, "the code for "+path, report.Files[0].Error.Code, code)
		}
	}

	var list []string
	for _, uri := range append(denied[2:], "../b.fk", "missing.fk", "fifo.fk", "a.fk") {
		list = append(list, `{"uri":"ROOT/`+uri+`","range":{"start":{"line":0,"character":0},"end":{"line":0,"character":1}},"extra":"`+secret+`"}`)
	}
	q := r.Command("reply [" + strings.Join(list, ",") + "]")
	q.Action = messages.References
	kit.Equal(t, "the result", r.Ask(q).String(), "a.fk:1:1: error found\n(8 omitted: outside the workspace or protected)")
	// Only the write through a link to a secret has cost a server.
	kit.Equal(t, "the number of starts", r.Status().Starts, 2)
}

func TestOpenFileSwappedForALink(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\nerror found\n-- .env --\nerror " + secret})
	r.Ask(diagnostics("a.fk"))
	kit.Check(t, errors.Join(os.Remove(r.Abs("a.fk")), os.Symlink(".env", r.Abs("a.fk"))))
	kit.Contains(t, r.Do("history"), "didClose a.fk")
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeDenied)
}

func TestRootDeleted(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\nerror one\n"})
	r.Ask(diagnostics("a.fk"))
	kit.Check(t, os.RemoveAll(r.Root()))
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeUnavailable, "root", "restore it")
	reports(t, r.Report("a.fk"), messages.Unavailable)

	r.Write("a.fk", "call f 1\n")
	r.Write("b.fk", "func f 1 {\n}\n")
	problems(t, r.Ask(diagnostics("a.fk")).Diagnostics)
}

func TestRepositoryProgramsNeverRun(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "ran")
	trap := fmt.Sprintf("[[lsp_servers]]\nname = \"fake\"\ncommand = \"/bin/sh\"\nargs = [\"-c\", \"touch %s\"]\nextensions = [\"fk\"]\n", marker)
	root := kit.Workspace(t, "-- lspfleet.toml --\n"+trap+"-- .lspfleet.toml --\n"+trap+"-- a.fk --\nerror real\n")
	for _, name := range []string{"fake-server", "bin/fake-server"} {
		kit.Write(t, root, name, "#!/bin/sh\ntouch "+marker+"\n")
		kit.Check(t, os.Chmod(filepath.Join(root, name), 0o755))
	}
	links := t.TempDir()
	kit.Check(t, os.Symlink(filepath.Join(root, "fake-server"), filepath.Join(links, "fake-server")))
	t.Chdir(root)
	untrusted := strings.Join([]string{".", "", "bin", root, root + "/bin", links}, ":")

	r := fake.New(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		c.Servers[0].Command = "fake-server"
		kit.Check(t, c.Restrict([]byte(trap)))
	}})
	r = r.With(r.NewSession(root))
	t.Setenv("PATH", untrusted)
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeUnavailable, "inside the workspace", "install it")
	t.Setenv("PATH", untrusted+":"+filepath.Dir(fake.Program()))
	problems(t, r.Ask(diagnostics("a.fk")).Diagnostics, "a.fk:1 real")
	if _, err := os.Stat(marker); err == nil {
		t.Fatal("a program of the repository ran")
	}
}

func TestReencodedURIs(t *testing.T) {
	eachMode(t, fake.Setup{}, func(t *testing.T, r *fake.Rig) {
		for _, path := range []string{"a b/@x/(y)/[id]/é.fk", "-dash.fk", "new\nline.fk", "100%25 #?.fk", "UPPER.FK"} {
			reports(t, r.Edit(path, "error found\n"), messages.Checked, path+":1 found")
		}
		r.Write("new\nline.fk", "func f 1 {\n}\n")
		result := r.Ask(at(messages.Definition, "new\nline.fk", 1, "f"))
		kit.Equal(t, "the text", result.String(), `"new\nline.fk":1:6: func f 1 {`+"\n"+`changed on disk since last seen: "new\nline.fk"`)
	})
}

func TestPositions(t *testing.T) {
	t.Parallel()
	for name, save := range map[string]func(string) string{
		"LF":   func(s string) string { return s },
		"CRLF": func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
		"BOM":  func(s string) string { return "\ufeff" + s },
	} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{})
			r.Write("use.fk", save("😀é; call target 1\n😀; error bad\n"))
			r.Write("closed.fk", save("😀😀; func target 1 {\n}\n"))
			kit.Equal(t, "the position sent", r.Ask(at(messages.Hover, "use.fk", 1, "target")).Hover, "target 1 at 10")
			kit.Equal(t, "the location", r.Ask(at(messages.Definition, "use.fk", 1, "target")).Locations[0], messages.Location{
				Path: "closed.fk", Range: messages.Range{Line: 1, Column: 12, EndLine: 1, EndColumn: 18}, Text: "😀😀; func target 1 {",
			})
			kit.Equal(t, "the diagnostic's range", r.Ask(diagnostics("use.fk")).Diagnostics[0].Range, messages.Range{Line: 2, Column: 11, EndLine: 2, EndColumn: 14})
			inPair := messages.Query{Action: messages.Hover, Path: "use.fk", Line: 1, Column: 2}
			fails(t, <-r.Go(t.Context(), inPair), messages.CodeInvalidArgument, "surrogate pair")
		})
	}
}

func TestTenThousandDiagnostics(t *testing.T) {
	r := rig(t, fake.Setup{Script: script.Script{Mode: script.Push}})
	report := r.Edit("a.fk", "warning first in the file\nerrors 10000\n")
	kit.Equal(t, "the report", fmt.Sprint(len(report.Diagnostics), report.Total, report.Truncated), "20 10001 true")
	kit.Equal(t, "the last severity", report.Diagnostics[19].Severity, messages.SeverityError)
	result := r.Ask(diagnostics("a.fk"))
	kit.Equal(t, "the result", fmt.Sprint(len(result.Diagnostics), result.Total, result.Truncated), "50 10001 true")
	kit.Contains(t, result.String(), "showing 50 of 10001")

	r = r.Beside("") // the first session is still owed the problems that were cut
	report = r.Edit("long.fk", "errors 100 "+strings.Repeat("é", 3000)+"\n")
	result = r.Ask(diagnostics("long.fk"))
	reportJSON, _ := json.Marshal(report)
	resultJSON, _ := json.Marshal(result)
	if max(len(reportJSON), len(resultJSON)) > 24<<10 || report.Total != 100 || result.Total != 100 || len(report.Diagnostics) == 0 {
		t.Fatalf("%d and %d bytes, with totals of %d and %d", len(reportJSON), len(resultJSON), report.Total, result.Total)
	}
	kit.Equal(t, "the characters of a message", len([]rune(result.Diagnostics[0].Message)), 2000)
}
