// Package projectfile reads project files in the formats that several languages use. It finds their syntax errors,
// and hashes the settings that a checker may read.
package projectfile

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/BurntSushi/toml"
	"github.com/tailscale/hujson"

	"github.com/lspfleet/lspfleet/internal/lang/common/lexer"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
)

// maxDepth bounds how deep brackets nest. The parsers recurse on them, and no recover catches a stack that overflows.
const maxDepth = 10_000

var errTooDeep = errors.New("its brackets nest too deeply")

func isTooDeep(text string) bool {
	depth := 0
	for i := range len(text) {
		switch text[i] {
		case '[', '{':
			depth++
		case ']', '}':
			depth = max(0, depth-1)
		}
		if depth > maxDepth {
			return true
		}
	}
	return false
}

// DecodeTOML is [toml.Decode] for a text that may be anything.
func DecodeTOML[T any](text string, into *T) (toml.MetaData, error) {
	if isTooDeep(text) {
		return toml.MetaData{}, errTooDeep
	}
	return toml.Decode(text, into)
}

func parseCommentedJSON(text string) (hujson.Value, error) {
	if isTooDeep(text) {
		return hujson.Value{}, fmt.Errorf("%w", errTooDeep)
	}
	// The library wants a newline after a final comment.
	return hujson.Parse([]byte(text + "\n"))
}

// DecodeCommentedJSON fills in what it can, and reports false for a syntax error. An empty text has none.
func DecodeCommentedJSON[T any](text string, into *T) (isValid bool) {
	value, err := parseCommentedJSON(text)
	if err != nil {
		return strings.TrimSpace(text) == ""
	}
	value.Standardize()
	// A setting of the wrong type is the checker's to report.
	_ = json.Unmarshal(value.Pack(), into)
	return true
}

// TOMLProblems finds the first syntax error of a TOML text.
func TOMLProblems(text string) []imports.Problem {
	_, err := DecodeTOML(text, new(struct{}))
	if e, ok := errors.AsType[toml.ParseError](err); ok {
		return problemAt(text, e.Position.Start, e.Message)
	}
	return nil
}

// JSONProblems finds the first syntax error of a JSON text.
func JSONProblems(text string) []imports.Problem {
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if e, ok := errors.AsType[*json.SyntaxError](err); ok {
		return problemAt(text, int(e.Offset)-1, e.Error())
	}
	return nil
}

// CommentedJSONProblems finds the first syntax error of JSON that may have comments, final commas, or no value.
func CommentedJSONProblems(text string) []imports.Problem {
	_, err := parseCommentedJSON(text)
	if err == nil {
		return nil
	}
	if _, errWithValue := parseCommentedJSON(text + "\n{}"); errWithValue == nil {
		return nil
	}
	// Only the message has the position, with the column in bytes.
	line, column := 1, 1
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column)
	lineStart := 0
	for range line - 1 {
		lineStart = lexer.After(text, lineStart, "\n")
	}
	return problemAt(text, lineStart+column-1, errors.Unwrap(err).Error())
}

func problemAt(text string, offset int, message string) []imports.Problem {
	head := text[:max(0, min(offset, len(text)))]
	lineStart := strings.LastIndexByte(head, '\n') + 1
	line := strings.Count(head, "\n") + 1
	column := utf8.RuneCountInString(head[lineStart:]) + 1
	return []imports.Problem{{Line: line, Column: column, Message: message}}
}

// TOMLSettings hashes a TOML text without some inert keys, each of which is "key" or "table.key".
func TOMLSettings(text string, inert []string) (imports.Digest, bool) {
	// Its shape is its author's to choose.
	var top map[string]any
	if _, err := DecodeTOML(text, &top); err != nil {
		return 0, false
	}
	for _, dotted := range inert {
		outer, inner, isNested := strings.Cut(dotted, ".")
		table, _ := top[outer].(map[string]any)
		delete(table, inner)
		if !isNested || len(table) == 0 {
			delete(top, outer)
		}
	}
	canonical, err := json.Marshal(top)
	return imports.DigestOf(string(canonical)), err == nil
}

// JSONSettings hashes a JSON object without its comments and some inert keys. The order of keys counts, as it may
// decide among alternatives.
func JSONSettings(text string, inert []string) (imports.Digest, bool) {
	value, err := parseCommentedJSON(text)
	object, isObject := value.Value.(*hujson.Object)
	if err != nil || !isObject {
		return 0, false
	}
	object.Members = slices.DeleteFunc(object.Members, func(m hujson.ObjectMember) bool {
		key, _ := m.Name.Value.(hujson.Literal)
		return slices.Contains(inert, key.String())
	})
	value.Minimize()
	return imports.DigestOf(value.String()), true
}
