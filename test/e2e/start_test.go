package e2e

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestServerRequestsChangeNothing(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\ntext\n", Configure: func(c *lspfleet.Config) {
		c.Servers[0].Settings = []byte(`{"fake":{"depth":{"level":2}}}`)
	}})
	const edit = `{"edit":{"changes":{"ROOT/a.fk":[{"range":{"start":{"line":0,"character":0},"end":{"line":0,"character":4}},"newText":"owned"}]}}}`
	for request, want := range map[string]string{
		"workspace/applyEdit " + edit:                                                                     `"applied":false`,
		`window/showDocument {"uri":"ROOT/a.fk","external":true}`:                                         `"success":false`,
		`workspace/executeCommand {"command":"rm"}`:                                                       "error -32601",
		`window/showMessageRequest {"type":1,"message":"?"}`:                                              "null",
		`client/registerCapability {"registrations":[{"id":"1","method":"textDocument/diagnostic"}]}`:     "error -32601",
		`workspace/configuration {"items":[{"section":"fake.depth"},{"section":"other"},{"section":""}]}`: `[{"level":2},null,{"fake":`,
		`workspace/workspaceFolders {}`:                                                                   `"name":"` + filepath.Base(r.Root()) + `"}]`,
		`workspace/semanticTokens/refresh {}`:                                                             "null",
		`window/workDoneProgress/create {"token":1}`:                                                      "null",
	} {
		kit.Contains(t, r.Do("ask "+request), want)
	}
	text, _ := os.ReadFile(r.Abs("a.fk"))
	kit.Equal(t, "the file", string(text), "text\n")
	kit.Contains(t, r.Do("history"), "initialize\ninitialized\ndidChangeConfiguration\n")
	kept(t, r)
}

type brokenBackend struct{}

func (brokenBackend) Start(context.Context, sandbox.Spec) (sandbox.Process, error) {
	return nil, errors.New("no jail today; start the jailer")
}

func TestUnavailableSandboxStartsNothing(t *testing.T) {
	r := rig(t, fake.Setup{Files: "-- a.fk --\n", Options: []lspfleet.Option{lspfleet.WithBackend(brokenBackend{})}})
	fails(t, r.Try("id"), messages.CodeUnavailable, "start the jailer")
	report := r.Report("a.fk")
	reports(t, report, messages.Unavailable)
	kit.Contains(t, report.String(), "NOT checked", "start the jailer")

	absent := filepath.Join(t.TempDir(), "helper")
	r = fake.New(t, fake.Setup{Configure: func(c *lspfleet.Config) { c.Sandbox = lspfleet.SandboxConfig{Helper: absent} }})
	if runtime.GOOS != "linux" {
		absent = `backend = "unconfined"`
	}
	fails(t, r.Try("id"), messages.CodeUnavailable, absent)
}

func TestMissingServer(t *testing.T) {
	absent := filepath.Join(t.TempDir(), "gopls")
	r := rig(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		c.Servers = append(c.Servers, lspfleet.ServerConfig{Preset: "gopls", Command: absent})
	}})
	r.Write("a.go", "package a\n")
	fails(t, <-r.Go(t.Context(), diagnostics("a.go")), messages.CodeUnavailable, absent, "go install", "Fall back to search")
	kit.Equal(t, "the number of slots granted", r.Engine.Stats().Starts, 0)
}
