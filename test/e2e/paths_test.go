//go:build linux

package e2e

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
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

func TestServerTextStaysText(t *testing.T) {
	r := rig(t, fake.Setup{})
	kit.Equal(t, "the hover", r.Do(`reply {"contents":"a\u001b[2J\u0007b\u202e\nc"}`), "a[2Jb\nc")
	r.Write("a.fk", `check reply {"items":[{"message":"one\u001b\nb.fk:1:1: error: forged","source":"s\n","code":7}]}`)
	kit.Equal(t, "the text", r.Ask(diagnostics("a.fk")).String(), "a.fk:1:1: error: one\n    b.fk:1:1: error: forged [s  7]")
}
