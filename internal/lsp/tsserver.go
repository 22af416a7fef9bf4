package lsp

import (
	"encoding/json"
	"fmt"
)

// This file serves only the benchmark's bare client. The engine uses internal/lang/typescript/server.

func (TSServerParams) params() {}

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
		list[i] = Diagnostic{Range: Range{position(d.Start), position(d.End)}, Code: d.Code, Source: "typescript", Message: Markup(d.Text)}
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
