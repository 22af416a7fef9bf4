package actors

import (
	"fmt"
	"os"
	"path"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/actorkit"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A bench is the two children of a server actor, with the test in place of that
// actor and its process, and a clock that moves only when everything waits.
type bench struct {
	*call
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
	server.PlantedFault = new("")
	c, err := catalog.Build(config.Config{Servers: []config.Server{server}, Limits: config.Limits{MaxOpenDocuments: 2}})
	if err != nil {
		t.Fatal(err)
	}
	ws, err := workspace.Open(t.TempDir(), workspace.Policy{MaxFileBytes: 1 << 10})
	if err != nil {
		t.Fatal(err)
	}
	synctest.Test(t, func(t *testing.T) {
		launch := job.Launch{Catalog: c, Server: c.Servers[0], Workspace: ws, Notify: func(job.Notice) {}}
		s := newShared(t.Context(), actorkit.NewSystem().Root, launch)
		defer s.kill()
		s.setting.Capabilities.Sync = lsp.Sync{OpenClose: true, Change: 1}
		b := &bench{call: &call{shared: s, order: new(job.Call)}, t: t, wire: make(chan string, 100)}
		s.server = s.root.Spawn(actorkit.Props(b))
		s.diagnostics = s.root.Spawn(actorkit.Props(newDiagnosticsActor(s)))
		s.documents = s.root.Spawn(actorkit.Props(newDocumentsActor(s)))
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
	b.root.Send(b.diagnostics, s)
}

func (b *bench) push(name string, version int32, list string) {
	b.hear(published{lsp.Published{Version: &version, Diagnostics: []byte(list)}, name})
}

// diagnoseAside starts a diagnosis, whose list arrives on the channel.
func (b *bench) diagnoseAside(files []*workspace.File) <-chan string {
	done := make(chan string, 1)
	go func() {
		q := &job.Query{Query: messages.Query{Action: messages.Diagnostics}, File: files[0]}
		reply, err := check.Query(b.ctx, b.call, b.setting, q, time.Now().Add(time.Hour))
		if err != nil {
			done <- err.Error()
			return
		}
		done <- fmt.Sprint(reply.Result.Diagnostics)
	}()
	return done
}

func TestOnlyThePushForTheCurrentVersionCounts(t *testing.T) {
	onBench(t, config.Server{}, func(b *bench) {
		_, _ = b.Sync(check.Sync{Wanted: b.write("a.x", "one")})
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
		done := b.diagnoseAside(b.write("a.x", "one"))
		b.wantSent("didOpen a.x")
		b.push("a.x", 1, `[]`)
		<-done
		state, err := b.State()
		if waited := time.Since(began); err != nil || state.Busy || waited < beginGrace || waited > 2*beginGrace {
			b.t.Fatalf("after %v the server is busy: %v, %v", waited, state.Busy, err)
		}
	})
}

func TestOverlaysKeepOtherCallsOutAndAreTakenBack(t *testing.T) {
	onBench(t, config.Server{}, func(b *bench) {
		files := b.write("a.x", "now")
		_, _ = b.Sync(check.Sync{Wanted: files})
		_, _ = b.Sync(check.Sync{Overlays: []*workspace.File{b.Workspace.WithText("a.x", "before")}})
		query := &call{shared: b.shared, order: new(job.Call)}
		go func() { _, _ = query.Sync(check.Sync{Wanted: files}) }()
		b.wantSent("didOpen a.x", "didChange a.x before")
		b.root.Send(b.documents, leave{b.call})
		if b.wantSent("didChange a.x now"); query.drifted != nil {
			b.t.Fatalf("the way back was taken for drift of %v", query.drifted)
		}
	})
}

func TestLeastRecentlyUsedDocumentIsClosed(t *testing.T) {
	onBench(t, config.Server{}, func(b *bench) {
		for _, name := range []string{"a.x", "b.x", "a.x", "c.x"} {
			_, _ = b.Sync(check.Sync{Wanted: b.write(name, "")})
		}
		b.wantSent("didOpen a.x", "didOpen b.x", "didClose b.x", "didOpen c.x")
	})
}
