package actors

import (
	"cmp"
	"context"
	"encoding/json"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/framing"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file has the first and the last words of the protocol: the handshake that starts
// a server, and the graceful stop.

// handshake ends by sending the supervisor [job.Started], or a failure.
func (s *shared) handshake() {
	s.watch.hasProcess.Store(true)
	defer s.watch.end()
	watch := s.Scratch.Watch()
	defer watch.Stop()
	err := s.initialize()
	if err := cmp.Or(s.checkScratch(watch), err); err != nil {
		s.reportFailure(err, nil)
		return
	}
	s.startup.finish()
	s.Notify(job.Started{PID: s.process.PID(), Guard: s.guard})
}

func (s *shared) initialize() error {
	params := lsp.Initialize(s.Workspace.Root, s.Install.Options, *s.Server.DynamicRegistration, offersPulls(s.Server))
	params.WorkspaceFolders = s.folders()
	reply, err := s.request("initialize", params).Wait(s.ctx)
	if err != nil {
		return err
	}
	s.setting.Capabilities, err = job.Decode(s.Server.Name, "initialize", reply, lsp.DecodeInitialize)
	if err != nil {
		return err
	}

	s.notify("initialized", lsp.Empty{})
	settings := s.Install.Settings
	if settings == nil {
		settings = []byte("{}")
	}
	s.notify("workspace/didChangeConfiguration", lsp.SettingsParams{Settings: settings})
	if s.Server.ReadySign == nil {
		return nil
	}
	select {
	case <-s.startup.ready:
	case <-s.ctx.Done():
	}
	return s.ctx.Err()
}

// offersPulls reports whether the protocol's own pulls would be used.
func offersPulls(server *catalog.Server) bool {
	switch server.Diagnostics {
	case config.DiagnosticsAuto, config.DiagnosticsPull, config.DiagnosticsPullChanged:
		return true
	}
	return false
}

// stopGracefully gives the server its brief chance to exit by itself.
func (s *shared) stopGracefully() {
	// A server that pushes whole packages would first finish the analysis that it has put
	// off. Only a cache that is to be frozen is worth that time.
	if s.setting.Quirks.Packages == nil || s.Flat {
		s.askToExit()
	}
	s.Notify(job.Finished{})
}

func (s *shared) askToExit() {
	grace := time.Duration(s.Server.Limits.GracefulStopMillis) * time.Millisecond
	ctx, cancel := context.WithTimeout(s.ctx, grace)
	defer cancel()
	if _, err := s.request("shutdown", nil).Wait(ctx); err != nil {
		return
	}
	s.notify("exit", nil)
	select {
	case <-s.exited:
	case <-ctx.Done():
	}
}

// keptLogLines bounds the end of the log that is kept.
const keptLogLines = 8

// A startup follows what a server says until it has started: the sign that it is
// ready, and its log, which often has the reason why it never is.
type startup struct {
	// ready is closed once the sign has come.
	ready chan struct{}

	mu              sync.Mutex
	isReady, isOver bool
	lines           []string
}

// hear is called by the reader with each message. sign may be nil.
func (s *startup) hear(m *framing.Message, sign *regexp.Regexp) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.isOver || m.Method == "" {
		return
	}
	if sign != nil && !s.isReady && sign.MatchString(m.Method+" "+string(m.Params)) {
		s.isReady = true
		close(s.ready)
	}
	if m.Method != "window/logMessage" && m.Method != "window/showMessage" {
		return
	}
	var entry struct{ Message string }
	if err := json.Unmarshal(m.Params, &entry); err != nil {
		return
	}
	if len(s.lines) == keptLogLines {
		s.lines = s.lines[1:]
	}
	s.lines = append(s.lines, job.Quote(entry.Message))
}

// finish says that the server has started.
func (s *startup) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isOver = true
	s.lines = nil
}

// log is the end of the log of a server that never started, or "".
func (s *startup) log() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return strings.Join(s.lines, "\n")
}
