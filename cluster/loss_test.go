//go:build linux

package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cluster/hub"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

const (
	// quick is a heartbeat whose five beats a busy machine still keeps.
	quick = 400
)

func review(r *fake.Rig) messages.Report {
	r.T.Helper()
	report, err := r.Review(r.T.Context())
	kit.Check(r.T, err)
	return report
}

func TestLostWorker(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	s := newSite(t)
	join, w := s.through(quick)
	s.join.HeartbeatMillis = quick
	fake.Worker(t, join, cluster.WorkerConfig{Name: "first", Roots: []string{filepath.Dir(t.TempDir())}, Engine: s.config})
	r := s.session()
	child := r.With(r.Child())
	kit.Equal(t, "problems", r.Edit("a.fk", "error one\n").Total, 1)
	held := r.Go(t.Context(), r.Command("gate never"))
	r.Reached("never")

	// It goes without a word, and the call in flight is not sent to another.
	second := s.worker("second")
	w.cut()
	fails(t, <-held, messages.CodeUnavailable, "the worker first was lost")
	kit.Equal(t, "starts elsewhere", second.Engine().Stats().Starts, 0)
	s.noServerIsLeft()

	child.Do("id")
	kit.Equal(t, "sessions on the other", second.Status().Sessions, 2)
	r.Edit("b.fk", "error two\n")
	report := review(r)
	kit.Contains(t, report.String(), "a.fk:1:7: error: one", "b.fk:1:7: error: two")
	kit.Equal(t, "the review is complete", report.Complete(), true)
	kit.Equal(t, "the child's problems", review(child).Total, 0)
}

func TestLostClient(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	s := newSite(t)
	worker := s.worker("only")
	join, w := s.through(quick)
	r := s.open(fake.Client(t, join), kit.Workspace(t, ""))
	held := r.Go(t.Context(), r.Command("daemon & gate never"))
	r.Reached("never")
	w.cut()
	fails(t, <-held, messages.CodeUnavailable)
	s.noServerIsLeft()
	kit.Eventually(t, "its session is gone", func() bool { return worker.Status().Sessions == 0 })
	kit.Contains(t, r.Report("a.fk").String(), "NOT checked: the hub cannot be reached")
}

func TestDrain(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	first := s.worker("first")
	r := s.session()
	idle := r.Beside("")
	held := r.Go(t.Context(), r.Command("gate slow"))
	r.Reached("slow")
	second := s.worker("second")

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	fails(t, first.Drain(ended), messages.CodeCancelled)
	kit.Eventually(t, "the next call goes elsewhere", func() bool { return idle.Try("id") == nil && second.Status().Sessions == 1 })
	r.Beside("")
	kit.Equal(t, "sessions on the other", second.Status().Sessions, 2)
	r.Open("slow")
	kit.Check(t, errors.Join(<-held, first.Drain(t.Context())))
	kit.Equal(t, "sessions left", first.Status().Sessions, 0)
}

func TestRestartedHub(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	cfg := hub.Config{Listen: "127.0.0.1:0", JoinFile: filepath.Join(t.TempDir(), "join.toml")}
	h, err := hub.Start(cfg)
	kit.Check(t, err)
	s.join, cfg.Listen = h.Join(), strings.TrimPrefix(h.Join().URLs[0], "nats://")
	t.Cleanup(func() { h.Close() })
	s.worker("only")
	r := s.session()
	r.Do("id")
	h.Close()
	h, err = hub.Start(cfg)
	kit.Check(t, err)
	kit.Eventually(t, "calls work again", func() bool { return r.Try("id") == nil })
}

// hurried runs a call that the wire holds up until after its deadline.
func hurried(t *testing.T, call func(context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	err := call(ctx)
	fails(t, err, messages.CodeTimeout)
	kit.Equal(t, "errors.Is(err, context.DeadlineExceeded)", errors.Is(err, context.DeadlineExceeded), true)
}

func TestLateLookDoesNotMakeAnErrorOld(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	s := newSite(t)
	s.worker("only")
	join, w := s.through(10_000)
	r := s.open(fake.Client(t, join), kit.Workspace(t, "-- a.fk --\ntext\n"))
	for i, direction := range []*sync.Mutex{&w.up, &w.down} {
		direction.Lock()
		hurried(t, func(ctx context.Context) error { return r.BeforeWrite(ctx, "a.fk") })
		r.Write("a.fk", fmt.Sprint("error new", i, "\n"))
		direction.Unlock()
		report := r.Report("a.fk")
		kit.Contains(t, report.String(), fmt.Sprint("a.fk:1:7: error: new", i), "no earlier state is known")
		// A late answer does not say when the worker looked.
		kit.Equal(t, "lost", report.Lost || direction == &w.up, true)
	}
}

func TestLateReportIsNotLost(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.worker("only")
	join, w := s.through(10_000)
	r := s.open(fake.Client(t, join), kit.Workspace(t, ""))
	r.Edit("a.fk", "text\n")
	r.Write("a.fk", "error new\n")
	w.down.Lock()
	hurried(t, func(ctx context.Context) error { _, err := r.AfterWrite(ctx, "a.fk"); return err })
	w.down.Unlock()
	report := r.Report()
	kit.Contains(t, report.String(), "a.fk:1:7: error: new")
	kit.Equal(t, "quiet", report.Quiet(), false)
	kit.Equal(t, "times that it was sent", w.sent.has(`"after_write"`), 2)
}

func TestLongMessagesArriveWhole(t *testing.T) {
	kit.Slow(t)
	t.Parallel()
	s := newSite(t)
	// Each message takes several parts. The longest document is also above a worker's least limit for a request.
	const problems, documentBytes = 6_000, 16 << 20
	l := &s.config.Limits
	l.MaxDiagnostics, l.MaxOutputBytes, l.MaxArgumentBytes = problems, 1<<30, 1<<20
	s.worker("only")
	r := s.session()

	report := r.Edit("a.fk", fmt.Sprint("errors ", problems, "\n"))
	if len(report.Diagnostics) != problems || report.Truncated {
		t.Fatalf("%d problems arrived", len(report.Diagnostics))
	}
	// If any of the earlier text were missing, its last line would be new.
	earlier := strings.Repeat("x", documentBytes-20) + "\nerror old\n"
	kit.Check(t, r.Remember("b.fk", []byte(earlier)))
	fails(t, r.Remember("b.fk", make([]byte, documentBytes+1)), messages.CodeLimitExceeded, "max_document_bytes")
	fails(t, r.Remember("b.fk", make([]byte, 2*documentBytes)), messages.CodeLimitExceeded, "max_document_bytes")
	_, err := r.Tool().Call(t.Context(), []byte(`{"action":"status","symbol":"`+strings.Repeat("s", 1<<20-40)+`"}`))
	if kit.Code(err) != "" && kit.Code(err) != messages.CodeInvalidArgument {
		t.Fatalf("the longest arguments did not reach the engine: %.200v", err)
	}

	kit.Check(t, r.Remember("c.fk", []byte(strings.Repeat("x", 1<<20)+"\nerror old\n")))
	r.Write("c.fk", strings.Repeat("x", 1<<20)+"\nerror old\nerror new\n")
	report = r.Report("c.fk")
	kit.Equal(t, "new problems", fmt.Sprint(report.Diagnostics), "[c.fk:3:7: error: new [fake]]")
}
