package lsp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
)

// This file decodes the answers to navigation: locations, symbols and calls. The protocol
// allows several forms of each, and all come out as one.

// A Location is a range of a file. Name is set for calls.
type Location struct {
	URI   string
	Range Range
	Name  string
}

// DecodeLocations decodes null, a Location, or a list of Locations or of
// LocationLinks.
func DecodeLocations(raw json.RawMessage) ([]Location, error) {
	items, err := oneOrMany[struct {
		URI       string `json:"uri"`
		Range     *Range `json:"range"`
		Target    string `json:"targetUri"`
		Selection *Range `json:"targetSelectionRange"`
		Whole     *Range `json:"targetRange"`
	}](raw)
	if err != nil {
		return nil, err
	}
	locations := make([]Location, len(items))
	for i, item := range items {
		uri := cmp.Or(item.URI, item.Target)
		span := cmp.Or(item.Range, item.Selection, item.Whole)
		if uri == "" || span == nil {
			return nil, missing("a location's uri or range")
		}
		locations[i] = Location{URI: uri, Range: *span}
	}
	return locations, nil
}

// A Symbol is a declaration, from any of the three forms.
type Symbol struct {
	Name, Container string
	Kind            SymbolKind
	// URI is empty in a hierarchical reply.
	URI string
	// Range is the whole declaration. Selection is its name, or else Range.
	Range, Selection Range
}

type wireSymbol struct {
	Name      string     `json:"name"`
	Kind      SymbolKind `json:"kind"`
	Container string     `json:"containerName"`
	Range     *Range     `json:"range"`
	Selection *Range     `json:"selectionRange"`
	Location  *struct {
		URI string `json:"uri"`
		// A WorkspaceSymbol may leave this out: it then names the file.
		Range Range `json:"range"`
	} `json:"location"`
	Children []wireSymbol `json:"children"`
}

// DecodeSymbols decodes null, or a list of DocumentSymbols, SymbolInformation
// or WorkspaceSymbols. A hierarchy comes out flat, parents first. Its depth is
// bounded by that of the JSON decoder.
func DecodeSymbols(raw json.RawMessage) ([]Symbol, error) {
	var tree []wireSymbol
	if err := json.Unmarshal(raw, &tree); err != nil {
		return nil, err
	}
	return flatten(nil, tree, "")
}

func flatten(out []Symbol, tree []wireSymbol, parent string) (_ []Symbol, err error) {
	for _, w := range tree {
		s := Symbol{Name: w.Name, Kind: w.Kind, Container: cmp.Or(w.Container, parent)}
		switch {
		case w.Range != nil:
			s.Range = *w.Range
			s.Selection = *cmp.Or(w.Selection, w.Range)
		case w.Location != nil && w.Location.URI != "":
			s.URI = w.Location.URI
			s.Range = w.Location.Range
			s.Selection = w.Location.Range
		default:
			return nil, missing("a symbol's range or location")
		}
		out = append(out, s)
		out, err = flatten(out, w.Children, w.Name)
		if err != nil {
			return nil, err
		}
	}
	return out, nil
}

// A SymbolKind is one of the protocol's 26 kinds.
type SymbolKind int

var kindNames = []string{
	"unknown", "file", "module", "namespace", "package", "class", "method", "property", "field", "constructor",
	"enum", "interface", "function", "variable", "constant", "string", "number", "boolean", "array", "object",
	"key", "null", "enum_member", "struct", "event", "operator", "type_parameter",
}

func (k SymbolKind) String() string {
	if k < 0 || int(k) >= len(kindNames) {
		k = 0
	}
	return kindNames[k]
}

// An Item is a function of the call hierarchy, or a type of the type hierarchy.
type Item struct {
	// Location is that of its name.
	Location
	// Raw is the item as it came, to be sent back.
	Raw json.RawMessage
}

// DecodeItems decodes null, or a list of the items of either hierarchy.
func DecodeItems(raw json.RawMessage) (items []Item, err error) {
	var list []json.RawMessage
	if err := json.Unmarshal(raw, &list); err != nil {
		return nil, err
	}
	for _, raw := range list {
		var item struct {
			URI       string `json:"uri"`
			Selection Range  `json:"selectionRange"`
		}
		if first(raw) != '{' {
			return nil, errors.New("it lists an item that is not an object")
		}
		if err := json.Unmarshal(raw, &item); err != nil {
			return nil, err
		}
		items = append(items, Item{Location{URI: item.URI, Range: item.Selection}, raw})
	}
	return items, nil
}

// DecodeCalls decodes incoming calls as their call sites, and outgoing calls
// as the declarations that they reach.
func DecodeCalls(raw json.RawMessage) ([]Location, error) {
	type item struct {
		Name      string `json:"name"`
		URI       string `json:"uri"`
		Selection Range  `json:"selectionRange"`
	}
	var calls []struct {
		From  *item   `json:"from"`
		To    *item   `json:"to"`
		Sites []Range `json:"fromRanges"`
	}
	if err := json.Unmarshal(raw, &calls); err != nil {
		return nil, err
	}
	var locations []Location
	for _, call := range calls {
		peer := cmp.Or(call.From, call.To)
		if peer == nil || peer.URI == "" {
			return nil, missing("the uri of a call's from or to")
		}
		if call.From == nil || len(call.Sites) == 0 {
			call.Sites = []Range{peer.Selection}
		}
		for _, site := range call.Sites {
			locations = append(locations, Location{URI: peer.URI, Range: site, Name: peer.Name})
		}
	}
	return locations, nil
}

func oneOrMany[T any](raw json.RawMessage) (items []T, err error) {
	if c := first(raw); c == '[' || c == 'n' {
		err = json.Unmarshal(raw, &items)
		return items, err
	}
	items = make([]T, 1)
	return items, json.Unmarshal(raw, &items[0])
}

// first is the byte that tells the type of a JSON value.
func first(raw []byte) byte {
	for _, c := range raw {
		if c > ' ' {
			return c
		}
	}
	return 0
}

func missing(what string) error { return fmt.Errorf("it lacks %s", what) }
