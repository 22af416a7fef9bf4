package e2e

import (
	"net"
	"os"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestManualsWrapperConfines(t *testing.T) {
	table, outside := kit.Bubblewrap(t), kit.Workspace(t, "-- notes --\n"+secret)
	library := kit.Workspace(t, "-- with space/$(x)/lib --\nlibrary") + "/with space/$(x)"
	r := rig(t, fake.Setup{Files: "-- a.fk --\nerror one\n-- .env --\n" + secret + "\n-- private/b --\n" + secret, Session: []lspfleet.SessionOption{lspfleet.WithProtectedPaths("private")},
		Configure: func(c *lspfleet.Config) {
			c.Sandbox, c.Servers[0].ReadPaths, c.Servers[0].RunWorkspaceCode = table, []string{library, outside + "/absent"}, true
		}})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	kit.Check(t, err)
	defer func() { _ = listener.Close() }()
	for _, command := range []string{"write a.fk x", "write new.fk x", "rename a.fk b.fk", "read " + outside + "/notes", "dial tcp " + listener.Addr().String()} {
		if answer := r.Do(command); !strings.HasPrefix(answer, "refused") {
			t.Errorf("%s: %s", command, answer)
		}
	}
	lacks(t, r.Do("read .env")+r.Do("read private/b"), secret)
	kit.Equal(t, "the scratch", r.Do("write ~/f kept & read ~/f"), "ok kept")
	kit.Check(t, os.Symlink(library+"/lib", r.Abs("link")))
	kit.Equal(t, "the read path", r.Do("read link"), "ok library")
	problems(t, r.Ask(diagnostics("a.fk")).Diagnostics, "a.fk:1 one")

	r.Do("daemon & grow 40")
	kit.Eventually(t, "what runs inside is measured", func() bool { r.Do("id"); return r.Engine.Stats().MemoryBytes>>20 >= 40 })
	r.Invalidate()
	kit.Eventually(t, "the server and its child are gone", func() bool { return fake.Running(r.Tag) == nil })
}
