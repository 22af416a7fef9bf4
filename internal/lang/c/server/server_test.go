package server

import (
	"encoding/json"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestAChangeAsksForDiagnosticsAtOnce(t *testing.T) {
	const want = `{"textDocument":{"uri":"u"},"wantDiagnostics":true}`
	got, err := json.Marshal(withoutDebounce(lsp.DocumentParams{TextDocument: lsp.Document{URI: "u"}}))
	if err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestGivingUpIsAGapAndNoError(t *testing.T) {
	r := review(quirks.Checked{
		File:        &workspace.File{Text: "#include <a.h>\n"},
		LanguageID:  "c",
		Diagnostics: []messages.Diagnostic{{Code: "fatal_too_many_errors"}, {Code: "other"}},
	})
	if len(r.Diagnostics) != 1 || r.Diagnostics[0].Code != "other" || len(r.Gaps) != 1 {
		t.Errorf("got %+v", r)
	}
}
