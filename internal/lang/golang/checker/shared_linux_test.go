package checker_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestEqualCheckoutsShareOneRun(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	events := new(kit.Events)
	engine := kit.Engine(t, lspfleet.Config{
		Checkers: []lspfleet.CheckerConfig{{Preset: "go"}},
		Limits:   lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240},
		Fleet:    lspfleet.FleetConfig{ScratchDir: t.TempDir()},
	}, lspfleet.WithObserver(events.Observe))
	// judge breaks a new checkout, and reports whether the go command ran for that.
	judge := func(generated string) (errors string, hasRun bool) {
		root := kit.Workspace(t, shop+"-- .gitignore --\nmade.go\n-- b/made.go --\npackage b\n"+generated)
		session := kit.Session(t, engine, root)
		kit.Check(t, session.BeforeWrite(t.Context(), "a/a.go"))
		kit.Write(t, root, "a/a.go", "package a\n\nfunc F(int) {}\n")
		kit.Eventually(t, "the files have settled", func() bool { return hasSettled(root) })
		report, err := session.AfterWrite(t.Context(), "a/a.go")
		kit.Check(t, err)
		kit.Equal(t, "complete", report.Complete(), true)
		for _, d := range report.Diagnostics {
			errors += d.Path + " "
		}
		// Only a run that has had a process has an id.
		kit.Eventually(t, "the run has ended", func() bool {
			for _, e := range events.Of(messages.EventDiscarded) {
				if e.SessionID == session.ID() && e.Cause == messages.CauseFinished {
					hasRun = e.PID != 0
					return true
				}
			}
			return false
		})
		return errors, hasRun
	}
	for i, c := range []struct {
		generated, errors string
		hasRun            bool
	}{{"", "b/b.go ", true}, {"", "b/b.go ", false}, {"import \"shop/a\"\n\nvar _ func() = a.F\n", "b/b.go b/made.go ", true}} {
		if errors, hasRun := judge(c.generated); errors != c.errors || hasRun != c.hasRun {
			t.Errorf("checkout %d has errors in %q, and whether go ran is %v", i, errors, hasRun)
		}
	}
}

func hasSettled(root string) bool {
	isSettled := true
	_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error {
		stamp, _ := workspace.Lstamp(path)
		isSettled = isSettled && stamp.SettledAt(time.Now())
		return nil
	})
	return isSettled
}

func TestARunThatCheckoutsShareReadsNothingOfGits(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	engine := kit.Engine(t, lspfleet.Config{
		Checkers: []lspfleet.CheckerConfig{{Preset: "go"}},
		Limits:   lspfleet.Limits{TimeoutSeconds: 240, WriteWaitSeconds: 240},
		Fleet:    lspfleet.FleetConfig{ScratchDir: t.TempDir()},
	})
	root := kit.Workspace(t, "-- go.mod --\nmodule m\n\ngo 1.22\n-- a.go --\npackage m\n-- .git/note --\nconfidential\n")
	session := kit.Session(t, engine, root)
	kit.Check(t, session.BeforeWrite(t.Context(), "a.s"))
	kit.Write(t, root, "a.s", "#include \".git/note\"\n")
	_, err := session.AfterWrite(t.Context(), "a.s")
	kit.Check(t, err)
	report, err := session.Review(t.Context())
	kit.Check(t, err)
	if text := report.String(); !strings.Contains(text, "#include") || strings.Contains(text, "confidential") {
		t.Errorf("the review is\n%s", text)
	}
}
