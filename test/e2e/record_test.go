package e2e

import (
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

// resumed closes a session, and opens another from a record.
func resumed(r *fake.Rig, record []byte) *fake.Rig {
	r.T.Helper()
	kit.Check(r.T, r.Close())
	return r.With(r.NewSession(r.Root(), lspfleet.WithRecord(record)))
}

func recordOf(r *fake.Rig) []byte {
	r.T.Helper()
	record, err := r.Record(r.T.Context())
	kit.Check(r.T, err)
	return record
}

func TestAHostResumesASession(t *testing.T) {
	for name, hasChecker := range map[string]bool{"with a checker": true, "with a server alone": false} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{Files: "-- a.fk --\nerror old\n-- b.fk --\n", HasChecker: hasChecker})
			kit.Equal(t, "the record of a new session", recordOf(r) == nil, true)
			r.Edit("a.fk", "error old\nerror written\n")
			r = resumed(r, recordOf(r))
			reports(t, review(t, r), messages.Checked, "a.fk:2 written")

			_, err := r.BeforeTurn(t.Context())
			kit.Check(t, err)
			record := recordOf(r)
			r.Write("b.fk", "error unheard\n")
			r = resumed(r, record)
			reports(t, review(t, r), messages.Checked, "a.fk:2 written", "b.fk:1 unheard")
		})
	}
}

func TestARecordThatCannotBeUsedIsAGap(t *testing.T) {
	const later = "lspfleet-record 2 whatever"
	for record, want := range map[string]string{"": "damaged", "lspfleet-record 1 00\n{}": "damaged", later: "a later version"} {
		t.Run(want, func(t *testing.T) {
			r := resumed(judged(t, "-- a.fk --\n"), []byte(record))
			report := r.Edit("a.fk", "error fresh\n")
			gaps(t, report, messages.GapLost)
			kit.Contains(t, report.String(), want, "fresh")
			gaps(t, r.Edit("a.fk", "fine\n"))
			gaps(t, review(t, r), messages.GapLost)
			kit.Equal(t, "the record is kept as it is", string(recordOf(r)) == record, record == later)
			gaps(t, review(t, resumed(r, recordOf(r))), messages.GapLost)
		})
	}
}

func TestAChildsErrorsPassToItsParent(t *testing.T) {
	for name, hasChecker := range map[string]bool{"with a checker": true, "with a server alone": false} {
		t.Run(name, func(t *testing.T) {
			r := rig(t, fake.Setup{Files: "-- a.fk --\nerror old\n-- b.fk --\n", HasChecker: hasChecker})
			child := r.With(r.Child())
			r.Edit("b.fk", "fine\n")
			child.Edit("a.fk", "error old\nerror childs\n")
			reports(t, review(t, r), messages.Checked)
			kit.Check(t, child.Close())
			reports(t, review(t, r), messages.Checked, "a.fk:2 childs")
		})
	}
}

func TestAnOldErrorMovesToAnotherFileWithItsLine(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\nfine\nerror old\n-- b.fk --\nsound\n"})
	r.Edit("a.fk", "fine\n")
	reports(t, r.Edit("b.fk", "sound\nerror old\n"), messages.Checked)
	reports(t, r.Edit("b.fk", "sound\nerror old\nerror old\n"), messages.Checked, "b.fk:3 old")
}
