package lsp

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
)

// FuzzReplies gives each input to every decoder. The invariant that matters most
// is that nothing malformed passes for "no results" or "no problems".
func FuzzReplies(f *testing.F) {
	for _, forms := range replies {
		forms.seed(f)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		hold := func(ok bool, what string) {
			if !ok {
				t.Helper()
				t.Fatalf("%s: %q", what, data)
			}
		}
		var list []json.RawMessage
		isList := json.Unmarshal(data, &list) == nil
		var members struct{ Contents, Items, Capabilities json.RawMessage }
		isObject := json.Unmarshal(data, &members) == nil

		if locations, err := DecodeLocations(data); err == nil {
			hold(isList && len(locations) == len(list) || isObject && len(locations) == 1, "locations are lost")
			for _, l := range locations {
				hold(l.URI != "", "a location has no file")
			}
		}
		if symbols, err := DecodeSymbols(data); err == nil {
			hold(isList && len(symbols) >= len(list) && len(symbols) <= bytes.Count(data, []byte("{")), "symbols are lost or made up")
			for _, s := range symbols {
				hold(s.Kind.String() != "" && (s.URI == "" || s.Range == s.Selection), "a symbol mixes two forms")
			}
		}
		if calls, err := DecodeCalls(data); err == nil {
			hold(isList && len(calls) >= len(list), "calls are lost")
			for _, l := range calls {
				hold(l.URI != "", "a call has no file")
			}
		}
		if items, err := DecodeItems(data); err == nil {
			hold(isList && len(items) == len(list), "items are lost")
			for _, item := range items {
				_, err := json.Marshal(CallsParams{item.Raw})
				hold(err == nil && item.Raw[0] == '{', "an item cannot be sent back")
			}
		}
		if text, err := DecodeHover(data); err == nil {
			hold(isObject && (members.Contents != nil || isList && text == ""), "a hover has no contents")
			hold(len(text) <= 3*len(data), "a hover grew")
		}
		if pushed, err := DecodePublished(data); err == nil {
			hold(isList && len(pushed) == len(list), "pushed problems are lost")
			hold(Published{Diagnostics: data}.Empty() == (len(pushed) == 0), "Empty disagrees with the list")
			pulled, err := DecodePulled([]byte(`{"kind":"full","items":` + string(data) + `}`))
			hold(err == nil && reflect.DeepEqual(pulled, pushed), "a pull and a push disagree")
		}
		if pulled, err := DecodePulled(data); err == nil {
			hold(isObject && len(pulled) == length(members.Items), "pulled problems are lost")
		}
		if c, err := DecodeInitialize(data); err == nil {
			hold(first(members.Capabilities) == '{' && (c.PositionEncoding == "" || c.PositionEncoding == "utf-16"), "unusable capabilities")
		}
		if answer, err := Configuration(settings, data); err == nil {
			hold(length(answer) == max(0, length(members.Items)), "the answers do not pair with the items")
			hold(len(answer) <= 2+maxConfigurationItems*(len(settings)+1), "the answer is unbounded")
		}
		if json.Valid(data) {
			answer, err := Configuration(data, raw("{'items':[{},{'section':'a.b'}]}"))
			hold(err == nil && length(answer) == 2, "settings cannot be served")
		}
	})
}

// length is that of a list, 0 for null, and -1 for anything else.
func length(data []byte) int {
	var list []json.RawMessage
	if json.Unmarshal(data, &list) != nil {
		return -1
	}
	return len(list)
}
