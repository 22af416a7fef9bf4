package actors

import (
	"encoding/json"
	"strings"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file answers a server's own requests. No answer changes a file or runs anything.

func (s *shared) answer(request *framing.Message) framing.Message {
	response := framing.Message{ID: request.ID}
	var err error
	switch request.Method {
	case "workspace/configuration":
		response.Result, err = lsp.Configuration(s.Install.Settings, request.Params, s.Install.Folders...)
	case "workspace/workspaceFolders":
		response.Result, err = json.Marshal(s.folders())
	case "workspace/applyEdit":
		response.Result = json.RawMessage(`{"applied":false,"failureReason":"this client is read-only"}`)
	case "window/showDocument":
		response.Result = json.RawMessage(`{"success":false}`)
	default:
		if !s.isAnsweredByNull(request.Method) {
			return refuse(request, lsp.MethodNotFound, "method not supported")
		}
		response.Result = json.RawMessage("null")
	}
	if err != nil {
		return refuse(request, lsp.InvalidParams, err.Error())
	}
	return response
}

func refuse(request *framing.Message, code int, why string) framing.Message {
	return framing.Message{ID: request.ID, Error: &framing.ResponseError{Code: code, Message: why}}
}

func (s *shared) isAnsweredByNull(method string) bool {
	// No client may lack showMessageRequest. Null says that no action was chosen.
	if method == "window/workDoneProgress/create" || method == "window/showMessageRequest" {
		return true
	}
	isRefresh := strings.HasPrefix(method, "workspace/") && strings.HasSuffix(method, "/refresh")
	return isRefresh || s.isRegistration(method)
}

// isRegistration reports whether method is a registration that is accepted.
func (s *shared) isRegistration(method string) bool {
	registers := method == "client/registerCapability" || method == "client/unregisterCapability"
	return registers && *s.Server.DynamicRegistration
}

// folders lists the root, and the projects that the server is to keep apart.
func (s *shared) folders() []lsp.WorkspaceFolder {
	dirs := []string{s.Workspace.Root}
	for _, f := range s.Install.Folders {
		dirs = append(dirs, f.Dir)
	}
	return lsp.Folders(dirs...)
}
