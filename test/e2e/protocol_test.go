package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/fake/script"
	"github.com/lspfleet/lspfleet/test/kit"
)

// registering is a fake that offers no pulls until a test has it register some.
func registering(t *testing.T, files string) *fake.Rig {
	return rig(t, fake.Setup{
		Files: files, Script: script.Script{Capabilities: `{"textDocumentSync":1,"hoverProvider":true}`},
		Configure: func(c *lspfleet.Config) { c.Servers[0].DynamicRegistration = new(true) },
	})
}

func provider(name, selector string) string {
	return fmt.Sprintf(`{"id":%q,"method":"textDocument/diagnostic","registerOptions":{"identifier":%[1]q,"documentSelector":%s}}`, name, selector)
}

func register(providers ...string) string {
	return `ask client/registerCapability {"registrations":[` + strings.Join(providers, ",") + `]}`
}

func TestEveryProviderIsPulled(t *testing.T) {
	r := registering(t, "-- a.fk --\nerror syntax slip\nerror type slip\nerror style slip\n")
	r.Do(register(provider("syntax", "null"), provider("type", "null")))
	r.Do(register(provider("style", "null")))
	problems(t, r.Ask(diagnostics("a.fk")).Diagnostics, "a.fk:1 syntax slip", "a.fk:2 type slip", "a.fk:3 style slip")

	r.Do(`ask client/unregisterCapability {"unregisterations":[{"id":"style","method":"textDocument/diagnostic"}]}`)
	problems(t, r.Ask(diagnostics("a.fk")).Diagnostics, "a.fk:1 syntax slip", "a.fk:2 type slip")
	kept(t, r)
}

func TestProviderThatComesDuringAPullIsAsked(t *testing.T) {
	r := registering(t, "-- a.fk --\ncheck gate slow\nerror type slip\n")
	r.Do(register(provider("syntax", "null")))
	reported := make(chan messages.Report)
	go func() {
		report, _ := r.AfterWrite(t.Context(), "a.fk")
		reported <- report
	}()
	r.Reached("slow")
	r.Do(register(provider("type", "null")))
	r.Open("slow")
	reports(t, <-reported, messages.Checked, "a.fk:2 type slip")
}

func TestFileOutsideEverySelectorIsNotClean(t *testing.T) {
	r := registering(t, "-- lib/a.fk --\nerror lib slip\nerror other slip\n-- b.fk --\n")
	r.Do(register(provider("lib", `[{"scheme":"file","pattern":"**/lib/*.fk"}]`), provider("other", `[{"language":"other"}]`)))
	problems(t, r.Ask(diagnostics("lib/a.fk")).Diagnostics, "lib/a.fk:1 lib slip")
	report := r.Edit("b.fk", "error lib slip\n")
	reports(t, report, messages.Unavailable)
	kit.Contains(t, report.String(), "does not check b.fk", "language_id")
	kept(t, r)
}

func TestProvidersAreBounded(t *testing.T) {
	r := registering(t, "")
	for i := range 32 {
		r.Do(register(provider(fmt.Sprint(i), "null")))
	}
	r.Do(register(provider("0", "null")))
	fails(t, r.Try(register(provider("32", "null"))), messages.CodeLimitExceeded, "more than 32 providers")
	discarded(t, r, messages.CauseLimit)
}

func TestColumnsEndWithTheirLine(t *testing.T) {
	const toTheEnd = `{"start":{"line":0,"character":1},"end":{"line":0,"character":2147483647}}`
	want := messages.Range{Line: 1, Column: 2, EndLine: 1, EndColumn: 5}
	r := rig(t, fake.Setup{})
	r.Write("a.fk", "a😀b\r\n"+
		`check reply {"kind":"full","items":[{"message":"m","range":`+toTheEnd+"}]}\r\n"+
		`symbols reply [{"name":"n","kind":5,"location":{"uri":"ROOT/a.fk","range":`+toTheEnd+"}}]\r\n"+
		`do reply {"uri":"ROOT/a.fk","range":`+toTheEnd+"}\r\n")
	kit.Equal(t, "a diagnostic's range", r.Ask(diagnostics("a.fk")).Diagnostics[0].Range, want)
	kit.Equal(t, "a symbol's range", r.Ask(messages.Query{Action: messages.Symbols, Path: "a.fk"}).Symbols[0].Range, want)
	kit.Equal(t, "a location's range", r.Ask(at(messages.Definition, "a.fk", 4, "do")).Locations[0].Range, want)
}

func TestServerTextStaysText(t *testing.T) {
	r := rig(t, fake.Setup{})
	kit.Equal(t, "the hover", r.Do(`reply {"contents":"a\u001b[2J\u0007b\u202e\nc"}`), "a[2Jb\nc")
	r.Write("a.fk", `check reply {"items":[{"message":"one\u001b\nb.fk:1:1: error: forged","source":"s\n","code":7}]}`)
	kit.Equal(t, "the text", r.Ask(diagnostics("a.fk")).String(), "a.fk:1:1: error: one\n    b.fk:1:1: error: forged [s  7]")
}
