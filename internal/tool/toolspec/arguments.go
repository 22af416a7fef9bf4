package toolspec

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

// This file reads a tool call's arguments. Each error names the field, and says what to send instead.

// Decode reads a tool call's arguments. Models send null or "" for a field that
// they mean to leave out, and numbers as strings; both are accepted.
func Decode(raw []byte, limit int) (q messages.Query, err error) {
	if len(raw) > limit {
		return q, fail.New(messages.CodeLimitExceeded,
			"the arguments are longer than %d bytes (max_argument_bytes); send only action, path, line, and symbol or column", limit)
	}
	// A map, so that an error can name the field.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw, &fields); err != nil && len(bytes.TrimSpace(raw)) > 0 {
		return q, fail.New(messages.CodeInvalidArgument,
			`the arguments are not a JSON object; send one such as {"action":"symbols","path":"a.go"}`)
	}
	// The first error is returned, with all the fields that could be read.
	given := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := fields[name]
		if string(value) == "null" || string(value) == `""` {
			continue
		}
		key := strings.ToLower(name)
		if given[key] && err == nil {
			err = fail.New(messages.CodeInvalidArgument, "%.40s is given twice; give it once", key)
		}
		given[key] = true
		fieldErr := setField(&q, name, value)
		err = cmp.Or(err, fieldErr)
	}
	q.Action = messages.Action(strings.ToLower(strings.TrimSpace(string(q.Action))))
	q.Symbol = strings.TrimSpace(q.Symbol)
	return q, err
}

func setField(q *messages.Query, name string, value json.RawMessage) error {
	switch strings.ToLower(name) {
	case "action":
		return text(name, value, &q.Action)
	case "path":
		return text(name, value, &q.Path)
	case "symbol":
		return text(name, value, &q.Symbol)
	case "line":
		return number(name, value, &q.Line)
	case "column":
		return number(name, value, &q.Column)
	case "offset":
		return number(name, value, &q.Offset)
	}
	return fail.New(messages.CodeInvalidArgument, "there is no argument %.40q; use action, path, line, symbol, column and offset", name)
}

func text[T ~string](name string, raw json.RawMessage, into *T) error {
	if err := json.Unmarshal(raw, into); err != nil {
		return fail.New(messages.CodeInvalidArgument, "%s is %.40s; give a string", name, raw)
	}
	return nil
}

func number(name string, raw json.RawMessage, into *int) error {
	digits := strings.TrimSpace(strings.Trim(string(raw), `"`))
	if digits == "" || digits == "null" {
		return nil
	}
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || n != math.Trunc(n) || n < 0 || n > math.MaxInt32 {
		return fail.New(messages.CodeInvalidArgument,
			"%s is %.40s; give a whole number: lines and columns count from 1, and offset from 0", name, raw)
	}
	*into = int(n)
	return nil
}
