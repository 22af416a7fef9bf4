package lsp

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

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
		uri, span := cmp.Or(item.URI, item.Target), cmp.Or(item.Range, item.Selection, item.Whole)
		if uri == "" || span == nil {
			return nil, missing("a location's uri or range")
		}
		locations[i] = Location{URI: uri, Range: *span}
	}
	return locations, nil
}

// DecodeHover decodes null, or contents that are MarkupContent, a MarkedString
// or a list of MarkedStrings, as plain text.
func DecodeHover(raw json.RawMessage) (string, error) {
	var hover *struct {
		Contents json.RawMessage `json:"contents"`
	}
	if err := json.Unmarshal(raw, &hover); err != nil || hover == nil {
		return "", err
	}
	if hover.Contents == nil {
		return "", missing("contents")
	}
	parts, err := oneOrMany[markup](hover.Contents)
	var texts []string
	for _, part := range parts {
		if text := strings.TrimSpace(string(part)); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n\n"), err
}

// markup is a string, MarkupContent, or code in a language.
type markup string

func (m *markup) UnmarshalJSON(raw []byte) error {
	if first(raw) != '{' {
		return json.Unmarshal(raw, (*string)(m))
	}
	var content struct {
		Kind  string  `json:"kind"`
		Value *string `json:"value"`
	}
	if err := json.Unmarshal(raw, &content); err != nil || content.Value == nil {
		return cmp.Or(err, missing("the value of a text"))
	}
	if *m = markup(*content.Value); content.Kind == "markdown" {
		*m = markup(withoutMarkdown(*content.Value))
	}
	return nil
}

var (
	fencedCode = lazy.Regexp("(?ms)^```[^\n]*\n(.*?)^```[ \t]*$\n?")
	// inlineMarkup is a span of code, an escaped character, an entity, a tag in
	// italics, or a link to a file, whose path may be one to withhold.
	inlineMarkup = lazy.Regexp("`[^`\n]*`" + `|\\[[:punct:]]|&#?\w+;|\*@\w+\*|\[[^\[\]\n]*\]\(file:[^)\n]*\)`)
	// lineMarkup is a rule, or the blanks that force a line break.
	lineMarkup = lazy.Regexp(`(?m)^-{3}$| +$`)
	blankLines = lazy.Regexp(`\n{3,}`)
)

// withoutMarkdown drops what only a renderer needs: fences, rules and escapes.
// Code stays as it is. Servers are not asked for plain text instead, since some
// have none, and some then run the signature into its documentation.
func withoutMarkdown(text string) string {
	var out strings.Builder
	prose := func(text string) {
		text = inlineMarkup.ReplaceAllStringFunc(text, func(markup string) string {
			switch markup[0] {
			case '&':
				return strings.ReplaceAll(html.UnescapeString(markup), "\u00a0", " ")
			case '*':
				return strings.Trim(markup, "*")
			case '[':
				return withoutMarkdown(markup[1:strings.IndexByte(markup, ']')])
			}
			return strings.TrimPrefix(markup, `\`)
		})
		out.WriteString(lineMarkup.ReplaceAllString(text, ""))
	}
	from := 0
	for _, code := range fencedCode.FindAllStringSubmatchIndex(text, -1) {
		prose(text[from:code[0]])
		out.WriteString(text[code[2]:code[3]])
		from = code[1]
	}
	prose(text[from:])
	return blankLines.ReplaceAllString(out.String(), "\n\n")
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
			s.Range, s.Selection = *w.Range, *cmp.Or(w.Selection, w.Range)
		case w.Location != nil && w.Location.URI != "":
			s.URI, s.Range, s.Selection = w.Location.URI, w.Location.Range, w.Location.Range
		default:
			return nil, missing("a symbol's range or location")
		}
		if out, err = flatten(append(out, s), w.Children, w.Name); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// A SymbolKind is one of the protocol's 26 kinds.
type SymbolKind int

var kindNames = strings.Fields(`unknown file module namespace package class method property field constructor enum
	interface function variable constant string number boolean array object key null enum_member struct event operator type_parameter`)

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
		} else if err := json.Unmarshal(raw, &item); err != nil {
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
