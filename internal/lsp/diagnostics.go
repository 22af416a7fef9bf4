package lsp

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// This file decodes diagnostics, whether a server pushes them or is asked for them.

// The severities of a diagnostic.
const (
	SeverityError       = 1
	SeverityWarning     = 2
	SeverityInformation = 3
	SeverityHint        = 4
)

// A Diagnostic is a problem in a document.
type Diagnostic struct {
	Range Range `json:"range"`
	// Severity is 0 if it was left out.
	Severity int    `json:"severity,omitempty"`
	Code     Scalar `json:"code,omitempty"`
	Source   string `json:"source,omitempty"`
	Message  Markup `json:"message"`
	// Related and Data stay raw, since few problems get a repair. Data goes back to the server with a question about it.
	Related json.RawMessage `json:"relatedInformation,omitempty"`
	Data    json.RawMessage `json:"data,omitempty"`
}

// A Scalar is a value that may be a string or a number.
type Scalar string

// UnmarshalJSON keeps a number's digits, and ignores any other type.
func (s *Scalar) UnmarshalJSON(raw []byte) error {
	c := first(raw)
	switch {
	case c == '"':
		return json.Unmarshal(raw, (*string)(s))
	case c == '-' || '0' <= c && c <= '9':
		*s = Scalar(raw)
	}
	return nil
}

// Published are the parameters of textDocument/publishDiagnostics. The list
// stays raw, since most pushes are never looked at.
type Published struct {
	URI         string          `json:"uri"`
	Version     *int32          `json:"version"`
	Diagnostics json.RawMessage `json:"diagnostics"`
}

// Empty reports whether the push lists nothing.
func (p Published) Empty() bool {
	rest, isList := bytes.CutPrefix(bytes.TrimSpace(p.Diagnostics), []byte("["))
	return !isList || first(rest) == ']'
}

// DecodePublished decodes the list of a push. Some servers send null
// for an empty one.
func DecodePublished(raw json.RawMessage) (list []Diagnostic, err error) {
	if raw == nil {
		return nil, missing("diagnostics")
	}
	err = json.Unmarshal(raw, &list)
	return list, err
}

// DecodePulled decodes the reply to textDocument/diagnostic. The engine sends
// no previous result id, so only a full report is an answer. Some servers leave its
// kind empty.
func DecodePulled(raw json.RawMessage) ([]Diagnostic, error) {
	var report struct {
		Kind  string          `json:"kind"`
		Items json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(raw, &report); err != nil {
		return nil, err
	}
	if report.Kind != "" && report.Kind != "full" {
		return nil, fmt.Errorf("it is of kind %.20q, not a full report", report.Kind)
	}
	return DecodePublished(report.Items)
}
