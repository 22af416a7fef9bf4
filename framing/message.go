package framing

import (
	"encoding/json"
	"fmt"
	"strings"
)

// This file has the JSON-RPC envelope. Parameters and results stay raw, for whoever knows their types.

// maxIDBytes bounds an id, which a reply must echo and so hold in memory.
const maxIDBytes = 256

// A Message is a JSON-RPC request (Method and ID), notification (Method
// alone) or response (ID, and Result or Error).
type Message struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params json.RawMessage `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  *ResponseError  `json:"error"`
}

// A ResponseError is the error member of a response.
type ResponseError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func decode(body []byte) (*Message, error) {
	m := new(Message)
	if err := json.Unmarshal(body, m); err != nil {
		return nil, fmt.Errorf("a frame is not a JSON-RPC message (%w): %s", err, quote(body))
	}
	if string(m.ID) == "null" {
		m.ID = nil
	}
	isResponse := m.Error != nil || m.ID != nil && m.Result != nil
	switch {
	case len(m.ID) > maxIDBytes:
		return nil, fmt.Errorf("an id is %w of %d bytes", ErrTooLarge, maxIDBytes)
	case m.ID != nil && !isNumberOrString(m.ID):
		return nil, fmt.Errorf("the id %s is neither a number nor a string", quote(m.ID))
	case m.Method == "" && !isResponse:
		return nil, fmt.Errorf("a message is neither a request, a notification nor a response: %s", quote(body))
	}
	return m, nil
}

// isNumberOrString needs valid JSON, whose first byte says what it is.
func isNumberOrString(value json.RawMessage) bool {
	return strings.IndexByte(`"-0123456789`, value[0]) >= 0
}

// encode joins the raw fields by hand: json.Marshal would scan each again,
// and one of them can be a whole document.
func (m *Message) encode() []byte {
	body := make([]byte, 0, 96+len(m.Params)+len(m.Result))
	body = append(body, `{"jsonrpc":"2.0"`...)
	member := func(key string, value []byte) {
		if value != nil {
			body = append(body, key...)
			body = append(body, value...)
		}
	}
	member(`,"id":`, m.ID)
	if m.Method != "" {
		method, _ := json.Marshal(m.Method) // a string always encodes
		member(`,"method":`, method)
	}
	member(`,"params":`, m.Params)
	member(`,"result":`, m.Result)
	if m.Error != nil {
		failure, _ := json.Marshal(m.Error) // its one raw field is valid JSON
		member(`,"error":`, failure)
	}
	return append(body, '}')
}
