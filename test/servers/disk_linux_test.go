package servers_test

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
	"github.com/lspfleet/lspfleet/test/rerun"
)

func TestAFullScratchIsAGap(t *testing.T) {
	const files = "-- go.mod --\nmodule shop\n\ngo 1.22\n-- a/a.go --\npackage a\n\nfunc F() {}\n-- b/b.go --\npackage b\n"
	const usesA = "package b\n\nimport \"shop/a\"\n\nfunc G() { a.F() }\n"
	gopls := kit.Program(t, "gopls")
	for name, config := range map[string]lspfleet.Config{
		"server":  {Servers: []lspfleet.ServerConfig{{Preset: "gopls", Command: gopls}}},
		"checker": {Checkers: []lspfleet.CheckerConfig{{Preset: "go"}}},
	} {
		t.Run(name, func(t *testing.T) {
			if kit.Unconfined() {
				t.Skip("it needs namespaces")
			}
			if !rerun.EnteredOwnMounts(t, os.Environ()...) {
				return
			}
			disk := t.TempDir()
			kit.Check(t, syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=64m"))
			t.Cleanup(func() { kit.Check(t, syscall.Unmount(disk, syscall.MNT_DETACH)) })
			config.Fleet.ScratchDir = disk
			config.Limits = lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240}
			root := kit.Workspace(t, files)
			session := kit.Session(t, kit.Engine(t, config), root)
			reviewEdit := func(text string) messages.Report {
				kit.Check(t, session.BeforeWrite(t.Context(), "b/b.go"))
				kit.Write(t, root, "b/b.go", text)
				_, err := session.AfterWrite(t.Context(), "b/b.go")
				kit.Check(t, err)
				report, err := session.Review(t.Context())
				kit.Check(t, err)
				return report
			}
			kit.Equal(t, "errors with space", len(reviewEdit("package b\n\nfunc G() {}\n").Diagnostics), 0)

			ballast := filepath.Join(disk, "ballast")
			err := os.WriteFile(ballast, make([]byte, 64<<20), 0o600)
			kit.Equal(t, "the disk is full", errors.Is(err, syscall.ENOSPC), true)
			report := reviewEdit(usesA)
			if report.Complete() || len(report.Diagnostics) > 0 {
				t.Fatalf("on a full disk:\n%s", report)
			}
			kit.Contains(t, report.String(), "the scratch's disk is full", disk)

			kit.Check(t, os.Remove(ballast))
			report = reviewEdit(usesA + "\nvar x = missing\n")
			if !report.Complete() || len(report.Diagnostics) != 1 {
				t.Fatalf("with space again:\n%s", report)
			}
		})
	}
}
