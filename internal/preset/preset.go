// Package preset holds what is known about particular language servers, as
// data. Nothing else in the engine knows one server from another.
package preset

import (
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
)

// A Preset is a server's configuration, which the operator may override key
// by key.
type Preset struct {
	config.Server
	// Flags are added to the arguments, even to the operator's own, unless
	// those already name the flag. They keep the server safe and fresh.
	Flags []string
	// Install is the command that installs the server.
	Install string
	// Blind tells a file that the server leaves unchecked from a clean one.
	Blind Blindness
	// Caveat names what the server never checks. It goes with its diagnostics.
	Caveat string
	// ImportsFiles says that its language imports a file by the file's name.
	ImportsFiles bool
	// IndexesOnce says that it indexes a closed file only when it starts.
	IndexesOnce bool
}

// Blindness is how a server shows that it does not check a file.
type Blindness struct {
	// Errors are parts of its error messages, and Codes are codes of its
	// diagnostics.
	Errors, Codes []string
	// Probe is for a server that shows nothing: a faulty line that draws a
	// diagnostic from the end of any file that it checks.
	Probe string
	// Why gives the usual reasons, and what to do.
	Why string
	// Unresolved says that a name may fail to resolve with no diagnostic.
	Unresolved bool
}

// All lists the presets.
func All() []Preset { return presets }

// Named finds a preset by its name.
func Named(name string) (Preset, bool) {
	return find(func(p Preset) bool { return p.Name == name })
}

// ForCommand finds the preset whose program a command names, with or without
// a folder or a version, as in /usr/bin/clangd-19.
func ForCommand(command string) (Preset, bool) {
	program := strings.TrimRight(strings.TrimSuffix(filepath.Base(command), ".exe"), "-.0123456789")
	return find(func(p Preset) bool { return p.Command == program })
}

func find(match func(Preset) bool) (Preset, bool) {
	if i := slices.IndexFunc(presets, match); i >= 0 {
		return presets[i], true
	}
	return Preset{}, false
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
