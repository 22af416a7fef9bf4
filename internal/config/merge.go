package config

import "encoding/json"

// This file merges the free-form tables that go to a server.

// Merge lays one JSON value over another, object by object.
func Merge(base, over json.RawMessage) json.RawMessage {
	if over == nil {
		return base
	}
	lower, upper := asObject(base), asObject(over)
	if lower == nil || upper == nil {
		return over
	}
	for key, value := range upper {
		lower[key] = Merge(lower[key], value)
	}
	merged, _ := json.Marshal(lower) // every value has just been decoded
	return merged
}

// asObject is nil for any other JSON value.
func asObject(raw json.RawMessage) (object map[string]json.RawMessage) {
	if err := json.Unmarshal(raw, &object); err != nil {
		return nil
	}
	return object
}
