package actors

import (
	"encoding/json"
	"strings"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// answer replies to a request from the server. None of them changes a file or
// runs anything.
func (l *shared) answer(request *framing.Message) framing.Message {
	result, err := json.RawMessage("null"), error(nil)
	switch method := request.Method; {
	case method == "workspace/configuration":
		result, err = lsp.Configuration(l.Install.Settings, request.Params, l.Install.Folders...)
	case method == "workspace/workspaceFolders":
		result, err = json.Marshal(l.folders())
	case method == "workspace/applyEdit":
		result = json.RawMessage(`{"applied":false,"failureReason":"this client is read-only"}`)
	case method == "window/showDocument":
		result = json.RawMessage(`{"success":false}`)
	case method == "window/workDoneProgress/create":
	case method == "window/showMessageRequest":
		// No client may lack this one. Null says that no action was chosen.
	case strings.HasPrefix(method, "workspace/") && strings.HasSuffix(method, "/refresh"):
	case l.isRegistration(method):
	default:
		return framing.Message{ID: request.ID, Error: &framing.ResponseError{Code: lsp.MethodNotFound, Message: "method not supported"}}
	}
	if err != nil {
		return framing.Message{ID: request.ID, Error: &framing.ResponseError{Code: lsp.InvalidParams, Message: err.Error()}}
	}
	return framing.Message{ID: request.ID, Result: result}
}

// folders lists the root, and the projects that the server is to keep apart.
func (l *shared) folders() []lsp.WorkspaceFolder {
	dirs := []string{l.Workspace.Root}
	for _, f := range l.Install.Folders {
		dirs = append(dirs, f.Dir)
	}
	return lsp.Folders(dirs...)
}

// isRegistration reports whether method is a registration that is accepted.
func (l *shared) isRegistration(method string) bool {
	return *l.Server.DynamicRegistration && (method == "client/registerCapability" || method == "client/unregisterCapability")
}
