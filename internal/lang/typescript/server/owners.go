package server

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/codes"
	"github.com/lspfleet/lspfleet/internal/lang/typescript/source"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
)

// This file asks a server which project it judges a file by, and says what counts in a file that no project has.

func ownersOf(toolchain, diagnostics string) *quirks.Owners {
	configs := new(source.Configs)
	switch {
	case diagnostics == pullName:
		request := func(uri string) quirks.Request { return tsserverRequest("projectInfo", uri) }
		return &quirks.Owners{Of: configs.Owner, Request: request, Decode: decodeTSServerProject}
	case toolchain == "tsc":
		return &quirks.Owners{Of: configs.Owner, Request: nativeProjectRequest, Decode: decodeNativeProject}
	}
	return nil
}

func nativeProjectRequest(uri string) quirks.Request {
	return quirks.Request{Method: "custom/projectInfo", Params: lsp.DocumentParams{TextDocument: lsp.Document{URI: uri}}}
}

var errNoProject = errors.New("it names no project")

func decodeNativeProject(raw json.RawMessage) (string, error) {
	var reply struct{ ConfigFilePath *string }
	if err := json.Unmarshal(raw, &reply); err != nil {
		return "", err
	}
	if reply.ConfigFilePath == nil {
		return "", errNoProject
	}
	return *reply.ConfigFilePath, nil
}

func decodeTSServerProject(raw json.RawMessage) (string, error) {
	var reply struct {
		Body struct{ ConfigFileName string }
	}
	if err := json.Unmarshal(raw, &reply); err != nil {
		return "", err
	}
	switch name := reply.Body.ConfigFileName; {
	case name == "":
		return "", errNoProject
	case strings.HasPrefix(name, "/dev/null/inferredProject"):
		return "", nil
	default:
		return name, nil
	}
}

const inNoProject = "tsc never reads a file that no tsconfig.json includes or imports, so only its syntax errors count; " +
	"add it to a project's include to have its types checked"

// reviewInNoProject keeps the syntax errors. An error of types is a warning if it holds under any settings, and is
// dropped if the server's guess at them may be its cause.
func reviewInNoProject(c quirks.Checked) quirks.Review {
	var r quirks.Review
	for _, d := range c.Diagnostics {
		switch {
		case d.Severity != messages.SeverityError:
		case codes.DependsOnSettings(d.Code):
			continue
		case !codes.MayBeSyntax(d.Code):
			d.Severity = messages.SeverityWarning
		}
		r.Diagnostics = append(r.Diagnostics, d)
	}
	// Nobody expects a check of the types of plain JavaScript.
	if !strings.HasPrefix(c.LanguageID, "javascript") || !slices.Equal(r.Diagnostics, c.Diagnostics) {
		r.Doubts = []string{inNoProject}
	}
	return r
}
