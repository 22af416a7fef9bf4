package hook

import (
	"errors"
	"testing"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestANoticeIsRepeatedOnlyIfItMayBeNews(t *testing.T) {
	type report = messages.Report
	review, write := service.Request{Op: service.Review}, service.Request{Op: service.AfterWrite}
	leftOut := []messages.Gap{{Code: messages.GapNotJudged, Text: "a.mjs"}}
	late := []messages.Gap{leftOut[0], {Code: messages.GapPending}}
	files := []messages.FileStatus{{Path: "a.ts", Status: messages.Checked}}
	verdicts := []messages.Verdict{{Checker: "check", Status: messages.Checked}}
	told := notes{}.after(review, replyWith(report{Gaps: leftOut}))

	for name, c := range map[string]struct {
		request service.Request
		report  report
		isKnown bool
	}{
		"the same review":        {review, report{Gaps: leftOut}, true},
		"a prompt":               {service.Request{Op: service.BeforeTurn}, report{}, true},
		"a write of no source":   {write, report{Status: messages.Skipped}, true},
		"a write that is judged": {write, report{Status: messages.Checked, Files: files, Verdicts: verdicts}, true},
		"a write into the gap":   {write, report{Status: messages.Unavailable, Files: files, Verdicts: verdicts, Gaps: leftOut}, false},
		"only a server's word":   {write, report{Status: messages.Checked, Files: files}, false},
		"a quiet write":          {service.Request{Op: service.AfterWrite, Quiet: true}, report{}, false},
		"a review with no gap":   {review, report{Status: messages.Checked}, false},
		"a review that is late":  {review, report{Gaps: late}, false},
	} {
		kit.Equal(t, "after "+name, told.after(c.request, replyWith(c.report)).hasTold(report{Gaps: leftOut}), c.isKnown)
	}
	kit.Equal(t, "after a failure", told.afterError(write, errors.New("no daemon")).hasTold(report{Gaps: leftOut}), false)
	kit.Equal(t, "with a problem", told.hasTold(report{Gaps: leftOut, Total: 1}), false)
	kit.Equal(t, "a late verdict, twice", told.after(review, replyWith(report{Gaps: late})).hasTold(report{Gaps: late}), false)
}
