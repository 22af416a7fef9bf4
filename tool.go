package lspfleet

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/lspfleet/lspfleet/internal/tool/toolspec"
	"github.com/lspfleet/lspfleet/messages"
)

// A Tool is a session's lsp tool, as a model sees it. Its texts never change
// during the session, so they do not spoil a prompt cache.
type Tool struct{ session *Session }

// Tool returns the session's tool, or nil if no server is enabled.
func (s *Session) Tool() *Tool {
	if s.driver.Tool() == nil {
		return nil
	}
	return &Tool{s}
}

// Name is "lsp".
func (t *Tool) Name() string { return toolspec.Name }

// Description says what the tool is for.
func (t *Tool) Description() string { return toolspec.Description }

// Schema is the JSON Schema of the tool's arguments.
func (t *Tool) Schema() json.RawMessage { return slices.Clone(t.session.driver.Tool().Schema) }

// PromptContext is a paragraph for the system prompt, on when to use the tool.
func (t *Tool) PromptContext() string { return t.session.driver.Tool().Prompt }

// Call is [Session.Query] with the arguments as a model sent them.
func (t *Tool) Call(ctx context.Context, arguments json.RawMessage) (messages.Result, error) {
	q, err := toolspec.Decode(arguments, t.session.driver.Tool().MaxArgumentBytes)
	if err != nil {
		return messages.Result{}, err
	}
	return t.session.Query(ctx, q)
}
