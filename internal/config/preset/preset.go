// Package preset holds what is known about particular language servers, as
// data. Nothing else in the engine knows one server from another.
//
// A preset is a file servers/RANK-NAME.toml, which is a configuration with one
// server, just as an operator would write it. To add a language, add a file.
// The rank orders the list: of two presets for one language, the faster comes
// first.
package preset

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
)

// Names lists the names of the presets.
func Names() (names []string) {
	for _, f := range index() {
		names = append(names, f.name)
	}
	return names
}

// All lists the presets. Their lists and tables are shared, and must not be
// changed.
func All() (all []config.Server) {
	for _, f := range index() {
		all = append(all, f.server())
	}
	return all
}

// Named finds a preset by its name.
func Named(name string) (config.Server, bool) {
	return find(func(f file) bool { return f.name == name })
}

// ForCommand finds the preset whose program a command names, with or without
// a folder or a version, as in /usr/bin/clangd-19. One that needs run_workspace_code
// must be named, since it would stop a server that was configured without it.
func ForCommand(command string) (config.Server, bool) {
	program := strings.TrimRight(strings.TrimSuffix(filepath.Base(command), ".exe"), "-.0123456789")
	return find(func(f file) bool { return f.server().Command == program && f.server().NeedsWorkspaceCode == nil })
}

func find(match func(file) bool) (config.Server, bool) {
	for _, f := range index() {
		if match(f) {
			return f.server(), true
		}
	}
	return config.Server{}, false
}

// Merge lays one JSON value over another, object by object.
func Merge(base, over json.RawMessage) json.RawMessage {
	if over == nil {
		return base
	}
	var lower, upper map[string]json.RawMessage
	if json.Unmarshal(base, &lower) != nil || json.Unmarshal(over, &upper) != nil || lower == nil || upper == nil {
		return over
	}
	for key, value := range upper {
		lower[key] = Merge(lower[key], value)
	}
	merged, _ := json.Marshal(lower) // every value has just been decoded
	return merged
}
