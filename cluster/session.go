package cluster

import (
	"context"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is a client's side of a session. The session is placed on a worker, and is
// placed anew from its last record when that worker is lost. call.go has its calls.

// A session is a [driver.Session]. It outlives its placements, and remembers what was lost
// with them.
type session struct {
	client *Client
	parent *session
	// worker is the name of the only worker that it may be on, or "".
	worker string
	// opening opens it on a worker, and first is the answer that it had first.
	opening opening
	first   opened
	closed  atomic.Bool

	// placing is held while at is replaced or ended.
	placing sync.Mutex
	at      atomic.Pointer[placement]

	mu sync.Mutex
	// saved is the last record that a worker has sent, from which a new placement goes on.
	saved saved
	// unanswered are the requests about writes that were lost with a worker.
	unanswered []outgoing
	// hasLoss says that some of the session's changes are no longer known, and lossIsNews
	// that no report has said so.
	hasLoss, lossIsNews bool
	// abandoned are the calls whose callers have gone, and that are not over.
	abandoned []*call
	// late has the reports of such calls, which nobody has read.
	late []string
}

func (s *session) open(choices driver.Choices) (driver.Session, error) {
	if choices.Catalog != nil {
		return nil, fail.New(messages.CodeDenied,
			"a session in a cluster cannot have a catalog of its own; configure the servers on the worker")
	}
	root, err := rootOnWorker(choices.Root)
	if err != nil {
		return nil, err
	}
	s.opening = opening{
		Root:        wire.Text(root),
		Protected:   choices.Protected,
		Labels:      choices.Labels,
		Environment: choices.Environment,
		ReportBytes: choices.MaxReportBytes,
	}
	s.saved.Record = choices.Record
	at, err := s.placed()
	if err != nil {
		return nil, err
	}
	s.first = at.opened
	return s, nil
}

// rootOnWorker makes a root absolute and clean, with forward slashes.
func rootOnWorker(root string) (string, error) {
	// A path of the worker's system may not look absolute on this one.
	if strings.HasPrefix(root, "/") {
		return path.Clean(root), nil
	}
	abs, err := filepath.Abs(root)
	if err != nil || root == "" {
		return "", fail.New(messages.CodeInvalidArgument, "the root %q cannot be found; give an absolute path on the worker", root)
	}
	return path.Clean(filepath.ToSlash(abs)), nil
}

func (s *session) ID() string         { return s.at.Load().ID }
func (s *session) Root() string       { return string(s.first.Root) }
func (s *session) Tool() *driver.Tool { return s.first.Tool }

func (s *session) Child(choices driver.Choices) (driver.Session, error) {
	child := &session{client: s.client, parent: s}
	return child.open(choices)
}

// Record asks no worker, which sends each change with its answer.
func (s *session) Record(context.Context) ([]byte, error) {
	if s.isClosed() {
		return nil, fail.Closed()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.saved.Record, s.saved.Error.Err()
}

func (s *session) Close() error {
	s.closed.Store(true)
	s.placing.Lock()
	defer s.placing.Unlock()
	return s.at.Load().end()
}

func (s *session) isClosed() bool {
	if s.closed.Load() || s.client.ctx.Err() != nil {
		return true
	}
	return s.parent != nil && s.parent.isClosed()
}

// placed returns where the session is, and places it anew if that was lost.
func (s *session) placed() (*placement, error) {
	s.placing.Lock()
	defer s.placing.Unlock()
	if s.isClosed() {
		return nil, fail.Closed()
	}
	if earlier := s.at.Load(); earlier != nil {
		if earlier.alive() {
			return earlier, nil
		}
		_ = earlier.end() // nothing of it is left
	}

	resuming := s.opening
	s.mu.Lock()
	resuming.Record = s.saved.Record
	s.mu.Unlock()
	at, err := s.place(resuming)
	if err != nil {
		return nil, err
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if s.saved.Error != nil {
		s.noteLoss()
	}
	s.saved = saved{Record: resuming.Record}
	s.at.Store(at)
	return at, nil
}

// place opens the session on a worker. A child goes where its parent is.
func (s *session) place(o opening) (*placement, error) {
	if s.parent == nil {
		return s.client.place(s.worker, o)
	}
	parent, err := s.parent.placed()
	if err != nil {
		return nil, err
	}
	return parent.peer.open(o, parent)
}

// noteLoss needs the session's lock.
func (s *session) noteLoss() {
	s.hasLoss = true
	s.lossIsNews = true
}
