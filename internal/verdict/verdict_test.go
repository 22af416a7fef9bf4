package verdict

import (
	"fmt"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const fullPattern = `^(?P<path>[^:]+):(?P<line>\d+):(?P<column>\d+): (?P<severity>\w+): (?P<message>.*) \[(?P<code>.*)\]`

func listed(problems []messages.Diagnostic) string { return fmt.Sprint(problems) }

func TestPattern(t *testing.T) {
	pattern, err := compilePattern(fullPattern)
	if err != nil {
		t.Fatal(err)
	}
	problems, _ := pattern.read(Output{Stdout: "banner\na.x:1:2: Warning: one [W1]", Stderr: "b.x:3:4: fatal: two [E2]\n"})
	if got := listed(problems); got != "[a.x:1:2: warning: one [W1] b.x:3:4: error: two [E2]]" {
		t.Error(got)
	}
}

const sarifLog = `{"runs": [{
	"tool": {"driver": {"rules": [{"id": "R1", "defaultConfiguration": {"level": "error"}}]}},
	"originalUriBaseIds": {"SRC": {"uri": "src/"}},
	"results": [
		{"ruleId": "R1", "message": {"text": "by its rule"},
		 "locations": [{"physicalLocation": {"artifactLocation": {"uri": "a%20b.x", "uriBaseId": "SRC"},
		  "region": {"startLine": 2, "startColumn": 3}}}]},
		{"ruleId": "R2", "message": {"text": "no level"}},
		{"ruleId": "R1", "message": {"text": "suppressed"}, "suppressions": [{"kind": "inSource"}]},
		{"ruleId": "R1", "message": {"text": "passed"}, "kind": "pass"}
	]}]}`

func TestSARIF(t *testing.T) {
	problems, ok := readSARIF(Output{Stdout: sarifLog})
	if got := listed(problems); !ok || got != "[src/a b.x:2:3: error: by its rule [R1] 0:0: warning: no level [R2]]" {
		t.Error(ok, got)
	}
	if _, ok := readSARIF(Output{Stdout: `{"runs": [{"results": []}]}`}); !ok {
		t.Error("a clean log cannot be read")
	}
	for _, text := range []string{"", "{}", "ok", `{"runs": [{}]}`,
		`{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}`} {
		if _, ok := readSARIF(Output{Stdout: text}); ok {
			t.Errorf("%q passes for clean", text)
		}
	}
}

func TestColumns(t *testing.T) {
	lines := position.NewMapper("é😀x\r\n")
	for unit, column := range map[ColumnUnit]int{Bytes: 7, Characters: 3, UTF16Units: 4} {
		got := inReportUnits(messages.Range{Line: 1, Column: column}, unit, lines)
		if got != (messages.Range{Line: 1, Column: 4, EndLine: 1, EndColumn: 4}) {
			t.Errorf("unit %d: %+v", unit, got)
		}
	}
}

func FuzzOutput(f *testing.F) {
	f.Add(sarifLog)
	f.Add("a.x:99999999999999999999:2: error: one [E]")
	pattern, err := compilePattern(fullPattern)
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, text string) {
		byPattern, _ := pattern.read(Output{Stdout: text})
		bySARIF, _ := readSARIF(Output{Stdout: text})
		for _, d := range append(byPattern, bySARIF...) {
			for _, unit := range []ColumnUnit{Bytes, Characters} {
				r := inReportUnits(d.Range, unit, position.NewMapper(text))
				if r.Line < 1 || r.Column < 1 || r.EndLine < r.Line {
					t.Errorf("the range is %+v", r)
				}
			}
		}
		if quoted := Unreadable(Output{Stderr: text}).Error(); len(quoted) > 2*maxQuotedBytes || !strings.HasPrefix(quoted, "it exited") {
			t.Errorf("the quote has %d bytes", len(quoted))
		}
	})
}
