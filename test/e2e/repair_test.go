package e2e

import (
	"testing"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestTroubleWithAQuickFixCostsNeitherTheReportNorTheServer(t *testing.T) {
	t.Parallel()
	const offersFixes = `{"textDocumentSync":1,"hoverProvider":true,"diagnosticProvider":true,"codeActionProvider":true}`
	for _, command := range []string{"fail -32603 broken", "reply 7", "gate never"} {
		t.Run(command, func(t *testing.T) {
			r := rig(t, fake.Setup{Script: script.Script{Capabilities: offersFixes, OnFix: "mark asked & " + command}})
			report := r.Edit("a.fk", "error one\n")
			reports(t, report, messages.Checked, "a.fk:1 one")
			kit.Equal(t, "the line", report.Diagnostics[0].SourceLine, "error one")
			// On a busy machine the time for the question may pass before it is sent.
			kit.Eventually(t, "the fake is asked", func() bool {
				r.Edit("a.fk", "")
				r.Edit("a.fk", "error one\n")
				return r.Scratches("mark-asked") != nil
			})
			reports(t, r.Edit("a.fk", "error two\n"), messages.Checked, "a.fk:1 two")
			kept(t, r)
		})
	}
}

func TestOnlyANewErrorDrawsAQuestionAboutFixes(t *testing.T) {
	const offersFixes = `{"textDocumentSync":1,"hoverProvider":true,"diagnosticProvider":true,"codeActionProvider":true}`
	r := rig(t, fake.Setup{Files: "-- a.fk --\nerror old\n", Script: script.Script{Capabilities: offersFixes}})
	report := r.Edit("a.fk", "error old\nwarning new\n")
	reports(t, report, messages.Checked, "a.fk:2 new")
	kit.Equal(t, "the warning's line", report.Diagnostics[0].SourceLine, "")
	lacks(t, r.Do("history"), "codeAction")
}
