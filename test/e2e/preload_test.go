//go:build unix

package e2e

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestPreloadShowsTheLikelyFilesAndReportsNothing(t *testing.T) {
	t.Parallel()
	repo := kit.NewRepository(t, `
git init -q; git config user.name t; git config user.email t@example.com
mkdir old recent dirty; for d in old recent dirty; do echo >$d/a.fk; done; git add .; git commit -qm one
echo >>recent/a.fk; git commit -qam two
echo >>old/a.fk; for n in $(seq 20); do mkdir s$n; echo >s$n/a.fk; done; git add .; git commit -qm sweep
echo "error old" >dirty/a.fk`)
	r := fake.New(t, fake.Setup{})
	r = r.With(r.NewSession(repo.Root))
	_, err := r.BeforeTurn(t.Context())
	kit.Check(t, err)
	for range 2 {
		kit.Check(t, r.Preload(t.Context(), ""))
	}
	history := r.Do("history")
	kit.Contains(t, history, "diagnostic dirty/a.fk", "diagnostic recent/a.fk")
	kit.Equal(t, "checks of a file, after two preloads", strings.Count(history, "diagnostic dirty/a.fk"), 1)
	kit.Equal(t, "a folder that only a sweep has changed is loaded", strings.Contains(history, "old/a.fk"), false)

	kit.Equal(t, "new problems beside an old one", r.Edit("dirty/a.fk", "error old\nerror new\n").Total, 1)
	kit.Equal(t, "checks of it, with none for the baseline", strings.Count(r.Do("history"), "diagnostic dirty/a.fk"), 2)
	checks := func() int { return strings.Count(r.Do("history"), "diagnostic old/a.fk") }
	before := checks()
	kit.Check(t, r.Preload(t.Context(), "old"))
	kit.Equal(t, "a guess after a write adds checks", checks() > before, false)
	kit.Check(t, r.Preload(t.Context(), "old/a.fk"))
	kit.Check(t, r.Preload(t.Context(), "old/to-be-made.fk"))
	kit.Equal(t, "a file that is named adds checks", checks() > before, true)
	kit.Equal(t, "starts", r.Status().Starts, 1)
	fails(t, r.Preload(t.Context(), ".."), messages.CodeDenied)
}

func TestAWriteDuringAPreloadIsCheckedAfterIt(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- slow/a.fk --\ncheck gate load\n-- b.fk --\n"})
	loaded := make(chan error, 1)
	go func() { loaded <- r.Preload(t.Context(), "slow") }()
	r.Reached("load")
	kit.Check(t, r.BeforeWrite(t.Context(), "b.fk"))
	r.Write("b.fk", "error new\n")
	reported := make(chan messages.Report, 1)
	go func() {
		report, _ := r.AfterWrite(t.Context(), "b.fk")
		reported <- report
	}()
	r.Open("load")
	kit.Check(t, <-loaded)
	kit.Equal(t, "problems", (<-reported).Total, 1)
	kit.Equal(t, "starts", r.Status().Starts, 1)
}

func TestAPreloadDuringACommandMakesNoErrorOld(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- lib.fk --\nfunc f 1 {\n}\n-- use.fk --\ncall f 1\n"})
	_, err := r.AfterCommand(t.Context()) // an end with no start must not cancel the next start
	kit.Check(t, err)
	kit.Check(t, r.BeforeCommand(t.Context()))
	r.Write("lib.fk", "func f 2 {\n}\n")
	kit.Check(t, r.Preload(t.Context(), "use.fk"))
	kit.Check(t, r.BeforeWrite(t.Context(), "use.fk"))
	report, err := r.AfterCommand(t.Context())
	kit.Check(t, err)
	kit.Equal(t, "problems", report.Total, 1)
}

func TestAPreloadDuringAnotherWriteMakesNoErrorOld(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- lib.fk --\nfunc f 1 {\n}\n-- use.fk --\ncall f 1\n"})
	kit.Check(t, r.BeforeWrite(t.Context(), "lib.fk"))
	r.Write("lib.fk", "func f 2 {\n}\n")
	kit.Check(t, r.Preload(t.Context(), "use.fk"))
	kit.Check(t, r.BeforeWrite(t.Context(), "use.fk"))
	kit.Equal(t, "problems", r.Report("lib.fk").Total, 1)
}
