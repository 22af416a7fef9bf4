package e2e

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestToolActions(t *testing.T) {
	r := rig(t, fake.Setup{Files: project, Configure: func(c *lspfleet.Config) { c.ExtraActions = []messages.Action{messages.Search} }})
	const place = `"path":"lib.fk","line":1,"column":6,"end_line":1,"end_column":7`
	for _, c := range [][3]string{
		{`{"action":"status"}`, `"servers":[{"name":"fake","state":"not_started","starts":0}]`, "fake: not_started (0 starts)"},
		{`{"action":"symbols","path":"lib.fk"}`, `{"name":"g","kind":"function","line":4,`, "1-3 func f 1\n4-5 func g 1"},
		{`{"action":"definition","path":"./one.fk","line":"2","symbol":"f","column":null}`, `"locations":[{` + place + `,"text":"func f 1 {"}]`, "lib.fk:1:6: func f 1 {"},
		{`{"action":"references","path":"lib.fk","symbol":"g"}`, `"total":2`, "lib.fk:4:6: func g 1 {\nunrelated.fk:1:6: call g 1"},
		{`{"action":"hover","path":"one.fk","line":2,"column":6}`, `"hover":"f 1 at 5"`, "f 1 at 5"},
		{`{"action":"diagnostics","path":"lib.fk"}`, `"diagnostics":[],"freshness":"pull"`, "no diagnostics"},
		{`{"action":"search","symbol":"f"}`, place, "lib.fk:1-3: func f 1"},
		{`{"action":"stop"}`, `"state":"not_started","starts":1`, "fake: not_started (1 start)"},
	} {
		result, err := r.Tool().Call(t.Context(), []byte(c[0]))
		kit.Check(t, err)
		data, _ := json.Marshal(result)
		kit.Contains(t, string(data), c[1], `"index_completeness":"unknown"`)
		kit.Equal(t, "the text", strings.TrimSuffix(result.String(), "\nnote: servers run unconfined"), c[2])
	}
}

func TestBadArguments(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\ncall f f\n"})
	for arguments, says := range map[string]string{
		`{}`:                               "choose from",
		`{"action":"rename"}`:              "choose from",
		`{"action":"hover"}`:               "needs path",
		`{"action":"hover","path":"a.fk"}`: "needs line",
		`{"action":"hover","path":"a.fk","line":1}`:              "needs symbol or column",
		`{"action":"hover","path":"a.fk","line":9,"column":1}`:   "outside the file",
		`{"action":"hover","path":"a.fk","line":1,"column":99}`:  "past the end",
		`{"action":"hover","path":"a.fk","line":1,"symbol":"f"}`: "columns 6, 8",
		`{"action":"symbols","path":"gone.fk"}`:                  "relative to the workspace root",
	} {
		_, err := r.Tool().Call(t.Context(), []byte(arguments))
		fails(t, err, messages.CodeInvalidArgument, says)
	}
	_, err := r.AfterWrite(t.Context())
	fails(t, err, messages.CodeInvalidArgument, "Rescan")
	fails(t, r.Start(t.Context(), "other"), messages.CodeNoServer)
	kit.Equal(t, "the number of starts", r.Status().Starts, 0)
}

func TestNoServers(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { c.Servers[0].Disabled = true }})
	kit.Equal(t, "the tool", r.Tool(), nil)
	kit.Equal(t, "the report", r.Edit("a.fk", "error one\n").String(), "")
	fails(t, <-r.Go(t.Context(), diagnostics("a.fk")), messages.CodeNoServer)
	fails(t, r.Engine.Warm(t.Context(), r.Root()), messages.CodeNoServer)
	kit.Equal(t, "the number of starts", r.Engine.Stats().Starts, 0)
}

func strict(c *lspfleet.Config) { c.Safety = "strict" }

