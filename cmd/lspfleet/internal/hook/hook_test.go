package hook

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func replyWith(r messages.Report) service.Reply { return service.Reply{Reply: wire.Reply{Report: r}} }

func TestTheHookIsSilentOnlyWhenNothingIsWrong(t *testing.T) {
	type report = messages.Report
	const write, command = service.AfterWrite, service.AfterCommand
	file := func(status messages.CheckStatus) []messages.FileStatus {
		return []messages.FileStatus{{Path: "a.go", Status: status}}
	}
	gap := func(code messages.GapCode) []messages.Gap { return []messages.Gap{{Code: code, Text: "why"}} }
	checked, waiting := file(messages.Checked), file(messages.Pending)
	for name, c := range map[string]struct {
		op       service.Op
		report   report
		promised bool
		speaks   bool
	}{
		"no server":           {write, report{Status: messages.Skipped, Files: file(messages.Skipped)}, false, false},
		"clean":               {write, report{Status: messages.Checked, Files: checked, Resolved: 1, Unchanged: 1}, false, false},
		"a clean command":     {command, report{Status: messages.Checked, Files: checked}, false, false},
		"a problem":           {write, report{Status: messages.Checked, Total: 1, Truncated: true}, false, true},
		"stale":               {write, report{Status: messages.Checked, Gaps: gap(messages.GapStale)}, false, true},
		"cut short":           {command, report{Status: messages.Checked, Files: checked, Gaps: gap(messages.GapReach)}, false, true},
		"no baseline":         {write, report{Status: messages.Checked, Gaps: gap(messages.GapNoBaseline)}, false, true},
		"unavailable":         {command, report{Status: messages.Unavailable}, false, true},
		"pending":             {command, report{Status: messages.Pending, Files: waiting}, false, true},
		"pending again":       {write, report{Status: messages.Pending, Files: waiting}, true, true},
		"no longer pending":   {command, report{Status: messages.Checked, Files: checked}, true, true},
		"lost":                {command, report{Status: messages.Pending, Gaps: gap(messages.GapLost)}, false, true},
		"an error stands":     {write, report{Status: messages.Checked, Files: checked, Standing: 1}, false, true},
		"as it did before ls": {command, report{Status: messages.Checked, Standing: 1}, false, false},
	} {
		m := tell(service.Request{Op: c.op}, replyWith(c.report), c.promised, "")
		if (m != message{}) != c.speaks || m.sendBack != "" {
			t.Errorf("%s: got %+v", name, m)
		}
	}
}

func TestTroubleAtTheEndOfATurnIsForTheUser(t *testing.T) {
	review := service.Request{Op: service.Review}
	for _, m := range []message{
		trouble(review, errors.New("no daemon")),
		tell(review, replyWith(messages.Report{Status: messages.Checked, Gaps: []messages.Gap{{Code: messages.GapReach}}}),
			false, ""),
		tell(review, replyWith(messages.Report{Gaps: []messages.Gap{{Code: messages.GapLost}}}), false, ""),
	} {
		kit.Contains(t, m.notice, "NOT")
		kit.Equal(t, "for the model", m.context+m.sendBack, "")
	}
}

func TestALongReportIsFitted(t *testing.T) {
	r := messages.Report{Status: messages.Unavailable, Total: 70, Note: "the last word"}
	for i := range 60 {
		r.Diagnostics = append(r.Diagnostics, messages.Diagnostic{Path: "a.go", Severity: messages.SeverityError, Message: fmt.Sprint(i, strings.Repeat("é", 300))})
	}
	m := tell(service.Request{Op: service.Review}, service.Reply{Reply: wire.Reply{Report: r}, ShouldSendBack: true}, false, "")
	kit.Contains(t, m.sendBack, fmt.Sprintf("showing %d of 70", strings.Count(m.sendBack, "a.go:")), "the last word", "Fix them")
	r.Diagnostics[0].Message = strings.Repeat("é", 20000)
	one := tell(service.Request{Op: service.AfterWrite}, replyWith(r), false, "")
	kit.Contains(t, one.context, "cut short")
	for _, text := range []string{m.sendBack, one.context} {
		if len(text) > maxTextBytes || len(text) < maxTextBytes-1000 || !utf8.ValidString(text) {
			t.Errorf("%d bytes: %.200s", len(text), text)
		}
	}
}

func TestFilesOfAPatch(t *testing.T) {
	patch, _ := json.Marshal("*** Begin Patch\r\n*** Add File: a b.go\r\n+*** Add File: text\n*** Update File: c.go\n*** Move to: d/c.go\n *** Delete File: context\n*** Delete File: e.go\n*** End Patch")
	for _, form := range []string{`%s`, `{"command":%s}`, `{"input":%s}`, `{"patchText":%s}`} {
		kit.Equal(t, form, strings.Join(written(fmt.Appendf(nil, form, patch)), ","), "a b.go,c.go,d/c.go,e.go")
	}
}

func TestAWriteThatNamesNoFileIsTakenForACommand(t *testing.T) {
	r, err := Agents[0].request(envelope{Name: "PostToolUse", Tool: "Write", Input: []byte(`{"file_path":7}`)}, Options{})
	kit.Check(t, err)
	kit.Equal(t, "operation", r.Op, service.AfterCommand)
}

func TestHalfAnEventIsRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		open, agent := io.Pipe()
		defer func() { _ = agent.Close() }()
		half := strings.NewReader(`{"session_id":"s","hook_event_name":"Stop",`)
		_, err := Agents[0].Run(t.Context(), io.MultiReader(half, open), io.Discard, Options{})
		kit.Contains(t, fmt.Sprint(err), "not complete after 2s")
	})
}

type letters struct{}

func (letters) Read(p []byte) (int, error) {
	return copy(p, strings.Repeat("a", min(len(p), 1<<16))), nil
}

func TestAHugeEventTakesBoundedMemoryAndIsNotPassedOver(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		t.Setenv("XDG_CACHE_HOME", t.TempDir())
		run := func(start string) (reply string, err error) {
			var out strings.Builder
			rest := &io.LimitedReader{R: letters{}, N: 260 << 20}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err = Agents[0].Run(t.Context(), io.MultiReader(strings.NewReader(start), rest), &out, Options{Config: "absent.toml"})
			runtime.ReadMemStats(&after)
			if read, used := 260<<20-rest.N, after.TotalAlloc-before.TotalAlloc; read > maxEventBytes || used > 8*maxEventBytes {
				t.Errorf("read %d bytes, and allocated %d", read, used)
			}
			return out.String(), err
		}
		_, err := run(`{"tool_response":"`)
		kit.Contains(t, fmt.Sprint(err), "not a hook event", "larger than")
		reply, _ := run(`{"session_id":"s","hook_event_name":"PostToolUse","tool_name":"Edit","tool_input":{"file_path":"a.go"},"tool_response":"`)
		kit.Contains(t, reply, "a.go", "NOT checked", "no configuration")
	})
}
