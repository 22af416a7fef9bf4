package server

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/codes"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file is diagnostics = "tsserver". typescript-language-server offers no pulls,
// but has a command that puts a question to the tsserver behind it.

const pullName = "tsserver"

func pullRequests(uri string) []quirks.Request {
	return []quirks.Request{tsserverRequest("syntacticDiagnosticsSync", uri), tsserverRequest("semanticDiagnosticsSync", uri)}
}

// reloadRequest is the only thing that makes tsserver resolve an import anew. Before TypeScript 5.6 it gets
// no answer, and a server that expected one would send tsserver nothing more.
func reloadRequest(uri string) quirks.Request {
	return tsserverCommand("reloadProjects", uri, "", `,"expectsResult":false`)
}

func tsserverRequest(name, uri string) quirks.Request { return tsserverCommand(name, uri, "", "") }

// tsserverCommand takes more members of the arguments and of the options, each as JSON that starts with a comma.
func tsserverCommand(name, uri, arguments, options string) quirks.Request {
	const form = `{"command":"typescript.tsserverRequest","arguments":[%q,{"file":%s%s},{"executionTarget":0%s}]}`
	file, _ := json.Marshal(uri) // a string always encodes
	params := lsp.RawParams{RawMessage: fmt.Appendf(nil, form, name, file, arguments, options)}
	return quirks.Request{Method: "workspace/executeCommand", Params: params}
}

// A place counts its line and its offset from 1.
type place struct{ Line, Offset uint32 }

func (p place) position() lsp.Position {
	return lsp.Position{Line: max(p.Line, 1) - 1, Character: max(p.Offset, 1) - 1}
}

// A related is a place that explains a problem.
type related struct {
	Message string
	Span    struct {
		File       string
		Start, End place
	}
}

func inProtocolForm(list []related) json.RawMessage {
	if list == nil {
		return nil
	}
	places := make([]lsp.Related, len(list))
	for i, r := range list {
		places[i].Message = r.Message
		places[i].Location.URI = lsp.URI(r.Span.File)
		places[i].Location.Range = lsp.Range{Start: r.Span.Start.position(), End: r.Span.End.position()}
	}
	encoded, _ := json.Marshal(places) // plain fields always encode
	return encoded
}

func decodeDiagnostics(raw json.RawMessage) ([]lsp.Diagnostic, error) {
	var reply struct {
		Success bool `json:"success"`
		Body    []struct {
			Start, End         place
			Text, Category     string
			Code               lsp.Scalar
			RelatedInformation []related
		} `json:"body"`
	}
	if err := json.Unmarshal(raw, &reply); err != nil {
		return nil, err
	}
	if !reply.Success || reply.Body == nil {
		return nil, errors.New("it lacks a successful body")
	}
	list := make([]lsp.Diagnostic, 0, len(reply.Body))
	for _, d := range reply.Body {
		// Next.js's plugin speaks only in the project that was loaded last, so an old finding would pass for new.
		if codes.IsOfPlugin(string(d.Code)) {
			continue
		}
		list = append(list, lsp.Diagnostic{
			Range:    lsp.Range{Start: d.Start.position(), End: d.End.position()},
			Severity: severityOf(d.Category),
			Code:     d.Code,
			Source:   "typescript",
			Message:  lsp.Markup(d.Text),
			Related:  inProtocolForm(d.RelatedInformation),
		})
	}
	return list, nil
}

// severityOf leaves out the severity of any other category, which makes it an error.
func severityOf(category string) int {
	switch category {
	case "warning":
		return lsp.SeverityWarning
	case "message":
		return lsp.SeverityInformation
	case "suggestion":
		return lsp.SeverityHint
	}
	return 0
}
