package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
)

// This file is the scripted model: an HTTP server that answers an agent with the next step of a story,
// and keeps the requests to check them afterwards.

// A call is a use of one of the agent's tools. With no tool, it ends the turn. Only Codex has namespaces.
type call struct{ namespace, tool, arguments string }

// A model takes its steps in order, whatever the requests say. It speaks the streaming
// APIs of Anthropic, OpenAI and Google.
type model struct {
	mu             sync.Mutex
	main, subagent conversation
}

type conversation struct {
	name  string
	steps []step
	// heard has each request. The one at i follows i steps.
	heard []string
}

// anyTool matches the description of a tool in each of the APIs.
var anyTool = regexp.MustCompile(`"(input_schema|parameters|parametersJsonSchema)":`)

// next takes a request. One that offers no tool is about something else, such as the conversation's title.
func (m *model) next(request string) (id string, c call) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case !anyTool.MatchString(request):
		return "aside", call{}
	case strings.Contains(request, task):
		return m.main.next(request)
	}
	return m.subagent.next(request)
}

// subagentID finds what Codex calls the subagent that it has started. It stands for SUBAGENT in a call.
var subagentID = regexp.MustCompile(`agent_id\\":\\"([\w-]+)`)

func (c *conversation) next(request string) (id string, answer call) {
	if len(c.heard) < len(c.steps) {
		answer = c.steps[len(c.heard)].call
	}
	if started := subagentID.FindStringSubmatch(request); started != nil {
		answer.arguments = strings.ReplaceAll(answer.arguments, "SUBAGENT", started[1])
	}
	c.heard = append(c.heard, request)
	return fmt.Sprint(c.name, "_", len(c.heard)), answer
}

// verify checks that each report is in the request that follows its cause.
func (c *conversation) verify() (err error) {
	for i, s := range c.steps {
		isLast := i == len(c.steps)-1
		if s.brings == "" && isLast {
			break
		}
		if i+1 >= len(c.heard) {
			return errors.Join(err, fmt.Errorf("the %s conversation ended at step %d", c.name, len(c.heard)))
		}
		if s.brings != "" && strings.Count(c.heard[i+1], s.brings) <= strings.Count(c.heard[i], s.brings) {
			err = errors.Join(err, fmt.Errorf("step %d of the %s conversation did not bring %q", i+1, c.name, s.brings))
		}
	}
	return err
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var stream func(id string, c call) []string
	path := r.URL.Path
	switch {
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
	id, answer := m.next(string(request))
	for _, data := range stream(id, answer) {
		var event struct{ Type string }
		if err := json.Unmarshal([]byte(data), &event); err == nil && event.Type != "" {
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
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":"Done."}`
	reason := "end_turn"
	if c.tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":%q,"name":%q,"input":{}}`, id, c.tool)
		delta = `{"type":"input_json_delta","partial_json":` + quote(c.arguments) + `}`
		reason = "tool_use"
	}
	return []string{
		`{"type":"message_start","message":{"id":"msg_` + id + `","type":"message","role":"assistant","model":"scripted",` +
			`"content":[],"usage":{"input_tokens":1,"output_tokens":1}}}`,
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
		function := fmt.Sprintf(`{"name":%q,"arguments":%s}`, c.tool, quote(c.arguments))
		delta = fmt.Sprintf(`"tool_calls":[{"index":0,"id":%q,"type":"function","function":%s}]`, id, function)
		reason = "tool_calls"
	}
	head := `{"id":"` + id + `","object":"chat.completion.chunk","created":1,"model":"scripted",`
	return []string{
		head + `"choices":[{"index":0,"delta":{"role":"assistant",` + delta + `}}]}`,
		head + `"choices":[{"index":0,"delta":{},"finish_reason":"` + reason + `"}],` +
			`"usage":{"prompt_tokens":1,"completion_tokens":1,"total_tokens":2}}`,
		"[DONE]",
	}
}

func responses(id string, c call) []string {
	item := `{"type":"message","role":"assistant","content":[{"type":"output_text","text":"Done."}]}`
	if json.Valid([]byte(c.arguments)) {
		item = fmt.Sprintf(`{"type":"function_call","call_id":%q,"name":%q,"arguments":%s}`, id, c.tool, quote(c.arguments))
		if c.namespace != "" {
			item = `{"namespace":` + quote(c.namespace) + "," + item[1:]
		}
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
