package lsp

import (
	"encoding/json"
	"fmt"
	"path/filepath"
)

// This file has the first request: what the engine offers a server, and what it offers back.

// InitializeParams are the parameters of initialize.
type InitializeParams struct {
	// ProcessID stays null: a sandboxed server cannot see the host's process,
	// and some exit when they cannot.
	ProcessID        *int              `json:"processId"`
	ClientInfo       clientInfo        `json:"clientInfo"`
	RootURI          string            `json:"rootUri"`
	WorkspaceFolders []WorkspaceFolder `json:"workspaceFolders"`
	Capabilities     json.RawMessage   `json:"capabilities"`
	Options          json.RawMessage   `json:"initializationOptions,omitempty"`
}

type clientInfo struct {
	Name string `json:"name"`
}

// A WorkspaceFolder is a root.
type WorkspaceFolder struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
}

// Folders names some folders, of which the first is the root.
func Folders(dirs ...string) []WorkspaceFolder {
	folders := make([]WorkspaceFolder, len(dirs))
	for i, dir := range dirs {
		folders[i] = WorkspaceFolder{URI: URI(dir), Name: filepath.Base(dir)}
	}
	return folders
}

// clientCapabilities offers only what the engine honours. Its operands say
// whether registrations are accepted and whether diagnostics may be pulled.
// Quick fixes must come with their edits, since no command of a server's is run for one.
const clientCapabilities = `{
"general":{"positionEncodings":["utf-16"]},
"window":{"workDoneProgress":true},
"experimental":{"serverStatusNotification":true},
"workspace":{"configuration":true,"workspaceFolders":true,
	"didChangeWatchedFiles":{"dynamicRegistration":%[1]t},
	"diagnostics":{"refreshSupport":true},
	"symbol":{"symbolKind":{"valueSet":` + allKinds + `}}},
"textDocument":{"synchronization":{"didSave":true},
	"publishDiagnostics":{"versionSupport":true,"relatedInformation":true,"dataSupport":true},%[2]s
	"codeAction":{"isPreferredSupport":true,"codeActionLiteralSupport":{"codeActionKind":{"valueSet":["quickfix"]}}},
	"hover":{"contentFormat":["markdown","plaintext"]},
	"definition":{"linkSupport":true},"implementation":{"linkSupport":true},
	"references":{},"callHierarchy":{},"typeHierarchy":{},
	"documentSymbol":{"hierarchicalDocumentSymbolSupport":true,"symbolKind":{"valueSet":` + allKinds + `}}}}`

const allKinds = `[1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26]`

// Initialize builds the first request. A server that is offered pulls may stop
// pushing, so they are offered only if they would be used.
func Initialize(root string, options json.RawMessage, dynamic, pull bool) InitializeParams {
	pulls := ""
	if pull {
		pulls = fmt.Sprintf(`"diagnostic":{"dynamicRegistration":%t,"relatedInformation":true},`, dynamic)
	}
	return InitializeParams{
		ClientInfo:       clientInfo{Name: "lspfleet"},
		RootURI:          URI(root),
		WorkspaceFolders: Folders(root),
		Capabilities:     fmt.Appendf(nil, clientCapabilities, dynamic, pulls),
		Options:          options,
	}
}

// Capabilities are what a server offers.
type Capabilities struct {
	PositionEncoding string   `json:"positionEncoding"`
	Sync             Sync     `json:"textDocumentSync"`
	Hover            Provider `json:"hoverProvider"`
	Definition       Provider `json:"definitionProvider"`
	References       Provider `json:"referencesProvider"`
	Implementation   Provider `json:"implementationProvider"`
	DocumentSymbol   Provider `json:"documentSymbolProvider"`
	WorkspaceSymbol  Provider `json:"workspaceSymbolProvider"`
	CallHierarchy    Provider `json:"callHierarchyProvider"`
	TypeHierarchy    Provider `json:"typeHierarchyProvider"`
	Diagnostic       Provider `json:"diagnosticProvider"`
	CodeAction       Provider `json:"codeActionProvider"`
}

// DecodeInitialize decodes the reply to initialize.
func DecodeInitialize(raw json.RawMessage) (Capabilities, error) {
	var reply struct {
		Capabilities *Capabilities `json:"capabilities"`
	}
	if err := json.Unmarshal(raw, &reply); err != nil {
		return Capabilities{}, err
	}
	if reply.Capabilities == nil {
		return Capabilities{}, missing("capabilities")
	}
	if encoding := reply.Capabilities.PositionEncoding; encoding != "" && encoding != "utf-16" {
		return Capabilities{}, fmt.Errorf("it chose the position encoding %.20q, but only utf-16 was offered", encoding)
	}
	return *reply.Capabilities, nil
}

// A Provider is a capability that is a boolean or an object of options.
type Provider struct {
	Offered     bool     `json:"-"`
	Identifier  string   `json:"identifier"`
	IncludeText bool     `json:"includeText"`
	Selector    Selector `json:"documentSelector"`
}

// UnmarshalJSON accepts both forms.
func (p *Provider) UnmarshalJSON(raw []byte) error {
	if first(raw) != '{' {
		return json.Unmarshal(raw, &p.Offered)
	}
	type options Provider
	p.Offered = true
	return json.Unmarshal(raw, (*options)(p))
}

// Sync says which document notifications a server wants. The zero value wants
// none.
type Sync struct {
	OpenClose bool `json:"openClose"`
	// Change is 0 for none, 1 for full and 2 for incremental.
	Change int      `json:"change"`
	Save   Provider `json:"save"`
}

// UnmarshalJSON accepts the options, or the bare kind of older servers, which
// stands for opening, closing and saving too.
func (s *Sync) UnmarshalJSON(raw []byte) error {
	if first(raw) == '{' {
		type options Sync
		return json.Unmarshal(raw, (*options)(s))
	}
	err := json.Unmarshal(raw, &s.Change)
	s.OpenClose = s.Change != 0
	s.Save.Offered = s.Change != 0
	return err
}
