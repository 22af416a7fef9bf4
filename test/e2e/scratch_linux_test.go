package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestARemovedScratchIsMadeAgain(t *testing.T) {
	t.Parallel()
	removed := map[string]string{"home": "*/*/home", "one scratch": "*/*", "the engine's folder": "*", "scratch_dir": "."}
	for _, backend := range backends {
		for name, pattern := range removed {
			t.Run(backend+"/"+name, func(t *testing.T) {
				r := judged(t, "-- a.fk --\nstrict old\n", func(c *lspfleet.Config) { c.Sandbox.Backend = backend })
				r.Edit("a.fk", "strict old\nstrict first\n")
				reports(t, review(t, r), messages.Checked, "a.fk:2 first")

				removeScratch(t, r, pattern)
				reports(t, r.Edit("a.fk", "strict old\nerror second\n"), messages.Checked, "a.fk:2 second")
				report := review(t, r)
				reports(t, report, messages.Checked, "a.fk:2 second")
				gaps(t, report)
				r.Do("mark written")
				r.Reached("written")
			})
		}
	}
}

func removeScratch(t *testing.T, r *fake.Rig, pattern string) {
	paths, err := filepath.Glob(filepath.Join(r.Config.Fleet.ScratchDir, pattern))
	kit.Check(t, err)
	for _, path := range paths {
		// An overlay leaves a folder with no permissions.
		_ = filepath.WalkDir(path, func(name string, _ os.DirEntry, _ error) error { return syscall.Chmod(name, 0o700) })
		kit.Check(t, os.RemoveAll(path))
	}
}
