package e2e

import (
	"context"
	"testing"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/test/fake"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestUnconfinedKeepsTheEnvironmentAndTheScratchAndSaysWhatItIs(t *testing.T) {
	t.Setenv("API_TOKEN", secret)
	asked := make(chan messages.Approval, 2)
	r := fake.New(t, fake.Setup{
		Configure: func(c *lspfleet.Config) { on("unconfined")(c); strict(c) },
		Options:   []lspfleet.Option{lspfleet.WithApprover(func(_ context.Context, a messages.Approval) error { asked <- a; return nil })},
	})
	lacks(t, r.Do("env"), secret)
	r.Do("write ~/mine x")
	kit.Contains(t, r.Beside("").Do("read ~/mine"), "refused")
	fails(t, <-r.Go(t.Context(), diagnostics("../outside.fk")), messages.CodeDenied)

	kit.Equal(t, "the approver, events and stats say so", [3]bool{(<-asked).Unconfined, r.Events.Nth(t, 1, messages.EventStarted).Unconfined, r.Engine.Stats().Unconfined}, [3]bool{true, true, true})
	kit.Contains(t, r.Ask(messages.Query{Action: messages.Status}).String(), "unconfined")
}

func TestUnconfinedRunsWorkspaceCodeOnlyIfThatIsAccepted(t *testing.T) {
	r := rig(t, fake.Setup{Configure: on("unconfined")})
	cfg := r.Config
	cfg.Servers = []lspfleet.ServerConfig{cfg.Servers[0]}
	cfg.Servers[0].RunWorkspaceCode = true
	_, err := lspfleet.New(cfg)
	fails(t, err, messages.CodeInvalidArgument, `accept_gaps = ["workspace-code"]`)
	// A session's own catalog is no way round that.
	fails(t, r.With(r.Engine.NewSession(r.Root(), lspfleet.WithCatalog(cfg))).Try("id"), messages.CodeUnavailable, "workspace-code")

	fake.New(t, fake.Setup{Configure: func(c *lspfleet.Config) {
		on("unconfined", sandbox.GapWorkspaceCode)(c)
		c.Servers[0].RunWorkspaceCode = true
	}}).Do("id")
}

func TestBadWrappers(t *testing.T) {
	for says, table := range map[string]lspfleet.SandboxConfig{
		"give an absolute one":   {Backend: "unconfined", Wrapper: []string{"bwrap"}},
		"choose from ${root}":    {Backend: "unconfined", Wrapper: []string{fake.Program(), "${workspace}"}},
		"an entry of its own":    {Backend: "unconfined", Wrapper: []string{fake.Program(), "${read_path} ${secret_file}"}},
		"or choose that backend": {Wrapper: []string{fake.Program()}},
		"[workspace-code]":       {Backend: "unconfined", AcceptGaps: []sandbox.Gap{sandbox.GapSignals}},
	} {
		_, err := lspfleet.New(lspfleet.Config{Sandbox: table})
		fails(t, err, messages.CodeInvalidArgument, says)
	}
}
