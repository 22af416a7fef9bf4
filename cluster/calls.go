package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
)

func (s *session) ID() string         { return s.at.Load().ID }
func (s *session) Root() string       { return string(s.first.Root) }
func (s *session) Tool() *driver.Tool { return s.first.Tool }

func (s *session) Child(choices driver.Choices) (driver.Session, error) {
	return (&session{client: s.client, parent: s}).open(choices)
}

// ask makes a call for which the cluster's failure is an error like any other.
func (s *session) ask(ctx context.Context, r request) (reply, error) {
	answer, err := s.do(ctx, r)
	return answer, cmp.Or(err, answer.Error.err())
}

func (s *session) tell(ctx context.Context, r request) error {
	_, err := s.ask(ctx, r)
	return err
}

func (s *session) Query(ctx context.Context, q messages.Query) (messages.Result, error) {
	r := request{Op: opQuery, Query: q, Name: exact(q.Path), Symbol: exact(q.Symbol)}
	r.Query.Path, r.Query.Symbol = "", ""
	answer, err := s.ask(ctx, r)
	return answer.Result, err
}

func (s *session) Start(ctx context.Context, server string) error {
	return s.tell(ctx, request{Op: opStart, Name: exact(server)})
}

func (s *session) Files(ctx context.Context, dir string) ([]string, error) {
	answer, err := s.ask(ctx, request{Op: opFiles, Name: exact(dir)})
	return convert[string](answer.Names), err
}

func (s *session) Projects(ctx context.Context) ([]messages.Project, error) {
	answer, err := s.ask(ctx, request{Op: opProjects})
	return answer.Projects, err
}

func (s *session) Rescan(ctx context.Context) error { return s.tell(ctx, request{Op: opRescan}) }

// Record asks no worker, which sends each change with its answer.
func (s *session) Record(context.Context) ([]byte, error) {
	if s.isClosed() {
		return nil, fail.Closed()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.saved.Record, s.saved.Error.err()
}

func (s *session) Invalidate() {
	_ = s.tell(context.Background(), request{Op: opInvalidate}) // a worker that is lost discards too
}

func (s *session) BeforeTurn(ctx context.Context) ([]string, error) {
	answer, err := s.ask(ctx, request{Op: opBeforeTurn})
	return convert[string](answer.Names), err
}

func (s *session) BeforeWrite(ctx context.Context, paths ...string) error {
	return s.tell(ctx, request{Op: opBeforeWrite, Paths: convert[exact](paths)})
}

func (s *session) Remember(path string, text []byte) error {
	return s.tell(context.Background(), request{Op: opRemember, Name: exact(path), Text: text})
}

func (s *session) BeforeCommand(ctx context.Context) error {
	return s.tell(ctx, request{Op: opBeforeCommand})
}

func (s *session) CheckSince(ctx context.Context, revision string) (messages.Report, error) {
	answer, err := s.ask(ctx, request{Op: opCheckSince, Name: exact(revision)})
	return answer.Report, err
}

func (s *session) AfterWrite(ctx context.Context, writes ...messages.Written) (messages.Report, error) {
	r := request{Op: opAfterWrite, Writes: slices.Clone(writes)}
	for i, w := range writes {
		r.Paths, r.Writes[i].Path = append(r.Paths, exact(w.Path)), ""
	}
	return s.report(ctx, r)
}

func (s *session) AfterCommand(ctx context.Context) (messages.Report, error) {
	return s.report(ctx, request{Op: opAfterCommand})
}

func (s *session) Flush(ctx context.Context) (messages.Report, error) {
	return s.report(ctx, request{Op: opFlush})
}

func (s *session) Review(ctx context.Context) (messages.Report, error) {
	return s.report(ctx, request{Op: opReview})
}

var lostGap = messages.Gap{
	Code: messages.GapLost, Text: "the account of earlier writes was lost with its worker",
	Cure: "compare with a commit (CheckSince, or lspfleet check --base)",
}

// report makes a call on the session's account. Trouble with the cluster is a status
// in the report, as trouble with a server is.
func (s *session) report(ctx context.Context, r request) (messages.Report, error) {
	answer, err := s.do(ctx, r)
	switch {
	case answer.Error != nil:
		return answer.Report, answer.Error.err()
	case err != nil && s.isClosed():
		return messages.Report{}, fail.Closed()
	case err != nil:
		return messages.Report{
			Status: messages.Unavailable, Files: []messages.FileStatus{}, Diagnostics: []messages.Diagnostic{}, Review: r.Op == opReview,
			Gaps: []messages.Gap{{Code: messages.GapUnavailable, Text: "a check failed", Cure: "call again once a worker can be reached"}},
			Note: "NOT checked: " + fail.From(err, messages.CodeUnavailable).Message,
		}, nil
	}
	report := answer.Report
	s.mu.Lock()
	defer s.mu.Unlock()
	// A review is of all that the session has written, so none is whole again.
	if s.lost || s.forgot && r.Op == opReview {
		report.Lost = true
		report.Gaps = append(report.Gaps, lostGap)
	}
	if s.late != nil && r.Op != opReview {
		report.Caveats = append(report.Caveats, "an earlier report came after its call had ended")
		report.Note = strings.TrimSpace(report.Note + "\nan earlier report came after its call had ended:\n" + strings.Join(s.late, "\n"))
	}
	s.lost, s.late = false, nil
	return report, nil
}
