package lsp

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
)

// This file has the parameters of what a server sends unasked, and answers its requests
// for settings.

// Progress covers the parameters of $/progress and of
// window/workDoneProgress/create.
type Progress struct {
	Token Scalar `json:"token"`
	Value struct {
		Kind string `json:"kind"`
	} `json:"value"`
}

// ServerStatus are the parameters of experimental/serverStatus, an extension of the protocol.
type ServerStatus struct {
	Quiescent bool   `json:"quiescent"`
	Health    string `json:"health"`
	Message   string `json:"message"`
}

// Registrations covers the parameters of client/registerCapability and
// client/unregisterCapability, whose key the protocol misspells.
type Registrations struct {
	Added   []Registration `json:"registrations"`
	Removed []Registration `json:"unregisterations"`
}

// A Registration is one capability that a server adds or removes.
type Registration struct {
	ID, Method string
	Options    Provider
}

// UnmarshalJSON lets the options be of any type, as the protocol does. Those of
// a method that the engine does not know must not fail the server.
func (r *Registration) UnmarshalJSON(raw []byte) error {
	var wire struct {
		ID      string          `json:"id"`
		Method  string          `json:"method"`
		Options json.RawMessage `json:"registerOptions"`
	}
	err := json.Unmarshal(raw, &wire)
	*r = Registration{ID: wire.ID, Method: wire.Method}
	_ = json.Unmarshal(wire.Options, &r.Options)
	return err
}

// FolderSettings are those of a workspace folder below the root.
type FolderSettings struct {
	Dir      string
	Settings json.RawMessage
}

// Configuration answers workspace/configuration: for each item, the part of
// settings that its dotted section names, or null. An item whose scope lies in a
// folder gets the settings of the last such folder instead.
func Configuration(settings, params json.RawMessage, folders ...FolderSettings) (json.RawMessage, error) {
	var request struct {
		Items []struct {
			Scope   string `json:"scopeUri"`
			Section string `json:"section"`
		} `json:"items"`
	}
	if err := json.Unmarshal(params, &request); err != nil {
		return nil, err
	}
	if len(request.Items) > maxConfigurationItems {
		return nil, fmt.Errorf("it asks for more than %d items", maxConfigurationItems)
	}
	values := make([]json.RawMessage, len(request.Items))
	for i, item := range request.Items {
		scope, _ := Path(item.Scope)
		own := settings
		for _, f := range folders {
			if rel, err := filepath.Rel(f.Dir, scope); err == nil && filepath.IsLocal(rel) {
				own = f.Settings
			}
		}
		values[i] = section(own, item.Section)
	}
	return json.Marshal(values)
}

// maxConfigurationItems keeps a small request from drawing a huge reply.
const maxConfigurationItems = 256

func section(settings json.RawMessage, name string) json.RawMessage {
	if name == "" {
		return settings
	}
	var table map[string]json.RawMessage
	if json.Unmarshal(settings, &table) != nil {
		return nil
	}
	if value, ok := table[name]; ok {
		return value
	}
	head, rest, _ := strings.Cut(name, ".")
	return section(table[head], rest)
}

// Retrigger reports whether the data of a ServerCancelled error asks for the
// request again. The protocol's default is that it does.
func Retrigger(data json.RawMessage) bool {
	cancellation := struct {
		Retrigger bool `json:"retriggerRequest"`
	}{Retrigger: true}
	_ = json.Unmarshal(data, &cancellation) // absent data leaves the default
	return cancellation.Retrigger
}
