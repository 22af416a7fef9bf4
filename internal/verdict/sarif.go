package verdict

import (
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
)

// This file reads the part of SARIF 2.1.0 that says what a checker found.

type sarifRun struct {
	Tool struct {
		Driver struct{ Rules []sarifRule }
	}
	Invocations []sarifInvocation
	Bases       map[string]sarifArtifact `json:"originalUriBaseIds"`
	// Results is nil if the tool did not get as far as looking.
	Results []sarifResult
}

type sarifRule struct {
	ID                   string
	DefaultConfiguration struct{ Level string }
}

type sarifInvocation struct{ ExecutionSuccessful *bool }

func (i sarifInvocation) failed() bool {
	return i.ExecutionSuccessful != nil && !*i.ExecutionSuccessful
}

type sarifArtifact struct {
	URI  string
	Base string `json:"uriBaseId"`
}

type sarifResult struct {
	RuleID, Level, Kind string
	Message             struct{ Text string }
	Suppressions        []struct{}
	Locations           []struct {
		PhysicalLocation struct {
			ArtifactLocation sarifArtifact
			Region           struct{ StartLine, StartColumn, EndLine, EndColumn int }
		}
	}
}

func readSARIF(output Output) (problems []messages.Diagnostic, ok bool) {
	var log struct{ Runs []sarifRun }
	if err := json.Unmarshal([]byte(output.Stdout), &log); err != nil || len(log.Runs) == 0 {
		return nil, false
	}
	for _, run := range log.Runs {
		if run.Results == nil || len(run.Results) == 0 && slices.ContainsFunc(run.Invocations, sarifInvocation.failed) {
			return nil, false
		}
		for _, result := range run.Results {
			if cmp.Or(result.Kind, "fail") == "fail" && len(result.Suppressions) == 0 {
				problems = append(problems, run.problem(result))
			}
		}
	}
	return problems, true
}

func (run sarifRun) problem(result sarifResult) messages.Diagnostic {
	level := result.Level
	for _, rule := range run.Tool.Driver.Rules {
		if rule.ID == result.RuleID {
			level = cmp.Or(level, rule.DefaultConfiguration.Level)
		}
	}
	d := messages.Diagnostic{
		Severity: severityOf(cmp.Or(level, "warning")),
		Code:     result.RuleID,
		Message:  cmp.Or(result.Message.Text, result.RuleID),
	}
	if len(result.Locations) > 0 {
		at := result.Locations[0].PhysicalLocation
		d.Path = run.path(at.ArtifactLocation)
		region := at.Region
		d.Range = messages.Range{Line: region.StartLine, Column: region.StartColumn, EndLine: region.EndLine, EndColumn: region.EndColumn}
	}
	return d
}

func (run sarifRun) path(artifact sarifArtifact) string {
	uri := artifact.URI
	if !strings.HasPrefix(uri, "file:") {
		uri = run.Bases[artifact.Base].URI + uri
	}
	if file, ok := lsp.Path(uri); ok {
		return file
	}
	if file, err := url.PathUnescape(uri); err == nil {
		return file
	}
	return uri
}
