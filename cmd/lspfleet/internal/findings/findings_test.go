package findings

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var awkward = Findings{
	Problems: []messages.Diagnostic{
		{Path: "a:b,c #%é.go", Range: messages.Range{Line: 2, Column: 3, EndLine: 2, EndColumn: 5}, Severity: messages.SeverityError, Source: "vet", Code: "x::y", Message: "100%0A\r\n::stop-commands::x {0} [a](b)"},
		{Path: "b.go", Range: messages.Range{Line: 1, Column: 9, EndLine: 4, EndColumn: 2}, Severity: messages.SeverityHint, Message: "[]int"},
	},
	Gaps: []string{"one\n::two"},
}

func TestGitHub(t *testing.T) {
	kit.Equal(t, "commands", strings.Join(awkward.GitHub(), "\n"), strings.TrimSpace(`
::error title=Not fully checked::one%0A::two
::error file=a%3Ab%2Cc #%25é.go,line=2,endLine=2,col=3,endColumn=5,title=vet/x%3A%3Ay::100%250A%0D%0A::stop-commands::x {0} [a](b)
::notice file=b.go,line=1,endLine=4,title=problem::[]int`))
}

func TestGitHubShowsGapsAndErrorsInItsFirstTen(t *testing.T) {
	many := Findings{Problems: slices.Repeat(awkward.Problems[:1], 12), Gaps: append(slices.Repeat([]string{"a gap"}, 11), "the last gap")}
	shown := strings.Join(many.GitHub()[:10], "\n")
	kit.Contains(t, shown, "title=Not fully checked::a gap", "the last gap")
	kit.Equal(t, "errors", strings.Count(shown, "::error file="), 9)
}

func TestSARIF(t *testing.T) {
	log, err := json.Marshal(awkward.SARIF("v1"))
	kit.Check(t, err)
	kit.Contains(t, string(log),
		`"driver":{"name":"lspfleet","version":"v1","rules":[{"id":"vet/x::y"},{"id":"problem"}]}`,
		`"invocations":[{"executionSuccessful":false,"toolExecutionNotifications":[{"level":"error","message":{"text":"one\n::two"}}]}]`,
		`{"ruleId":"vet/x::y","level":"error","message":{"text":"100%0A\r\n::stop-commands::x {{0}} \\[a\\](b)"}`,
		`"uri":"./a:b,c%20%23%25%C3%A9.go","uriBaseId":"%SRCROOT%"},"region":{"startLine":2,"startColumn":3,"endLine":2,"endColumn":5}`,
		`"level":"note","message":{"text":"[]int"}`)
	// An empty list says that the tool ran and found nothing. null would not.
	log, err = json.Marshal(Findings{}.SARIF("v1"))
	kit.Check(t, err)
	kit.Contains(t, string(log), `"results":[]`, `"executionSuccessful":true`)
}
