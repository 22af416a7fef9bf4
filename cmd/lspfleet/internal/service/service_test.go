package service

import (
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestCallsSideBySideShareARescan(t *testing.T) {
	const callers = 20
	var rescans shared
	var group sync.WaitGroup
	runs, began, finish := 0, make(chan struct{}), make(chan struct{})
	group.Go(func() { rescans.do(func() bool { close(began); <-finish; return true }) })
	<-began
	for range callers {
		// The first of these fails, and so serves no other.
		group.Go(func() { rescans.do(func() bool { runs++; return runs > 1 }) })
	}
	kit.Eventually(t, "all have asked", func() bool { return rescans.asked.Load() == callers+1 })
	close(finish)
	group.Wait()
	kit.Equal(t, "runs after the one that began too early", runs, 2)
}

func TestAnAgentIsSentBackOnceForEachError(t *testing.T) {
	review := func(severity messages.Severity, texts ...string) (r messages.Report) {
		r.Status = messages.Checked
		for i, text := range texts {
			r.Diagnostics = append(r.Diagnostics, messages.Diagnostic{Path: "a.go", Range: messages.Range{Line: len(texts) - i}, Severity: severity, Message: text, ID: text})
		}
		return r
	}
	errors := func(texts ...string) messages.Report { return review(messages.SeverityError, texts...) }
	unsure := errors("maybe old")
	unsure.Files = []messages.FileStatus{{Path: "a.go", NoBaseline: true}}
	others := errors("maybe another's")
	others.Diagnostics[0].MayBeOthers = true
	cut := errors("three")
	cut.Truncated = true
	var last Request
	for _, step := range []struct {
		name          string
		review        messages.Report
		already, want bool
	}{
		{"a warning", review(messages.SeverityWarning, "w"), false, false},
		{"no baseline", unsure, false, false},
		{"an unknown author", others, false, false},
		{"after another hook sent it back", errors("one"), true, false},
		{"an error", errors("one"), false, true},
		{"straight after, even for another", errors("one", "two"), false, false},
		{"the next turn, for that other", errors("one", "two"), false, true},
		{"straight after", errors("one", "two"), true, false},
		{"a later turn", errors("two", "one"), false, false},
		{"all fixed", errors(), false, false},
		{"broken anew", errors("one"), false, true},
		{"straight after", errors("one"), true, false},
		{"a second that reads alike", errors("one", "one"), false, true},
		{"a list that is cut, straight after", cut, true, false},
		{"what that left out", errors("one", "one"), false, false},
	} {
		last.WasJustSentBack = last.WasJustSentBack || step.already
		last.WasJustSentBack, last.SentBackIDs = sendBack(step.review, last)
		kit.Equal(t, step.name, last.WasJustSentBack, step.want)
	}
}
