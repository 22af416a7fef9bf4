package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// A call is a use of one of the agent's tools. With no tool, it ends the turn.
type call struct{ tool, arguments string }

// A model makes its calls in order, whatever it is told. It speaks the streaming
// APIs of Anthropic, OpenAI and Google.
type model struct {
	calls  []call
	ending call

	mu sync.Mutex
	// heard has each request of the conversation. The one at i follows i calls.
	heard []string
}

// next takes a request. One that lacks the agent's tools is about something else,
// such as the conversation's title.
func (m *model) next(request string) (id string, c call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !strings.Contains(request, `"name":`+quote(m.calls[len(m.calls)-1].tool)) {
		return "aside", c
	}
	if c = m.ending; len(m.heard) < len(m.calls) {
		c = m.calls[len(m.heard)]
	}
	m.heard = append(m.heard, request)
	return fmt.Sprint("call_", len(m.heard)), c
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var stream func(id string, c call) []string
	switch path := r.URL.Path; {
	case strings.HasSuffix(path, "/messages"):
		stream = anthropic
	case strings.HasSuffix(path, "/chat/completions"):
		stream = chatCompletions
	case strings.HasSuffix(path, "/responses"):
		stream = responses
	case strings.HasSuffix(path, ":streamGenerateContent"):
		stream = google
	}
	request, err := io.ReadAll(r.Body)
	if stream == nil || err != nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	for _, data := range stream(m.next(string(request))) {
		var event struct{ Type string }
		if json.Unmarshal([]byte(data), &event) == nil && event.Type != "" {
			_, _ = fmt.Fprintf(w, "event: %s\n", event.Type)
		}
		_, _ = fmt.Fprintf(w, "data: %s\n\n", data)
	}
}

func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always can be
	return string(quoted)
}

func anthropic(id string, c call) []string {
	block, delta, reason := `{"type":"text","text":""}`, `{"type":"text_delta","text":"Done."}`, "end_turn"
	if c.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, c.tool)
		delta, reason = `{"type":"input_json_delta","partial_json":`+quote(c.arguments)+`}`, "tool_use"
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + id + `","type":"message","role":"assistant","model":"scripted","content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + reason + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}

func chatCompletions(id string, c call) []string {
	delta, reason := `"content":"Done."`, "stop"
	if c.tool != "" {
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"type":"function","function":{"name":%q,"arguments":%s}}]`, id, c.tool, quote(c.arguments))
		reason = "tool_calls"
	}
	head := `{"id":"` + id + `","object":"chat.completion.chunk","created":1,"model":"scripted",`
	return []string{
		head + `"choices":[{"index":0,"delta":{"role":"assistant",` + delta + `}}]}`,
		head + `"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}],"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`,
		"[DONE]",
	}
}

func responses(id string, c call) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if json.Valid([]byte(c.arguments)) {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`, id, c.tool, quote(c.arguments))
	} else if c.tool != "" {
		item = fmt.Sprintf(`{"type":"custom_tool_call","call_id":%q,"name":%q,"input":%s}`, id, c.tool, quote(c.arguments))
	}
	return []string{
		`{"type":"response.created","response":{"id":"` + id + `"}}`,
		`{"type":"response.output_item.done","item":` + item + `}`,
		`{"type":"response.completed","response":{"id":"` + id + `"}}`,
	}
}

func google(_ string, c call) []string {
	part := `{"text":"Done."}`
	if c.tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%q,"args":%s}}`, c.tool, c.arguments)
	}
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}]}`}
}
