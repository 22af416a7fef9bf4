package actors

import (
	"encoding/json"
	"regexp"
	"strings"
	"sync"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/text/plain"
)

// A startup follows what a server says until it has started: the sign that it is
// ready, and its log, which often has the reason why it never is.
type startup struct {
	// ready is closed once the sign has come.
	ready chan struct{}

	mu           sync.Mutex
	signed, over bool
	lines        []string
}

// keptLogLines bounds the end of the log that is kept.
const keptLogLines = 8

// hear is called by the reader with each message. sign may be nil.
func (s *startup) hear(m *framing.Message, sign *regexp.Regexp) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.over || m.Method == "" {
		return
	}
	if sign != nil && !s.signed && sign.MatchString(m.Method+" "+string(m.Params)) {
		s.signed = true
		close(s.ready)
	}
	var entry struct{ Message string }
	if (m.Method == "window/logMessage" || m.Method == "window/showMessage") && json.Unmarshal(m.Params, &entry) == nil {
		s.lines = append(s.lines[max(0, len(s.lines)+1-keptLogLines):], plain.Line(entry.Message, errorChars))
	}
}

// done says that the server has started.
func (s *startup) done() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.over, s.lines = true, nil
}

// log is the end of the log of a server that never started, or "".
func (s *startup) log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.lines, "\n")
}
