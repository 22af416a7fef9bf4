package lspfleet

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/tool/toolspec"
	"github.com/lspfleet/lspfleet/messages"
)

// This file offers a session's queries to a model, as one tool.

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

func (t *Tool) described() *driver.Tool { return t.session.driver.Tool() }

// Name is "lsp".
func (t *Tool) Name() string { return toolspec.Name }

// Description says what the tool is for.
func (t *Tool) Description() string { return toolspec.Description }

// Schema is the JSON Schema of the tool's arguments.
func (t *Tool) Schema() json.RawMessage { return slices.Clone(t.described().Schema) }

// PromptContext is a paragraph for the system prompt, on when to use the tool.
func (t *Tool) PromptContext() string { return t.described().Prompt }

// Call is [Session.Query] with the arguments as a model sent them.
func (t *Tool) Call(ctx context.Context, arguments json.RawMessage) (messages.Result, error) {
	q, err := toolspec.Decode(arguments, t.described().MaxArgumentBytes)
	if err != nil {
		return messages.Result{}, err
	}
	return t.session.Query(ctx, q)
}
