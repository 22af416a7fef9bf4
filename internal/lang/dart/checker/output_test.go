package checker

import (
	"fmt"
	"slices"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/internal/lang/dart/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const printed = `Analyzing shop...

  error - lib/a - b.dart:3:40 - One - and:
two. - invalid_assignment
           - It is declared at lib/c.dart:1:5.
warning - lib/a.dart:1:2 - Unused. - unused_import
   info - lib/a.dart:2:1 - Style. - prefer_final

3 issues found.
`

func TestWhatFailsTheRunIsAnError(t *testing.T) {
	for flag, severities := range map[string][2]string{
		"":                    {"error", "warning"},
		"--no-fatal-warnings": {"warning", "warning"},
		"--fatal-infos":       {"error", "error"},
	} {
		problems, err := readOutput(verdict.Output{Stdout: printed, ExitCode: 3}, "shop", []string{flag})
		var got []string
		for _, d := range problems {
			got = append(got, fmt.Sprintf("%s:%d:%d %s %s %s", d.Path, d.Line, d.Column, d.Severity, d.Code, d.Message))
		}
		want := []string{
			"shop/lib/a - b.dart:3:40 error invalid_assignment One - and:\ntwo.",
			"shop/lib/a.dart:1:2 " + severities[0] + " unused_import Unused.",
			"shop/lib/a.dart:2:1 " + severities[1] + " prefer_final Style.",
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("with %q: got %q (%v), want %q", flag, got, err, want)
		}
	}
}

func TestOutputThatDoesNotAddUpIsNoAnswer(t *testing.T) {
	for _, output := range []verdict.Output{
		{},
		{Stdout: "1 issue found.\n"},
		{Stdout: "No issues found!\n", ExitCode: 3},
		{Stdout: printed, ExitCode: 4},
	} {
		if _, err := readOutput(output, ".", nil); err == nil {
			t.Errorf("%+v is taken for an answer", output)
		}
	}
}

const events = `{"event":"analysis.errors","params":{"file":"/a.dart","errors":[{"severity":"ERROR","code":"gone"}]}}
{"event":"analysis.errors","params":{"file":"/a.dart","errors":[{"severity":"INFO","type":"TODO"},{"severity":"WARNING","code":"kept"}]}}
`

const lastEvent = `{"event":"server.status","params":{"analysis":{"isAnalyzing":false}}}` + "\n"

func TestEventsCountOnlyOnceTheAnalyzerIsIdle(t *testing.T) {
	problems, err := readEvents(verdict.Output{Stdout: events + lastEvent}, nil)
	if err != nil || !slices.Equal(problems, []messages.Diagnostic{{Path: "/a.dart", Severity: messages.SeverityError, Code: "kept"}}) {
		t.Errorf("got %v, %v", problems, err)
	}
	for _, stdout := range []string{events, `{"event":"server.error"}` + "\n" + lastEvent, `{"id":"2","error":{}}` + "\n" + lastEvent} {
		if _, err := readEvents(verdict.Output{Stdout: stdout}, nil); err == nil {
			t.Errorf("%q is taken for an answer", stdout)
		}
	}
}

func FuzzReadEvents(f *testing.F) {
	f.Add(events)
	f.Fuzz(func(t *testing.T, stdout string) {
		if _, err := readEvents(verdict.Output{Stdout: stdout + "\n" + `{"event":"server.error"}`}, nil); err == nil {
			t.Error("a failure is read as an answer")
		}
	})
}

func FuzzReadOutput(f *testing.F) {
	f.Add(printed)
	f.Fuzz(func(t *testing.T, stdout string) {
		problems, err := readOutput(verdict.Output{Stdout: stdout, ExitCode: 3}, ".", nil)
		if err == nil && !slices.ContainsFunc(problems, func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }) {
			t.Error("a failure is read as clean")
		}
	})
}

func TestAnSDKGetsOnlyTheFlagsThatItKnows(t *testing.T) {
	for version, want := range map[string][]string{
		"":       {"language-server"},
		"2.19.6": {"language-server"},
		"3.9.4":  {"--suppress-analytics", "language-server"},
		"3.12.1": {"--suppress-analytics", "language-server", "--no-plugins"},
	} {
		if got := (environment.SDK{Version: version}).AnalyzerArgs("language-server"); !slices.Equal(got, want) {
			t.Errorf("Dart %q gets %q, want %q", version, got, want)
		}
	}
}
