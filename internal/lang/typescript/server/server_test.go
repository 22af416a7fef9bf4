package server

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestRequestHasItsRequiredMembers(t *testing.T) {
	const want = `{"command":"typescript.tsserverRequest","arguments":["r",{"file":"u"},{"executionTarget":0}]}`
	if got, err := json.Marshal(tsserverRequest("r", "u").Params); err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

const suggestion = `{"success":true,"body":[
	{"start":{"line":2,"offset":3},"end":{"line":4,"offset":5},"text":"m","code":7,"category":"suggestion"}]}`

var badReplies = []string{"null", `{"success":true}`, `{"success":false,"body":[]}`, "", "7", "true", `"x"`, "{"}

func TestReplies(t *testing.T) {
	span := lsp.Range{Start: lsp.Position{Line: 1, Character: 2}, End: lsp.Position{Line: 3, Character: 4}}
	for reply, want := range map[string][]lsp.Diagnostic{
		`{"success":true,"body":[]}`: {},
		suggestion:                   {{Range: span, Severity: 4, Code: "7", Source: "typescript", Message: "m"}},
	} {
		if got, err := decodeDiagnostics([]byte(reply)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v; want %+v", reply, got, err, want)
		}
	}
	for _, reply := range badReplies {
		if got, err := decodeDiagnostics([]byte(reply)); err == nil {
			t.Errorf("%s passed for %+v", reply, got)
		}
	}
}

func TestNoBadReplyPassesForGuessedSettings(t *testing.T) {
	for _, reply := range badReplies {
		_, errOfNative := decodeNativeProject([]byte(reply))
		_, errOfTSServer := decodeTSServerProject([]byte(reply))
		if errOfNative == nil || errOfTSServer == nil {
			t.Errorf("%s gave the errors %v and %v", reply, errOfNative, errOfTSServer)
		}
	}
}

// FuzzReplies holds that nothing malformed passes for "no problems".
func FuzzReplies(f *testing.F) {
	f.Add([]byte(suggestion))
	for _, reply := range badReplies {
		f.Add([]byte(reply))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		list, err := decodeDiagnostics(data)
		if err != nil {
			return
		}
		var reply struct{ Body []json.RawMessage }
		if err := json.Unmarshal(data, &reply); err != nil || len(list) != len(reply.Body) {
			t.Fatalf("problems are lost: %q", data)
		}
	})
}

func TestOnlyTheConfigurationsOwnErrorsAreKept(t *testing.T) {
	const output = `../mirror/tsconfig.json(2,3): error TS5023: Unknown option.
../mirror/a.ts(1,1): error TS1005: Expected.
error TS18003: No inputs were found.
error TS5083: Cannot read file '/mirror/base.json'.
`
	p := quirks.ProjectFile{File: &workspace.File{Path: "tsconfig.json"}, Root: "/root", MaxMessageChars: 100}
	var got []string
	for _, d := range configErrors(p, "/mirror", output) {
		got = append(got, fmt.Sprintf("%d:%d %s %s", d.Line, d.Column, d.Code, d.Message))
	}
	if want := []string{"2:3 5023 Unknown option.", "1:1 5083 Cannot read file 'base.json'."}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAPluginsFindingIsLeftOut(t *testing.T) {
	list, err := decodeDiagnostics([]byte(`{"success":true,"body":[{"code":71011,"category":"error"},{"code":7016,"category":"error"}]}`))
	if err != nil || len(list) != 1 || list[0].Code != "7016" {
		t.Errorf("got %+v, %v", list, err)
	}
}
