package mcpserver

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// This file keeps one bad line from a client from ending its MCP connection.

// maxLineBytes leaves room for the largest max_argument_bytes.
const maxLineBytes = 4 << 20

// withBatches are the versions of MCP in which a line may be a list.
var withBatches = []string{"2024-11-05", "2025-03-26"}

// A screen stands between the client and the MCP library, which ends the connection
// at the first bad line. It answers such a line with an error, and goes on.
type screen struct {
	close func() error
	in    *bufio.Reader
	// passed is what is left of a good line.
	passed  []byte
	batches bool

	mu  sync.Mutex
	out io.Writer
}

func newTransport(in io.ReadCloser, out io.Writer) mcp.Transport {
	s := &screen{close: sync.OnceValue(in.Close), in: bufio.NewReaderSize(in, maxLineBytes), out: out}
	return &mcp.IOTransport{Reader: s, Writer: s, MaxLineLength: -1}
}

// Close is called once for each direction.
func (s *screen) Close() error { return s.close() }

// Write takes whole lines.
func (s *screen) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.out.Write(line)
}

func (s *screen) Read(p []byte) (int, error) {
	for len(s.passed) == 0 {
		if err := s.screenLine(); err != nil {
			return 0, err
		}
	}
	n := copy(p, s.passed)
	s.passed = s.passed[n:]
	return n, nil
}

// screenLine reads one line, and passes it, skips it or refuses it.
func (s *screen) screenLine() error {
	line, err := s.in.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = s.in.ReadSlice('\n')
		}
		return s.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is longer than %d bytes; shorten its arguments", maxLineBytes))
	}
	line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
	if len(line) == 0 {
		return err
	}
	if !json.Valid(line) {
		return s.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
	}
	if isAccepted := s.accept(line); !isAccepted {
		return s.refuse(line, jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message; send one a line")
	}
	s.passed = append(bytes.Clone(line), '\n')
	return nil
}

// accept reports whether the library would take a line. It also learns from the client's first
// message whether lists are allowed.
func (s *screen) accept(line []byte) bool {
	parts := []json.RawMessage{line}
	if line[0] == '[' {
		var list []json.RawMessage
		if err := json.Unmarshal(line, &list); err != nil || !s.batches {
			return false
		}
		parts = list
	}
	calls := map[jsonrpc.ID]bool{}
	for _, part := range parts {
		message, err := jsonrpc.DecodeMessage(part)
		if err != nil {
			return false
		}
		r, isRequest := message.(*jsonrpc.Request)
		if !isRequest {
			continue
		}
		if calls[r.ID] {
			return false
		}
		if r.IsCall() {
			calls[r.ID] = true
		}
		if r.Method != "initialize" {
			continue
		}
		var hello mcp.InitializeParams
		if err := json.Unmarshal(r.Params, &hello); err == nil {
			s.batches = slices.Contains(withBatches, hello.ProtocolVersion)
		}
	}
	return len(parts) > 0
}

// refuse answers a line, under its id if it has one.
func (s *screen) refuse(line []byte, code int64, text string) error {
	var request struct {
		ID json.RawMessage `json:"id"`
	}
	_ = json.Unmarshal(line, &request) // with no id, the reply's is null
	reply, err := json.Marshal(struct {
		Version string          `json:"jsonrpc"`
		ID      json.RawMessage `json:"id"`
		Error   jsonrpc.Error   `json:"error"`
	}{"2.0", request.ID, jsonrpc.Error{Code: code, Message: text}})
	if err == nil {
		_, err = s.Write(append(reply, '\n'))
	}
	return err
}
