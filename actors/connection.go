package actors

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/messages"
)

// exitGrace is how long a process whose pipe has closed may take to exit, so
// that the failure can name its own exit status and not the engine's kill.
const exitGrace = 200 * time.Millisecond

// A batch is what is left of a frame, and then whole messages.
type batch struct {
	rest     []byte
	messages []outgoing
}

func (m outgoing) appendTo(frames []byte) []byte {
	if m.params != nil {
		m.Params = encode(m.params)
	}
	return framing.Append(frames, &m.Message)
}

// write sends each batch in one write. It encodes here so that a large document
// holds up no actor.
func (l *shared) write() {
	for {
		var b batch
		select {
		case b = <-l.outbox:
		case <-l.ctx.Done():
			return
		}
		frames := b.rest
		for _, m := range b.messages {
			frames = m.appendTo(frames)
		}
		if _, err := l.stdin.Write(frames); err != nil {
			// If the process has exited, the reader has the better account.
			if !l.exitsSoon() {
				l.fail(messages.CauseFailed, messages.CodeServerFailed, "closed its input")
			}
			return
		}
		l.root.Send(l.server, written{})
	}
}

func encode(params lsp.Params) []byte {
	var buf bytes.Buffer
	encoder := json.NewEncoder(&buf)
	// Escaped, a document full of < and > would grow sixfold.
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(params); err != nil {
		panic(err) // every raw field was checked when it was read
	}
	return bytes.TrimSpace(buf.Bytes())
}

// read hands each message to its actor, and waits until that has handled it.
// That is the back-pressure: a flood fills the server's pipe, not a mailbox.
func (l *shared) read(stdout io.Reader) {
	frames := framing.NewReader(stdout, l.Server.Limits.MaxHeaderBytes, l.Server.Limits.MaxFrameBytes)
	handled := actorkit.NewReply[struct{}]()
	for l.ctx.Err() == nil {
		m, err := frames.Read()
		var news signal
		if err == nil {
			news, err = l.signalOf(m)
		}
		if err != nil {
			l.readFailed(err)
			return
		}
		l.startup.hear(m, l.Server.ReadySign)
		if news != nil {
			l.root.Send(l.diagnostics, heard{news, handled})
			_, _ = handled.Wait(l.ctx)
		}
		if (m.Method == "" && news == nil || m.Method != "" && m.ID != nil) && l.ctx.Err() == nil {
			l.root.Send(l.server, incoming{m, handled})
			_, _ = handled.Wait(l.ctx)
		}
	}
}

func (l *shared) readFailed(err error) {
	switch {
	case errors.Is(err, framing.ErrTooLarge):
		l.fail(messages.CauseLimit, messages.CodeLimitExceeded, "sent too much (max_frame_bytes, max_header_bytes): %w", err)
	case !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		l.fail(messages.CauseFailed, messages.CodeServerFailed, "broke the protocol: %w", err)
	case !l.exitsSoon():
		l.fail(messages.CauseFailed, messages.CodeServerFailed, "closed its output: %w", err)
	case errors.Is(err, io.ErrUnexpectedEOF):
		l.fail(messages.CauseFailed, messages.CodeServerFailed, "exited: %w", err)
	default:
		l.fail(messages.CauseFailed, messages.CodeServerFailed, "exited")
	}
}

func (l *shared) exitsSoon() bool {
	timer := time.NewTimer(exitGrace)
	defer timer.Stop()
	select {
	case <-l.exited:
		return true
	case <-timer.C:
	case <-l.ctx.Done():
	}
	return false
}

// signalOf decodes what a message tells the diagnostics actor, if anything.
func (l *shared) signalOf(m *framing.Message) (signal, error) {
	switch m.Method {
	case "":
		return fenceOf(m), nil
	case "textDocument/publishDiagnostics":
		var p published
		if err := json.Unmarshal(m.Params, &p.Published); err != nil {
			return nil, err
		}
		abs, _ := lsp.Path(p.URI)
		p.path, _ = l.Workspace.Rel(abs)
		return p, nil
	case "$/progress", "window/workDoneProgress/create":
		var p progressed
		// The value of other kinds of progress may be of any type.
		if json.Unmarshal(m.Params, &p.Progress) == nil && p.Value.Kind != "report" {
			p.created = m.ID != nil
			return p, nil
		}
	case "experimental/serverStatus":
		var s statusChanged
		return &s, json.Unmarshal(m.Params, &s.ServerStatus)
	case "workspace/diagnostic/refresh":
		return refreshed{}, nil
	}
	if l.isRegistration(m.Method) {
		var r registered
		return &r, json.Unmarshal(m.Params, &r.Registrations)
	}
	return nil, nil
}
