package actors

import (
	"encoding/json"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file turns what a server says unasked into messages for the diagnostics actor.

// A signal is such a message.
type signal interface{ signal() }

type (
	published struct {
		lsp.Published
		path string
	}
	progressed struct {
		lsp.Progress
		// created is set if the server has only asked for the token.
		created bool
	}
	statusChanged struct{ lsp.ServerStatus }
	// refreshed says that the server's earlier answers are out of date.
	refreshed  struct{}
	registered struct{ lsp.Registrations }
	// fenceAnswered has the version that a fence came before.
	fenceAnswered struct{ version int32 }
)

func (published) signal()     {}
func (progressed) signal()    {}
func (statusChanged) signal() {}
func (refreshed) signal()     {}
func (registered) signal()    {}
func (fenceAnswered) signal() {}

// signalOf returns nil for a message that is no news to the diagnostics actor.
func (s *shared) signalOf(m *framing.Message) (signal, error) {
	switch m.Method {
	case "":
		return fenceOf(m), nil
	case "textDocument/publishDiagnostics":
		var push published
		err := json.Unmarshal(m.Params, &push.Published)
		abs, _ := lsp.Path(push.URI)
		push.path, _ = s.Workspace.Rel(abs)
		return push, err
	case "$/progress", "window/workDoneProgress/create":
		return progressOf(m), nil
	case "experimental/serverStatus":
		var status statusChanged
		err := json.Unmarshal(m.Params, &status.ServerStatus)
		return status, err
	case "workspace/diagnostic/refresh":
		return refreshed{}, nil
	}
	if !s.isRegistration(m.Method) {
		return nil, nil
	}
	var change registered
	err := json.Unmarshal(m.Params, &change.Registrations)
	return change, err
}

// progressOf heeds only the start and the end of work.
func progressOf(m *framing.Message) signal {
	progress := progressed{created: m.ID != nil}
	err := json.Unmarshal(m.Params, &progress.Progress)
	// The value of other kinds of progress may be of any type, so an error is no fault.
	if err != nil || progress.Value.Kind == "report" {
		return nil
	}
	return progress
}

// fenceIDPrefix begins the id of a fence, which is a request that is sent between a
// document's close and its reopening. Whatever is pushed before its answer is about the
// old text.
const fenceIDPrefix = `"fence-`

// fenceBefore names the version in the request's id. So the reader can pass the answer to
// the diagnostics actor in its place among the pushes, which no call could.
func fenceBefore(version int32) outgoing {
	id := json.RawMessage(fenceIDPrefix + strconv.Itoa(int(version)) + `"`)
	return outgoing{Message: framing.Message{ID: id, Method: lsp.FenceMethod}, params: lsp.Empty{}}
}

// fenceOf returns nil for the answer to any other request.
func fenceOf(response *framing.Message) signal {
	rest, isFence := strings.CutPrefix(string(response.ID), fenceIDPrefix)
	if !isFence {
		return nil
	}
	version, _ := strconv.ParseInt(strings.TrimSuffix(rest, `"`), 10, 32)
	return fenceAnswered{int32(version)}
}
