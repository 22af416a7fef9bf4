package reported

import (
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestOneContradictionDoesNotSilenceABroadKind(t *testing.T) {
	missing := func(name string) messages.Diagnostic {
		return messages.Diagnostic{Path: "a.ts", Source: "ts", Code: "2304", Message: "Cannot find name " + name}
	}
	ruled := Ruled{Project: "p", Owns: func(string) bool { return true }}
	var p Precedents
	p.Add(missing("a"), ruled)
	if !p.Contradict(missing("a"), true) || p.Contradict(missing("b"), true) {
		t.Error("want only the very same error to be contradicted")
	}
	ruled.IsShared = true
	p.Add(missing("a"), ruled)
	if p.Contradict(missing("a"), true) {
		t.Error("an error that has since been confirmed is still contradicted")
	}
}
