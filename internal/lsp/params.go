// Package lsp holds the few structs of LSP 3.17 that the engine needs, and
// decodes each reply from any of its union forms into one shape. Decoding is
// lenient about what real servers send, but never takes a malformed reply for
// an empty one.
package lsp

import (
	"encoding/json"
	"path/filepath"
	"runtime"
	"strings"

	"go.lsp.dev/uri"
)

// Error codes of JSON-RPC and LSP.
const (
	MethodNotFound   = -32601
	InvalidParams    = -32602
	RequestCancelled = -32800
	ContentModified  = -32801
	ServerCancelled  = -32802
)

// FenceMethod is a request that does nothing. The protocol has every server refuse an
// unknown request that starts with $/, and the refusal shows that it has read this far.
const FenceMethod = "$/lspfleet/fence"

// A Position counts lines and UTF-16 code units from 0.
type Position struct {
	Line      uint32 `json:"line"`
	Character uint32 `json:"character"`
}

// A Range ends before End.
type Range struct {
	Start Position `json:"start"`
	End   Position `json:"end"`
}

// Document identifies a document, with as much of its state as a message needs.
type Document struct {
	URI        string  `json:"uri"`
	LanguageID string  `json:"languageId,omitempty"`
	Version    int32   `json:"version,omitempty"`
	Text       *string `json:"text,omitempty"`
}

// DocumentParams are the parameters of every message about one document.
type DocumentParams struct {
	TextDocument   Document          `json:"textDocument"`
	Position       *Position         `json:"position,omitempty"`
	Context        *ReferenceContext `json:"context,omitempty"`
	ContentChanges []ContentChange   `json:"contentChanges,omitempty"`
	Identifier     string            `json:"identifier,omitempty"`
	Text           *string           `json:"text,omitempty"`
}

// ReferenceContext qualifies a request for references.
type ReferenceContext struct {
	IncludeDeclaration bool `json:"includeDeclaration"`
}

// A ContentChange replaces the whole text, which both sync kinds allow.
type ContentChange struct {
	Text string `json:"text"`
}

// FileEventType says what happened to a file.
type FileEventType int

// The types of file event.
const (
	Created FileEventType = 1
	Changed FileEventType = 2
	Deleted FileEventType = 3
)

// A FileEvent is an entry of workspace/didChangeWatchedFiles.
type FileEvent struct {
	URI  string        `json:"uri"`
	Type FileEventType `json:"type"`
}

// WatchedFilesParams are the parameters of workspace/didChangeWatchedFiles.
type WatchedFilesParams struct {
	Changes []FileEvent `json:"changes"`
}

// SettingsParams are the parameters of workspace/didChangeConfiguration.
type SettingsParams struct {
	Settings json.RawMessage `json:"settings"`
}

// SearchParams are the parameters of workspace/symbol.
type SearchParams struct {
	Query string `json:"query"`
}

// CallsParams are the parameters of the two call hierarchy requests. The item
// goes back as it came, since it may carry the server's private data.
type CallsParams struct {
	Item json.RawMessage `json:"item"`
}

// RawParams are parameters that a configuration or a language has spelled out.
type RawParams struct{ json.RawMessage }

// Params is any set of parameters that the engine sends.
type Params interface{ params() }

func (DocumentParams) params()     {}
func (WatchedFilesParams) params() {}
func (SettingsParams) params()     {}
func (SearchParams) params()       {}
func (CallsParams) params()        {}
func (InitializeParams) params()   {}
func (RawParams) params()          {}
func (Empty) params()              {}

// Empty is a set of no parameters.
type Empty struct{}

// URI names an absolute path.
func URI(path string) string { return string(uri.File(path)) }

// Path is the file that a URI names, however a server has encoded it.
func Path(s string) (string, bool) {
	u, err := uri.ParseStrict(s)
	if err != nil || !strings.EqualFold(u.Scheme(), "file") {
		return "", false
	}
	if runtime.GOOS == "windows" {
		// It gives the drive in lower case, and every path of ours has it in upper.
		path := u.FsPath()
		if filepath.IsAbs(path) && path[1] == ':' {
			path = strings.ToUpper(path[:1]) + path[1:]
		}
		return path, true
	}
	// FsPath would take a host for a folder, and a folder named c: for a drive.
	if host := u.Authority(); host != "" && host != "localhost" {
		return "", false
	}
	return u.Path(), true
}
