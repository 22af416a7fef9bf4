package actors

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// A bench is the two children of a server actor, with the test in place of that
// actor and its process, and a clock that moves only when everything waits.
type bench struct {
	*task
	t *testing.T
	// wire has what the server would have been sent, as "method file text".
	wire chan string
}

func (b *bench) Receive(c actor.Context) {
	if m, ok := c.Message().(outgoing); ok {
		line := path.Base(m.Method)
		if p, ok := m.params.(lsp.DocumentParams); ok {
			line += " " + path.Base(p.TextDocument.URI)
			for _, change := range p.ContentChanges {
				line += " " + change.Text
			}
		}
		b.wire <- line
	}
}

func onBench(t *testing.T, server config.Server, test func(b *bench)) {
	server.Name, server.Command, server.Extensions = "toy", "toy", []string{"x"}
	c, err := catalog.Build(config.Config{Servers: []config.Server{server}, Limits: config.Limits{MaxOpenDocuments: 2}})
	if err != nil {
		t.Fatal(err)
	}
	ws, err := workspace.Open(t.TempDir(), workspace.Policy{MaxFileBytes: 1 << 10})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		l := &shared{Launch: job.Launch{Catalog: c, Server: c.Servers[0], Workspace: ws, Notify: func(job.Notice) {}}, root: actorkit.NewSystem().Root}
		l.ctx, l.kill = context.WithCancel(t.Context())
		defer l.kill()
		l.capabilities.Sync = lsp.Sync{OpenClose: true, Change: 1}
		b := &bench{task: &task{shared: l, call: new(job.Call)}, t: t, wire: make(chan string, 100)}
		l.server = l.root.Spawn(actorkit.Props(b))
		l.diagnostics, l.documents = l.root.Spawn(actorkit.Props(newDiagnosticsActor(l))), l.root.Spawn(actorkit.Props(newDocumentsActor(l)))
		test(b)
	})
}

func (b *bench) write(name, text string) []*workspace.File {
	if err := os.WriteFile(b.Workspace.Abs(name), []byte(text), 0o644); err != nil {
		b.t.Fatal(err)
	}
	return []*workspace.File{b.Workspace.WithText(name, "")}
}

// wantSent waits until all is still, and checks what has been sent since the last time.
func (b *bench) wantSent(want ...string) {
	b.t.Helper()
	synctest.Wait()
	var got []string
	for range len(b.wire) {
		got = append(got, <-b.wire)
	}
	if !slices.Equal(got, want) {
		b.t.Fatalf("sent %q, want %q", got, want)
	}
}

func (b *bench) hear(s signal) {
	b.root.Send(b.diagnostics, heard{s, actorkit.NewReply[struct{}]()})
}

func (b *bench) push(name string, version int32, list string) {
	b.hear(published{lsp.Published{Version: &version, Diagnostics: []byte(list)}, name})
}

// diagnoseAside starts a diagnosis, whose list arrives on the channel.
func (b *bench) diagnoseAside(files []*workspace.File) <-chan string {
	done := make(chan string, 1)
	go func() {
		out, _, err := b.diagnose(files)
		if err != nil {
			done <- err.Error()
			return
		}
		done <- fmt.Sprint(out[0].list)
	}()
	return done
}

func TestOnlyThePushForTheCurrentVersionCounts(t *testing.T) {
	onBench(t, config.Server{}, func(b *bench) {
		_, _ = b.sync(b.write("a.x", "one"), false)
		done := b.diagnoseAside(b.write("a.x", "two"))
		b.wantSent("didOpen a.x", "didChange a.x two")
		b.push("a.x", 1, `[]`)
		if b.wantSent(); len(done) > 0 {
			b.t.Fatalf("the older push was taken: %s", <-done)
		}
		b.push("a.x", 2, `[{"message":"wrong"}]`)
		if got := <-done; got != "[a.x:1:1: error: wrong [toy]]" {
			b.t.Fatal(got)
		}
	})
}

func TestSilentServerIsNudgedAfterItsUsualTime(t *testing.T) {
	onBench(t, config.Server{}, func(b *bench) {
		done := b.diagnoseAside(b.write("a.x", "one"))
		<-time.After(time.Second)
		b.push("a.x", 1, `[]`)
		<-done
		done = b.diagnoseAside(b.write("a.x", "two"))
		<-time.After(2*time.Second - time.Millisecond)
		b.wantSent("didOpen a.x", "didChange a.x two")
		<-time.After(time.Millisecond)
		b.wantSent("didClose a.x", "didOpen a.x")
		b.push("a.x", 3, `[]`)
		if got := <-done; got != "[]" {
			b.t.Fatal(got)
		}
	})
}

func TestWorkThatNeverBeginsLapses(t *testing.T) {
	onBench(t, config.Server{}, func(b *bench) {
		began := time.Now()
		b.hear(progressed{lsp.Progress{Token: "t"}, true})
		state, err := b.settle(began.Add(time.Hour))
		if waited := time.Since(began); err != nil || state.busy || waited < beginGrace || waited > 2*beginGrace {
			b.t.Fatalf("after %v the server is busy: %v, %v", waited, state.busy, err)
		}
	})
}

func TestOverlaysKeepOtherTasksOutAndAreTakenBack(t *testing.T) {
	onBench(t, config.Server{}, func(b *bench) {
		files := b.write("a.x", "now")
		_, _ = b.sync(files, false)
		b.overlays = []*workspace.File{b.Workspace.WithText("a.x", "before")}
		_, _ = b.sync(nil, false)
		query := &task{shared: b.shared, call: new(job.Call)}
		go func() { _, _ = query.sync(files, false) }()
		b.wantSent("didOpen a.x", "didChange a.x before")
		b.root.Send(b.documents, leave{b.task})
		if b.wantSent("didChange a.x now"); query.drifted != nil {
			b.t.Fatalf("the way back was taken for drift of %v", query.drifted)
		}
	})
}

func TestLeastRecentlyUsedDocumentIsClosed(t *testing.T) {
	onBench(t, config.Server{}, func(b *bench) {
		for _, name := range []string{"a.x", "b.x", "a.x", "c.x"} {
			_, _ = b.sync(b.write(name, ""), false)
		}
		b.wantSent("didOpen a.x", "didOpen b.x", "didClose b.x", "didOpen c.x")
	})
}