func TestStrictApproval(t *testing.T) {
	asked, verdicts := make(chan messages.Approval, 1), make(chan error, 1)
	r := rig(t, fake.Setup{Configure: strict, Options: []lspfleet.Option{lspfleet.WithApprover(func(ctx context.Context, a messages.Approval) error {
		asked <- a
		select {
		case err := <-verdicts:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	})}})
	verdicts <- errors.New("not today")
	fails(t, r.Try("id"), messages.CodeDenied, "not today")
	a := <-asked
	kit.Equal(t, "the approval", fmt.Sprint(a.SessionID, a.Server, a.Program, a.Args, a.Root), fmt.Sprint(r.ID(), "fake", fake.Program(), r.Config.Servers[0].Args, r.Root()))
	kit.Equal(t, "the number of starts", r.Status().Starts, 0)

	verdicts <- nil
	r.Do("id")
	r.Do("id")
	<-asked // once for the start, and not for each call

	// A child cannot shake the approver off, and one that is slow holds no slot.
	lax := r.Config
	lax.Safety = "standard"
	options := []lspfleet.SessionOption{lspfleet.WithCatalog(lax)}
	if r.Client != nil {
		options = nil
	}
	child := r.With(r.Child(options...))
	ctx, cancel := context.WithCancel(t.Context())
	done := child.Go(ctx, child.Command("id"))
	kit.Equal(t, "the session", (<-asked).SessionID, child.ID())
	kit.Equal(t, "the slots in use", r.Engine.Stats().Live, 1)
	cancel()
	fails(t, <-done, messages.CodeCancelled)
}

func TestStrictWithoutAnApprover(t *testing.T) {
	fails(t, rig(t, fake.Setup{Configure: strict}).Try("id"), messages.CodeDenied, "no approver")
}

func TestProcessPerQuery(t *testing.T) {
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) { c.Servers[0].Lifetime = "query" }})
	for _, done := range []<-chan error{r.Go(t.Context(), r.Command("id")), r.Go(t.Context(), r.Command("id"))} {
		kit.Check(t, <-done)
	}
	r.Edit("a.fk", "error old\n")
	r.Report()
	reports(t, r.Edit("a.fk", "error old\nerror new\n"), messages.Checked, "a.fk:2 new")
	r.Report()
	kit.Equal(t, "the cause", r.Events.Nth(t, 4, messages.EventDiscarded).Cause, messages.CauseLifetime)
	kit.Equal(t, "the status", r.Status(), messages.ServerStatus{Name: "fake", State: messages.StateNotStarted, Starts: 4})
	kit.Equal(t, "the number of processes", len(fake.Running(r.Tag)), 0)
}

func TestChildCanOnlyNarrow(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- private/a.fk --\n", Session: []lspfleet.SessionOption{lspfleet.WithProtectedPaths("private")}})
	wider := r.Config
	wider.Servers = append([]lspfleet.ServerConfig{{Preset: "gopls"}}, wider.Servers...)
	_, err := r.Child(lspfleet.WithCatalog(wider))
	if r.Client != nil {
		fails(t, err, messages.CodeDenied, "configure the servers on the worker")
	} else {
		fails(t, err, messages.CodeInvalidArgument, "only leave servers out")
		kit.Equal(t, "the tool of a child with no servers", r.With(r.Child(lspfleet.WithCatalog(lspfleet.Config{}))).Tool(), nil)
	}
	_, err = r.Child(lspfleet.WithRoot(r.Abs("private")))
	fails(t, err, messages.CodeDenied)

	elsewhere := r.With(r.Child(lspfleet.WithRoot(kit.Workspace(t, "-- private/a.fk --\n"))))
	fails(t, <-elsewhere.Go(t.Context(), diagnostics("private/a.fk")), messages.CodeDenied)
	kit.Equal(t, "its server's root", elsewhere.Do("root"), elsewhere.Root())
}

func TestEvents(t *testing.T) {
	var log bytes.Buffer
	r := rig(t, fake.Setup{
		Configure: func(c *lspfleet.Config) { c.Warnings = []string{"mind the gap"} },
		Options:   []lspfleet.Option{lspfleet.WithLogger(slog.New(slog.NewTextHandler(&log, nil)))},
		Session:   []lspfleet.SessionOption{lspfleet.WithLabels(map[string]string{"user": "u1"})},
	})
	child := r.With(r.Child(lspfleet.WithLabels(map[string]string{"role": "reviewer"})))
	fails(t, child.Try("fail 1 broke"), messages.CodeServerFailed)
	call := r.Events.Nth(t, 1, messages.EventCall)
	kit.Equal(t, "the call", fmt.Sprint(call.Operation, " ", call.Error.Code, " ", call.CallID != 0), "hover server_failed true")
	for _, kind := range []messages.EventKind{messages.EventStarted, messages.EventDiscarded, messages.EventCall} {
		e := r.Events.Nth(t, 1, kind)
		kit.Equal(t, "the event "+string(kind), fmt.Sprintln(e.SessionID, e.ParentID, e.Labels, e.CallID, e.Server),
			fmt.Sprintln(child.ID(), r.ID(), "map[role:reviewer user:u1]", call.CallID, "fake"))
	}
	kit.Check(t, r.Engine.Close())
	kit.Contains(t, log.String(), "mind the gap", `level=WARN msg="lspfleet: discarded"`, "cause=failed")
}

func TestSlowObserverStallsNothing(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	defer close(release)
	engine := kit.Engine(t, lspfleet.Config{}, lspfleet.WithObserver(func(messages.Event) { <-release }))
	session := kit.Session(t, engine, t.TempDir())
	for range 5000 {
		_, err := session.Query(t.Context(), messages.Query{Action: messages.Status})
		kit.Check(t, err)
	}
	if dropped := engine.Stats().DroppedEvents; dropped < 900 {
		t.Fatalf("%d events were counted as dropped", dropped)
	}
}
