package toolchain

import (
	"encoding/json"
	"slices"
	"strings"
)

// This file writes and reads single values in a server's JSON options, by dotted keys.

// Object builds a JSON object that holds one value.
func Object[T any](key string, value T) json.RawMessage {
	raw, _ := json.Marshal(value) // callers pass strings, and lists and maps of them
	for _, name := range slices.Backward(strings.Split(key, ".")) {
		raw, _ = json.Marshal(map[string]json.RawMessage{name: raw})
	}
	return raw
}

// Option reads a value, or the zero value if there is none.
func Option[T any](raw json.RawMessage, key string) (value T) {
	for name := range strings.SplitSeq(key, ".") {
		var table map[string]json.RawMessage
		_ = json.Unmarshal(raw, &table)
		raw = table[name]
	}
	_ = json.Unmarshal(raw, &value)
	return value
}
