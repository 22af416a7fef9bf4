//go:build linux

package cluster_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	sdk "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func sessions(workers ...*cluster.Worker) (counts []int) {
	for _, w := range workers {
		counts = append(counts, w.Status().Sessions)
	}
	return counts
}

// eventually tries a placement until it holds, each time with a new client: offers are
// gathered for a moment only, which a busy machine can miss.
func eventually(s *site, what string, holds func(*cluster.Client) bool) {
	s.t.Helper()
	kit.Eventually(s.t, what, func() bool {
		client := fake.Client(s.t, s.join)
		defer func() { kit.Check(s.t, client.Close()) }()
		return holds(client)
	})
}

func TestWarmWorkerIsPreferredUntilItIsFull(t *testing.T) {
	s := newSite(t)
	a, b := s.worker("a"), s.worker("b")
	root := kit.Workspace(t, "")
	eventually(s, "four are on the warm worker, and the fifth on the other", func(client *cluster.Client) bool {
		_, err := client.NewSessionOn("b", root)
		kit.Check(t, err)
		for range 3 {
			s.open(client, root)
		}
		four := sessions(a, b)
		s.open(client, root)
		return slices.Equal(four, []int{0, 4}) && slices.Equal(sessions(a, b), []int{1, 4})
	})
}

func TestLeastLoadedWorkerIsChosenAndKeepsTheChildren(t *testing.T) {
	s := newSite(t)
	small := s.worker("small")
	s.config.Fleet.MaxServers = 12
	large := s.worker("large")
	eventually(s, "sessions are spread by the workers' sizes", func(client *cluster.Client) bool {
		for range 16 {
			s.open(client, t.TempDir())
		}
		return slices.Equal(sessions(small, large), []int{4, 12})
	})
	parent, err := fake.Client(t, s.join).NewSessionOn("small", t.TempDir())
	kit.Check(t, err)
	for range 8 {
		_, err := parent.Child(lspfleet.WithRoot(t.TempDir()))
		kit.Check(t, err)
	}
	kit.Equal(t, "sessions", fmt.Sprint(sessions(small, large)), "[9 0]")
	kit.Check(t, parent.Close())
	kit.Equal(t, "sessions after the parent's close", fmt.Sprint(sessions(small, large)), "[0 0]")
}

func TestSessionGoesWhereItsRootIsServed(t *testing.T) {
	s := newSite(t)
	base := kit.Workspace(t, "-- one/deep/a.fk --\n-- one2/a.fk --\n")
	one, two := s.worker("one", base+"/one"), s.worker("two", base+"/one2")
	client := fake.Client(t, s.join)
	s.open(client, base+"/one/deep/")
	s.open(client, base+"/one2")
	s.open(client, base+"/one2")
	kit.Equal(t, "sessions", fmt.Sprint(sessions(one, two)), "[1 2]")
	_, err := client.NewSession(base + "/one/absent")
	fails(t, err, messages.CodeInvalidArgument, "absent")
	_, err = client.NewSessionOn("three", base+"/one")
	fails(t, err, messages.CodeUnavailable, `no worker is named "three"`)

	kit.Eventually(t, "both are listed", func() bool {
		workers, err := client.Workers(t.Context())
		kit.Check(t, err)
		return len(workers) == 2 && workers[1].Name == "two" && workers[1].Sessions == 2
	})
}

func TestOfferOfAWorkerThatHasLeftIsNoReasonForARefusal(t *testing.T) {
	s := newSite(t)
	workers := []*cluster.Worker{s.worker("one"), s.worker("two")}
	client := fake.Client(t, s.join)
	kit.Check(t, s.open(client, kit.Workspace(t, "")).Close())
	for _, worker := range workers {
		kit.Check(t, worker.Close())
	}
	_, err := client.NewSession(kit.Workspace(t, ""))
	fails(t, err, messages.CodeUnavailable, "no worker serves")
}

func TestFullWorker(t *testing.T) {
	s := newSite(t)
	fake.Worker(t, s.join, cluster.WorkerConfig{Roots: []string{os.TempDir()}, MaxSessions: 1, Engine: s.config})
	r := s.session()
	_, err := r.Child()
	fails(t, err, messages.CodeOverloaded, "add a worker")
	kit.Check(t, r.Close())
	r.Beside("")
}

