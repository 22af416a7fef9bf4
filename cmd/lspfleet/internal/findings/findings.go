// Package findings writes the outcome of a check in the formats that CI systems
// read. Text from files and servers stays text in each.
package findings

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// Findings are the outcome of a check. Paths are relative to the workspace.
type Findings struct {
	Problems []messages.Diagnostic
	// Gaps say what was not checked, and Notes what else a reader should know.
	Gaps, Notes []string
}

func rule(d messages.Diagnostic) string {
	return cmp.Or(strings.Trim(d.Source+"/"+d.Code, "/"), "problem")
}

// level is a severity's name in a format that has three, of which least is the mildest.
func level(s messages.Severity, least string) string {
	if s == messages.SeverityError || s == messages.SeverityWarning {
		return string(s)
	}
	return least
}

var (
	githubText     = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	githubProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHub returns workflow commands, one a line, which GitHub Actions shows as
// annotations. It shows only a step's first 10 of each level. So the gaps come
// first, and take one place between them, which leaves the rest to the errors.
func (f Findings) GitHub() (lines []string) {
	if len(f.Gaps) > 0 {
		lines = append(lines, "::error title=Not fully checked::"+githubText.Replace(strings.Join(f.Gaps, "\n")))
	}
	if len(f.Notes) > 0 {
		lines = append(lines, "::notice title=lspfleet::"+githubText.Replace(strings.Join(f.Notes, "\n")))
	}
	for _, d := range f.Problems {
		place := fmt.Sprintf("line=%d,endLine=%d", d.Line, max(d.Line, d.EndLine))
		// GitHub takes columns only within one line.
		if d.EndLine <= d.Line {
			place += fmt.Sprintf(",col=%d,endColumn=%d", d.Column, max(d.Column, d.EndColumn))
		}
		lines = append(lines, fmt.Sprintf("::%s file=%s,%s,title=%s::%s",
			level(d.Severity, "notice"), githubProperty.Replace(d.Path), place, githubProperty.Replace(rule(d)), githubText.Replace(d.Message)))
	}
	return lines
}

// A Log is the part of SARIF 2.1.0 that a check needs.
type Log struct {
	Schema  string `json:"$schema"`
	Version string `json:"version"`
	Runs    []run  `json:"runs"`
}

type run struct {
	Tool struct {
		Driver struct {
			Name    string       `json:"name"`
			Version string       `json:"version"`
			Rules   []descriptor `json:"rules"`
		} `json:"driver"`
	} `json:"tool"`
	Invocations []invocation `json:"invocations"`
	ColumnKind  string       `json:"columnKind"`
	Results     []entry      `json:"results"`
}

type descriptor struct {
	ID string `json:"id"`
}

type invocation struct {
	Successful    bool    `json:"executionSuccessful"`
	Notifications []entry `json:"toolExecutionNotifications,omitempty"`
}

// An entry is a result, or with no rule and location a notification.
type entry struct {
	Rule      string     `json:"ruleId,omitempty"`
	Level     string     `json:"level"`
	Message   message    `json:"message"`
	Locations []location `json:"locations,omitempty"`
}

type message struct {
	Text string `json:"text"`
}

type location struct {
	Physical struct {
		Artifact struct {
			URI  string `json:"uri"`
			Base string `json:"uriBaseId"`
		} `json:"artifactLocation"`
		Region struct {
			Line      int `json:"startLine"`
			Column    int `json:"startColumn"`
			EndLine   int `json:"endLine,omitempty"`
			EndColumn int `json:"endColumn,omitempty"`
		} `json:"region"`
	} `json:"physicalLocation"`
}

// literal escapes what SARIF would take for a placeholder, {0}, or a link, [a](b).
func literal(text string) message {
	if strings.Contains(text, "](") {
		text = strings.NewReplacer(`\`, `\\`, "[", `\[`, "]", `\]`).Replace(text)
	}
	return message{strings.NewReplacer("{", "{{", "}", "}}").Replace(text)}
}

func locationOf(d messages.Diagnostic) (at location) {
	artifact := &at.Physical.Artifact
	artifact.URI = (&url.URL{Path: d.Path}).String()
	artifact.Base = "%SRCROOT%"
	region := &at.Physical.Region
	region.Line = max(d.Line, 1)
	region.Column = max(d.Column, 1)
	region.EndLine = d.EndLine
	region.EndColumn = d.EndColumn
	return at
}

// SARIF returns a log with one run, by that version of the command.
func (f Findings) SARIF(version string) Log {
	r := run{ColumnKind: "utf16CodeUnits", Results: []entry{}}
	driver := &r.Tool.Driver
	driver.Name = "lspfleet"
	driver.Version = version
	driver.Rules = []descriptor{}
	for _, d := range f.Problems {
		r.Results = append(r.Results, entry{rule(d), level(d.Severity, "note"), literal(d.Message), []location{locationOf(d)}})
		if !slices.Contains(driver.Rules, descriptor{rule(d)}) {
			driver.Rules = append(driver.Rules, descriptor{rule(d)})
		}
	}
	call := invocation{Successful: len(f.Gaps) == 0}
	for _, gap := range f.Gaps {
		call.Notifications = append(call.Notifications, entry{Level: "error", Message: literal(gap)})
	}
	for _, note := range f.Notes {
		call.Notifications = append(call.Notifications, entry{Level: "note", Message: literal(note)})
	}
	r.Invocations = []invocation{call}
	return Log{"https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json", "2.1.0", []run{r}}
}
