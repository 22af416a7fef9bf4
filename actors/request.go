package actors

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// errorChars bounds the server's own words in an error or a note.
const errorChars = 500

func (l *shared) notify(method string, params lsp.Params) {
	l.root.Send(l.server, outgoing{Message: framing.Message{Method: method}, params: params})
}

// send starts a request. Several can be under way at once.
func (l *shared) send(method string, params lsp.Params) outgoing {
	m := outgoing{framing.Message{Method: method}, params, actorkit.NewReply[*framing.Message]()}
	l.root.Send(l.server, m)
	return m
}

// request asks one question, and decodes its answer.
func request[T any](t *task, method string, params lsp.Params, decode func(json.RawMessage) (T, error)) (T, error) {
	value, _, err := await(t, t.send(method, params), false, decode)
	return value, err
}

// await decodes the answer to a request, asking again where the protocol says
// to. For navigation, an error that only means "nothing there" is an empty
// answer, and the server's words are returned.
func await[T any](t *task, m outgoing, navigation bool, decode func(json.RawMessage) (T, error)) (value T, words string, err error) {
	for reasks := 0; ; reasks++ {
		response, err := m.reply.Wait(t.ctx)
		if err != nil {
			return value, "", err
		}
		e := response.Error
		switch {
		case e == nil:
			if value, err = decode(response.Result); err != nil {
				return value, "", t.failure(messages.CauseFailed, messages.CodeServerFailed, "sent a bad answer to %s: %w", m.Method, err)
			}
			return value, "", nil
		case navigation && slices.ContainsFunc(t.Server.EmptyErrors, func(s string) bool { return strings.Contains(e.Message, s) }):
			return value, plain.Line(e.Message, errorChars), nil
		case t.call == nil || reasks >= *t.Server.Limits.MaxReasks || !asksAgain(e):
			return value, "", t.failure(messages.CauseFailed, messages.CodeServerFailed, "answered %s with error %d: %s", m.Method, e.Code, plain.Line(e.Message, errorChars))
		}
		// A server that is loading would only say the same again, and may not have said
		// yet that it is. So each pause is longer.
		if _, err := pause(t.ctx, time.Now().Add(min(reaskPause*time.Duration(reasks*reasks), maxReaskPause)), nil, nil); err != nil {
			return value, "", err
		}
		if _, err := t.settle(t.after(patience)); err != nil {
			return value, "", err
		}
		m = t.send(m.Method, m.params)
	}
}

const reaskPause, maxReaskPause = 10 * time.Millisecond, time.Second

// asksAgain is true of a cancellation too, which is the server's own: the engine sends none.
func asksAgain(e *framing.ResponseError) bool {
	return e.Code == lsp.ContentModified || e.Code == lsp.RequestCancelled || e.Code == lsp.ServerCancelled && lsp.Retrigger(e.Data)
}

// about are the parameters of a request about a file, or a position in it.
func about(f *workspace.File, at *lsp.Position) lsp.DocumentParams {
	return lsp.DocumentParams{TextDocument: lsp.Document{URI: lsp.URI(f.Abs)}, Position: at}
}

// never is a time that [task.settle] and [pause] do not wait for.
var never time.Time