func TestMetricsCarryTheWorkersName(t *testing.T) {
	s, reader := newSite(t), sdk.NewManualReader()
	fake.Worker(t, s.join, cluster.WorkerConfig{Name: "north", Roots: []string{os.TempDir()}, Engine: s.config}, lspfleet.WithMeterProvider(sdk.NewMeterProvider(sdk.WithReader(reader))))
	r := s.session()
	fails(t, r.Try("crash"), messages.CodeServerFailed)
	kit.Eventually(t, "every instrument has a value", func() bool {
		var data metricdata.ResourceMetrics
		kit.Check(t, reader.Collect(t.Context(), &data))
		for _, m := range data.ScopeMetrics[0].Metrics {
			kit.Contains(t, fmt.Sprint(m.Data), "worker", "north")
		}
		return len(data.ScopeMetrics[0].Metrics) == 8
	})
}

// A pool is many workers on one disk, and a client.
type pool struct {
	workers []*cluster.Worker
	client  *cluster.Client
	base    string
	placed  int
}

func newPool(t testing.TB, workers int) *pool {
	s, p := newSite(t), &pool{base: t.TempDir()}
	for i := range workers {
		p.workers = append(p.workers, fake.Worker(t, s.join, cluster.WorkerConfig{Name: fmt.Sprint("w", i), Roots: []string{p.base}, Engine: s.config}))
	}
	p.client = fake.Client(t, s.join)
	return p
}

// place opens a session in a root of its own.
func (p *pool) place(t testing.TB) time.Duration {
	p.placed++
	root := filepath.Join(p.base, fmt.Sprint(p.placed))
	kit.Check(t, os.Mkdir(root, 0o755))
	return kit.Timed(func() {
		_, err := p.client.NewSession(root)
		kit.Check(t, err)
	})
}

var poolSessions = flag.Int("sessions", 2000, "how many sessions the hundred workers get")

func TestHundredWorkers(t *testing.T) {
	kit.Slow(t)
	p := newPool(t, 100)
	for range *poolSessions {
		p.place(t)
	}
	counts, total := sessions(p.workers...), 0
	for _, n := range counts {
		total += n
	}
	if total != *poolSessions || slices.Min(counts) < total/200 || slices.Max(counts) > total/25 {
		t.Fatalf("%d sessions are spread as %v", total, counts)
	}
	t.Logf("each worker has %d to %d", slices.Min(counts), slices.Max(counts))
	kit.Check(t, p.client.Close())
	kit.Equal(t, "the most that a worker has left", slices.Max(sessions(p.workers...)), 0)
}

// The target is a ratio of at most 2. Means count the searches for offers, too.
func BenchmarkPlacement(b *testing.B) {
	few, many := newPool(b, 10), newPool(b, 100)
	var amongFew, amongMany time.Duration
	for b.Loop() {
		amongFew, amongMany = amongFew+few.place(b), amongMany+many.place(b)
	}
	b.ReportMetric(amongFew.Seconds()*1000/float64(b.N), "10-workers-ms")
	b.ReportMetric(amongMany.Seconds()*1000/float64(b.N), "100-workers-ms")
	b.ReportMetric(amongMany.Seconds()/amongFew.Seconds(), "100/10")
}

// The target is at most 1 ms more.
func BenchmarkCallThroughTheHub(b *testing.B) {
	s, root := newSite(b), kit.Workspace(b, "-- a.fk --\nfunc f 1 {\n}\n")
	worker := fake.Worker(b, s.join, cluster.WorkerConfig{Roots: []string{root}, Engine: s.config})
	both := []*lspfleet.Session{kit.Session(b, worker.Engine(), root), s.open(fake.Client(b, s.join), root).Session}
	var times [2][]time.Duration
	for b.Loop() {
		for i, session := range both {
			times[i] = append(times[i], kit.Timed(func() {
				_, err := session.Query(b.Context(), messages.Query{Action: messages.Hover, Path: "a.fk", Line: 1, Column: 6})
				kit.Check(b, err)
			}))
		}
	}
	local, remote := kit.MedianMillis(times[0]), kit.MedianMillis(times[1])
	b.ReportMetric(local, "local-ms")
	b.ReportMetric(remote, "cluster-ms")
	b.ReportMetric(remote-local, "more-ms")
}
