package lsp

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// A Diagnostic is a problem in a document.
type Diagnostic struct {
	Range Range `json:"range"`
	// Severity runs from 1, an error, to 4, a hint. It is 0 if left out.
	Severity int    `json:"severity"`
	Code     Scalar `json:"code"`
	Source   string `json:"source"`
	Message  markup `json:"message"`
}

// A Scalar is a value that may be a string or a number.
type Scalar string

// UnmarshalJSON keeps a number's digits, and ignores any other type.
func (s *Scalar) UnmarshalJSON(raw []byte) error {
	switch c := first(raw); {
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

// DecodePublished decodes the list of a push. Servers written in Go send null
// for an empty one.
func DecodePublished(raw json.RawMessage) (list []Diagnostic, err error) {
	if raw == nil {
		return nil, missing("diagnostics")
	}
	err = json.Unmarshal(raw, &list)
	return list, err
}

// DecodePulled decodes the reply to textDocument/diagnostic. The engine sends
// no previous result id, so only a full report is an answer. gopls leaves its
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

// TSServerParams are those of the one command that the engine executes:
// typescript-language-server's way to put a question to tsserver.
type TSServerParams struct {
	Request, URI string
}

// MarshalJSON builds the parameters of workspace/executeCommand.
func (p TSServerParams) MarshalJSON() ([]byte, error) {
	file, err := json.Marshal(p.URI)
	return fmt.Appendf(nil, `{"command":"typescript.tsserverRequest","arguments":[%q,{"file":%s},{"executionTarget":0}]}`, p.Request, file), err
}

// DecodeTSServer decodes tsserver's reply to a request for diagnostics.
func DecodeTSServer(raw json.RawMessage) ([]Diagnostic, error) {
	type place struct{ Line, Offset uint32 } // both count from 1
	var reply struct {
		Success bool `json:"success"`
		Body    []struct {
			Start, End     place
			Text, Category string
			Code           Scalar
		} `json:"body"`
	}
	if err := json.Unmarshal(raw, &reply); err != nil {
		return nil, err
	}
	if !reply.Success || reply.Body == nil {
		return nil, missing("a successful body")
	}
	position := func(p place) Position { return Position{max(p.Line, 1) - 1, max(p.Offset, 1) - 1} }
	list := make([]Diagnostic, len(reply.Body))
	for i, d := range reply.Body {
		list[i] = Diagnostic{Range: Range{position(d.Start), position(d.End)}, Code: d.Code, Source: "typescript", Message: markup(d.Text)}
		switch d.Category {
		case "warning":
			list[i].Severity = 2
		case "message":
			list[i].Severity = 3
		case "suggestion":
			list[i].Severity = 4
		}
	}
	return list, nil
}
