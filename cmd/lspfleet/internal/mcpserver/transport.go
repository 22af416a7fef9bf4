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
		line, err := s.in.ReadSlice('\n')
		tooLong := false
		for errors.Is(err, bufio.ErrBufferFull) {
			tooLong = true
			_, err = s.in.ReadSlice('\n')
		}
		var refusal error
		switch line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); {
		case tooLong:
			refusal = s.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("the line is longer than %d bytes; shorten its arguments", maxLineBytes))
		case len(line) == 0 && err != nil:
			return 0, err
		case len(line) == 0:
		case !json.Valid(line):
			refusal = s.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON; send one JSON-RPC message a line")
		case !s.accepts(line):
			refusal = s.refuse(line, jsonrpc.CodeInvalidRequest, "the line is not a JSON-RPC 2.0 message; send one a line")
		default:
			s.passed = append(bytes.Clone(line), '\n')
		}
		if refusal != nil {
			return 0, refusal
		}
	}
	n := copy(p, s.passed)
	s.passed = s.passed[n:]
	return n, nil
}

func (s *screen) accepts(line []byte) bool {
	parts := []json.RawMessage{line}
	if line[0] == '[' {
		if parts = nil; !s.batches || json.Unmarshal(line, &parts) != nil {
			return false
		}
	}
	calls := map[jsonrpc.ID]bool{}
	for _, part := range parts {
		message, err := jsonrpc.DecodeMessage(part)
		r, _ := message.(*jsonrpc.Request)
		if err != nil || r != nil && calls[r.ID] {
			return false
		}
		if r != nil && r.IsCall() {
			calls[r.ID] = true
		}
		var hello mcp.InitializeParams
		if r != nil && r.Method == "initialize" && json.Unmarshal(r.Params, &hello) == nil {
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
