package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// This file reads an agent's event from standard input, within bounds on its size and time,
// and brings it into one form.

const (
	// maxEventBytes is how much of an event is read. What an agent puts beyond that
	// is a file's text or a command's output, which the hook does not need.
	maxEventBytes = 16 << 20
	// inputWait is how long an agent may take to send an event.
	inputWait = 2 * time.Second
)

var errTooLarge = fmt.Errorf("the event is larger than %d bytes", maxEventBytes)

// readEvent reads one JSON object. Of one that is too large, it returns the members
// that fit, with [errTooLarge]. If the input stalls, a read is left waiting.
func readEvent(in io.Reader) ([]byte, error) {
	type outcome struct {
		event []byte
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		event, err := readMembers(&io.LimitedReader{R: in, N: maxEventBytes})
		done <- outcome{event, err}
	}()
	select {
	case o := <-done:
		return o.event, o.err
	case <-time.After(inputWait):
		return nil, fmt.Errorf("it is not complete after %v", inputWait)
	}
}

func readMembers(in *io.LimitedReader) ([]byte, error) {
	decoder := json.NewDecoder(in)
	if token, err := decoder.Token(); token != json.Delim('{') {
		return nil, cmp.Or(err, errors.New("it is not an object"))
	}
	event := []byte("{")
	var err error
	for err == nil && decoder.More() {
		event, err = appendMember(event, decoder)
	}
	if err == nil {
		_, err = decoder.Token()
	}
	if err != nil && in.N == 0 {
		err = errTooLarge
	}
	return append(bytes.TrimSuffix(event, []byte(",")), '}'), err
}

// appendMember copies the next member of an object, with a comma after it, unless it is cut short.
func appendMember(event []byte, decoder *json.Decoder) ([]byte, error) {
	name, err := decoder.Token()
	if err != nil {
		return event, err
	}
	var value json.RawMessage
	if err := decoder.Decode(&value); err != nil {
		return event, err
	}
	quoted, _ := json.Marshal(name) // it is a string
	event = append(event, quoted...)
	event = append(event, ':')
	event = append(event, value...)
	return append(event, ','), nil
}

// An envelope is the part of an event that matters here, in the form that most
// agents share.
type envelope struct {
	Name    string `json:"hook_event_name"`
	Session string `json:"session_id"`
	Agent   string `json:"agent_id"`
	Dir     string `json:"cwd"`
	Tool    string `json:"tool_name"`
	// Input has a form of its own for each tool.
	Input           json.RawMessage `json:"tool_input"`
	WasJustSentBack bool            `json:"stop_hook_active"`
	// Prompt is empty, not absent, when Qwen Code announces a step within a turn.
	Prompt *string `json:"prompt"`
	// Source says why a session is announced.
	Source string `json:"source"`
	// InParentsSession says that Session is of a subagent's parent, which may be a subagent too.
	InParentsSession bool `json:"-"`
}

func readFlat(event []byte) (e envelope, err error) {
	err = json.Unmarshal(event, &e)
	if err == nil && (e.Name == "" || e.Session == "") {
		err = errors.New("it lacks hook_event_name or session_id")
	}
	return e, err
}

func readCline(event []byte) (envelope, error) {
	type tool struct {
		Name  string          `json:"name"`
		Input json.RawMessage `json:"input"`
	}
	var e struct {
		Name    string   `json:"hookName"`
		Task    string   `json:"taskId"`
		Roots   []string `json:"workspaceRoots"`
		Agent   string   `json:"agent_id"`
		Parent  string   `json:"parent_agent_id"`
		Call    *tool    `json:"tool_call"`
		Result  *tool    `json:"tool_result"`
		Context struct {
			Session string `json:"rootSessionId"`
		} `json:"sessionContext"`
	}
	if err := json.Unmarshal(event, &e); err != nil {
		return envelope{}, err
	}
	used := cmp.Or(e.Call, e.Result, &tool{})
	flat := envelope{Name: e.Name, Session: cmp.Or(e.Context.Session, e.Task), Dir: cmp.Or(e.Roots...), Tool: used.Name, Input: used.Input}
	if e.Parent != "" {
		flat.Agent = e.Agent
	}
	if flat.Name == "" || flat.Session == "" {
		return flat, errors.New("it lacks hookName or taskId")
	}
	return flat, nil
}
