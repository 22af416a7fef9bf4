package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// The suite also runs through a hub, which must carry the variables.
func TestASessionsEnvironmentReachesItsServerAndItsChildren(t *testing.T) {
	root := kit.Workspace(t, "-- a.fk --\n-- one/pyvenv.cfg --\n-- two/pyvenv.cfg --\n")
	root, err := filepath.EvalSymlinks(root)
	kit.Check(t, err)
	active := func(name string) string { return "VIRTUAL_ENV=" + filepath.Join(root, name) }
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		c.Servers[0].Toolchain = "python"
		c.Servers[0].Env = map[string]string{"PATH": os.DevNull}
	}})
	r = r.With(r.NewSession(root, lspfleet.WithEnvironment([]string{active("one"), "TOKEN=" + secret})))
	kit.Contains(t, r.Do("env"), active("one"))
	lacks(t, r.Do("env"), secret)
	kit.Contains(t, r.With(r.Child()).Do("env"), active("one"))
	kit.Contains(t, r.With(r.Child(lspfleet.WithEnvironment([]string{active("two")}))).Do("env"), active("two"))
}
