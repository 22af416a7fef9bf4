// Package bare is the baseline of the benchmarks: the least that a client can do
// to drive a language server. It has no sandbox, actors, limits or disk checks,
// and reads its answers on the caller's goroutine.
package bare

import (
	"encoding/json"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/test/kit"
)

// A Client drives one server, from one goroutine.
type Client struct {
	t        testing.TB
	stdin    io.Writer
	frames   *framing.Reader
	settings json.RawMessage
	lastID   int
	version  int32
}

// Start runs cmd until the test ends, and initializes it.
func Start(t testing.TB, cmd *exec.Cmd, root string, options, settings json.RawMessage, dynamic bool) *Client {
	t.Helper()
	stdin, err := cmd.StdinPipe()
	kit.Check(t, err)
	stdout, err := cmd.StdoutPipe()
	kit.Check(t, err)
	cmd.Dir = root
	kit.Check(t, cmd.Start())
	c := &Client{t: t, stdin: stdin, frames: framing.NewReader(stdout, 8<<10, 1<<30), settings: settings}
	t.Cleanup(func() {
		// A server that exits by itself ends its own children. gopls does not: it waits
		// for the pass that its preset has put off.
		kill := time.AfterFunc(time.Second, func() { _ = cmd.Process.Kill() })
		defer kill.Stop()
		c.Send("shutdown", nil)
		c.Notify("exit", nil)
		_ = stdin.Close()
		_, _ = io.Copy(io.Discard, stdout)
		_ = cmd.Wait()
	})
	c.Await(c.Send("initialize", lsp.Initialize(root, options, dynamic, true)))
	c.Notify("initialized", lsp.Empty{})
	if settings != nil {
		c.Notify("workspace/didChangeConfiguration", lsp.SettingsParams{Settings: settings})
	}
	return c
}

// Open opens a document.
func (c *Client) Open(uri, language, text string) {
	c.version++
	document := lsp.Document{URI: uri, LanguageID: language, Version: c.version, Text: &text}
	c.Notify("textDocument/didOpen", lsp.DocumentParams{TextDocument: document})
}

// Change replaces a document's text.
func (c *Client) Change(uri, text string) {
	c.version++
	c.Notify("textDocument/didChange", lsp.DocumentParams{
		TextDocument: lsp.Document{URI: uri, Version: c.version}, ContentChanges: []lsp.ContentChange{{Text: text}},
	})
}

// Notify sends a notification.
func (c *Client) Notify(method string, params lsp.Params) {
	c.write(framing.Message{Method: method}, params)
}

// Send sends a request, and returns its id.
func (c *Client) Send(method string, params lsp.Params) string {
	c.lastID++
	id := strconv.Itoa(c.lastID)
	c.write(framing.Message{ID: []byte(id), Method: method}, params)
	return id
}

// Await returns the results of some requests, in the order of their ids.
func (c *Client) Await(ids ...string) []json.RawMessage {
	results := make([]json.RawMessage, len(ids))
	for left := len(ids); left > 0; {
		m, err := c.frames.Read()
		if err != nil {
			c.t.Fatal(err)
		}
		if m.Method != "" {
			if m.ID != nil {
				c.answer(m)
			}
			continue
		}
		i := slices.Index(ids, string(m.ID))
		if i < 0 {
			continue
		}
		if m.Error != nil {
			c.t.Fatalf("request %s failed: %s", m.ID, m.Error.Message)
		}
		results[i] = m.Result
		left--
	}
	return results
}

func (c *Client) answer(request *framing.Message) {
	result := json.RawMessage("null")
	if request.Method == "workspace/configuration" {
		result, _ = lsp.Configuration(c.settings, request.Params)
	}
	c.write(framing.Message{ID: request.ID, Result: result}, nil)
}

func (c *Client) write(m framing.Message, params lsp.Params) {
	var err error
	if params != nil {
		m.Params, err = json.Marshal(params)
	}
	if err == nil {
		_, err = c.stdin.Write(framing.Append(nil, &m))
	}
	if err != nil {
		c.t.Fatal(err)
	}
}
