package setup

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

// This file edits a user's JSON settings in place, and keeps their comments and layout.

// A node is an object or a list in a JSON text, which may have comments. Edits
// leave the text around them as it was, and a removal undoes an addition.
type node struct {
	*hujson.Value
	depth int
	// unit is one level of the file's indentation.
	unit string
}

// editJSON applies an edit to the object that a text holds. It returns nil if the
// edit leaves nothing.
func editJSON(text []byte, edit func(node) error) ([]byte, error) {
	blank := len(bytes.TrimSpace(text)) == 0
	source := text
	if blank {
		source = []byte("{}\n")
	}
	value, err := hujson.Parse(source)
	if err != nil {
		return nil, errors.New(strings.TrimPrefix(err.Error(), "hujson: "))
	}
	object, ok := value.Value.(*hujson.Object)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	root := node{Value: &value, unit: "  "}
	if len(object.Members) > 0 {
		if space := object.Members[0].Name.BeforeExtra; bytes.Contains(space, []byte("\n")) {
			root.unit = cmp.Or(string(space[len(bytes.TrimRight(space, " \t")):]), root.unit)
		}
	}
	if err := edit(root); err != nil {
		return nil, err
	}
	edited := value.Pack()
	switch {
	case bytes.Equal(edited, source):
		return text, nil
	case string(bytes.TrimSpace(edited)) == "{}":
		return nil, nil
	default:
		return edited, nil
	}
}

// An item is an element of a list, with no name, or a member of an object.
type item struct{ name, value *hujson.Value }

func (i item) first() *hujson.Value { return cmp.Or(i.name, i.value) }

// items also returns the space before the closing bracket.
func (n node) items() (items []item, end *hujson.Extra) {
	switch v := n.Value.Value.(type) {
	case *hujson.Object:
		for i := range v.Members {
			items = append(items, item{&v.Members[i].Name, &v.Members[i].Value})
		}
		return items, &v.AfterExtra
	case *hujson.Array:
		for i := range v.Elements {
			items = append(items, item{nil, &v.Elements[i]})
		}
		return items, &v.AfterExtra
	}
	return nil, nil
}

func (n node) len() int {
	items, _ := n.items()
	return len(items)
}

func (n node) at(i int) node {
	items, _ := n.items()
	return node{items[i].value, n.depth + 1, n.unit}
}

func (n node) name(i int) string {
	if items, _ := n.items(); items[i].name != nil {
		return items[i].name.Value.(hujson.Literal).String()
	}
	return ""
}

// index finds a member. Of two with one name, the last counts.
func (n node) index(name string) int {
	i := n.len() - 1
	for i >= 0 && n.name(i) != name {
		i--
	}
	return i
}

// enter returns a member, which is added if need be. empty is "{}" or "[]".
func (n node) enter(name, empty string) (node, error) {
	if n.index(name) < 0 {
		n.add(name, json.RawMessage(empty))
	}
	member := n.at(n.index(name))
	if member.Value.Value.Kind() != hujson.Kind(empty[0]) {
		return member, fmt.Errorf("%q should have the form %s", name, empty)
	}
	return member, nil
}

func (n node) indent(levels int) string { return strings.Repeat(n.unit, n.depth+levels) }

func (n node) render(value json.RawMessage) hujson.ValueTrimmed {
	var text bytes.Buffer
	// The value is this program's own.
	_ = json.Indent(&text, value, n.indent(1), n.unit)
	parsed, _ := hujson.Parse(text.Bytes())
	return parsed.Value
}

// add appends a member or, to a list, an element.
func (n node) add(name string, value json.RawMessage) {
	items, end := n.items()
	// A comment on what was last stays with it.
	comments := bytes.TrimRight(*end, " \t\n")
	before := slices.Concat(comments, []byte("\n"+n.indent(1)))
	*end = (*end)[len(comments):]
	if len(items) == 0 {
		*end = []byte("\n" + n.indent(0))
	}
	added := hujson.Value{Value: n.render(value)}
	if len(items) > 0 && items[len(items)-1].value.AfterExtra != nil {
		added.AfterExtra = hujson.Extra{} // which keeps a trailing comma
	}
	switch v := n.Value.Value.(type) {
	case *hujson.Object:
		added.BeforeExtra = []byte(" ")
		v.Members = append(v.Members, hujson.ObjectMember{Name: hujson.Value{BeforeExtra: before, Value: hujson.String(name)}, Value: added})
	case *hujson.Array:
		added.BeforeExtra = before
		v.Elements = append(v.Elements, added)
	}
}

// set gives a member a value, unless it has that.
func (n node) set(name string, value json.RawMessage) {
	if i := n.index(name); i < 0 {
		n.add(name, value)
	} else if !n.at(i).is(value) {
		n.at(i).Value.Value = n.render(value)
	}
}

// remove takes out an item, and keeps the comments before it.
func (n node) remove(i int) {
	items, next := n.items()
	comments := bytes.TrimRight(items[i].first().BeforeExtra, " \t\n")
	if i+1 < len(items) {
		next = &items[i+1].first().BeforeExtra
	} else if i > 0 && items[i].value.AfterExtra != nil && items[i-1].value.AfterExtra == nil {
		items[i-1].value.AfterExtra = hujson.Extra{}
	}
	if len(comments) > 0 && !bytes.HasPrefix(*next, []byte("\n")) && bytes.Contains(comments, []byte("//")) {
		comments = slices.Concat(comments, []byte("\n"))
	}
	*next = slices.Concat(comments, *next)
	if len(items) == 1 && len(bytes.TrimSpace(*next)) == 0 {
		*next = nil
	}
	switch v := n.Value.Value.(type) {
	case *hujson.Object:
		v.Members = slices.Delete(v.Members, i, i+1)
	case *hujson.Array:
		v.Elements = slices.Delete(v.Elements, i, i+1)
	}
}

// prune lets an edit work on an item, and removes the item if the edit empties it.
// It reports whether it did.
func (n node) prune(i int, edit func(node)) bool {
	if i < 0 || n.at(i).len() == 0 {
		return false
	}
	edit(n.at(i))
	items, end := n.at(i).items()
	if len(items) > 0 || len(*end) > 0 {
		return false
	}
	n.remove(i)
	return true
}

// decode fills in as much of a value as fits the node.
func decode[T any](n node) (value T) {
	plain := n.Clone()
	plain.Standardize()
	_ = json.Unmarshal(plain.Pack(), &value)
	return value
}

// is compares values, whatever their layout and the order of their members.
func (n node) is(value json.RawMessage) bool {
	var want any
	return json.Unmarshal(value, &want) == nil && reflect.DeepEqual(decode[any](n), want)
}

func encode[T any](value T) json.RawMessage {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings and numbers always encode
	return bytes.TrimSpace(text.Bytes())
}
