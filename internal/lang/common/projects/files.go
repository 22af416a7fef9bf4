package projects

import (
	"encoding/json"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file reads manifests. One that is missing or broken says nothing.

// ContainsAny reports whether a list has one of some names.
func ContainsAny(list, wanted []string) bool {
	return slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(list, name) })
}

// Has reports whether any of some paths below dir exists.
func Has(dir string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		_, err := os.Stat(filepath.Join(dir, name))
		return err == nil
	})
}

// Glob matches a pattern below dir, whose own name is no pattern.
func Glob(dir, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(dir), pattern)
	for i, match := range matches {
		matches[i] = filepath.Join(dir, match)
	}
	return matches
}

// From resolves a path that a file in dir holds.
func From(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Read returns the text of a file of settings, or "".
func Read(path ...string) string {
	data, _ := workspace.ReadSmall(filepath.Join(path...))
	return strings.TrimPrefix(string(data), "\ufeff")
}

// ReadJSON gives as much of a manifest as can be decoded. It is for
// the server to say what is wrong with it.
func ReadJSON[T any](path ...string) (value T) {
	if data, err := hujson.Standardize([]byte(Read(path...))); err == nil {
		_ = json.Unmarshal(data, &value)
	}
	return value
}

// ReadTOML is [ReadJSON] for TOML.
func ReadTOML[T any](path ...string) (value T) {
	_, _ = toml.Decode(Read(path...), &value)
	return value
}
