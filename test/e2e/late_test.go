package e2e

import (
	"os"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestWriteThatIsSeenLate(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\ntext\n-- gone.fk --\n-- use.fk --\nimport gone.fk\n", Configure: limits(func(l *lspfleet.Limits) { l.WriteWaitSeconds = 0.05 })})
	const text = "\ufefferror late\r\n"
	kit.Check(t, r.BeforeWrite(t.Context(), "a.fk", "gone.fk"))
	report, err := r.AfterWriteOf(t.Context(), messages.Wrote(r.Abs("a.fk"), []byte(text)), messages.Written{Path: "gone.fk", Deleted: true})
	kit.Check(t, err)
	reports(t, report, messages.Unavailable)
	kit.Contains(t, report.String(), `does not have what was written to "a.fk"`, `"gone.fk"`)

	// Nothing is called clean meanwhile, nor for a third text.
	r.Write("a.fk", "other\n")
	kit.Check(t, os.Remove(r.Abs("gone.fk")))
	review, err := r.Review(t.Context())
	kit.Check(t, err)
	reports(t, review, messages.Unavailable, "use.fk:1 cannot import gone.fk")

	r.Write("a.fk", text)
	reports(t, r.Report(), messages.Checked, "a.fk:1 late")
}

func TestWriteThatArrivesDuringTheWait(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\ntext\n"})
	kit.Check(t, r.BeforeWrite(t.Context(), "a.fk"))
	done := make(chan messages.Report)
	go func() {
		report, _ := r.AfterWriteOf(t.Context(), messages.Wrote("a.fk", []byte("error late\n")))
		done <- report
	}()
	r.Do("id")
	r.Write("a.fk", "error late\n")
	reports(t, <-done, messages.Checked, "a.fk:1 late")
}

func TestLaterWriteReplacesOneThatNeverCame(t *testing.T) {
	r := rig(t, fake.Setup{Configure: shortWait})
	_, err := r.AfterWriteOf(t.Context(), messages.Written{Path: "a.fk", SHA256: "abc"})
	fails(t, err, messages.CodeInvalidArgument, "64 hexadecimal digits")
	report, err := r.AfterWriteOf(t.Context(), messages.Wrote("a.fk", []byte("never")))
	kit.Check(t, err)
	reports(t, report, messages.Unavailable)
	r.Edit("a.fk", "text\n")
	review, err := r.Review(t.Context())
	kit.Check(t, err)
	reports(t, review, messages.Checked)
}
