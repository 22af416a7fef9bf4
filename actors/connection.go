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
)

// This file has the two goroutines that serve a server's pipes. The writer takes batches
// from the server actor. The reader hands each message to the actor that it concerns.

// exitGrace is how long a process whose pipe has closed may take to exit, so
// that the failure can name its own exit status and not the engine's kill.
const exitGrace = 200 * time.Millisecond

// A batch is what is left of a frame, and then whole messages.
type batch struct {
	rest     []byte
	messages []outgoing
}

// write sends each batch in one write. It encodes here so that a large document
// holds up no actor.
func (s *shared) write() {
	for {
		var next batch
		select {
		case next = <-s.outbox:
		case <-s.ctx.Done():
			return
		}
		frames := next.rest
		for _, m := range next.messages {
			frames = m.appendTo(frames)
		}
		if _, err := s.stdin.Write(frames); err != nil {
			// If the process has exited, the reader can say more.
			if !s.exitsSoon() {
				s.failBroken("closed its input")
			}
			return
		}
		s.root.Send(s.server, written{})
	}
}

func (m outgoing) appendTo(frames []byte) []byte {
	if m.params != nil {
		m.Params = encode(m.params)
	}
	return framing.Append(frames, &m.Message)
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
func (s *shared) read(stdout io.Reader) {
	frames := framing.NewReader(stdout, s.Server.Limits.MaxHeaderBytes, s.Server.Limits.MaxFrameBytes)
	handled := actorkit.NewReply[struct{}]()
	for s.ctx.Err() == nil {
		m, err := frames.Read()
		if err == nil {
			err = s.deliver(m, handled)
		}
		if err != nil {
			s.readFailed(err)
			return
		}
	}
}

// deliver may hand a request to both actors: one takes note of it, and one answers it.
func (s *shared) deliver(m *framing.Message, handled actorkit.Reply[struct{}]) error {
	news, err := s.signalOf(m)
	if err != nil {
		return err
	}
	s.startup.hear(m, s.Server.ReadySign)
	if m.Method == "$/progress" {
		s.watch.hasReported.Store(true)
	}
	if news != nil {
		s.root.Send(s.diagnostics, news)
		s.root.Send(s.diagnostics, askHandled{handled})
		_, _ = handled.Wait(s.ctx)
	}
	isRequest := m.Method != "" && m.ID != nil
	isAwaitedResponse := m.Method == "" && news == nil
	if (isRequest || isAwaitedResponse) && s.ctx.Err() == nil {
		s.root.Send(s.server, incoming{Message: m, handled: handled})
		_, _ = handled.Wait(s.ctx)
	}
	return nil
}

func (s *shared) readFailed(err error) {
	isCutShort := errors.Is(err, io.ErrUnexpectedEOF)
	if errors.Is(err, framing.ErrTooLarge) {
		s.failOverLimit("sent too much (max_frame_bytes, max_header_bytes): %w", err)
		return
	}
	if !isCutShort && !errors.Is(err, io.EOF) {
		s.failBroken("broke the protocol: %w", err)
		return
	}
	hasExited := s.exitsSoon()
	switch {
	case !hasExited:
		s.failBroken("closed its output: %w", err)
	case isCutShort:
		s.failBroken("exited: %w", err)
	default:
		s.failBroken("exited")
	}
}

func (s *shared) exitsSoon() bool {
	timer := time.NewTimer(exitGrace)
	defer timer.Stop()
	select {
	case <-s.exited:
		return true
	case <-timer.C:
	case <-s.ctx.Done():
	}
	return false
}
