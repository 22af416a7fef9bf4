package service

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/test/kit"
)

const neverReady = `-- config.toml --
[limits]
timeout_seconds = 120
write_wait_seconds = 120
[[lsp_servers]]
name = "slow"
command = "sleep"
args = ["3600"]
extensions = ["slow"]
`

func TestOnlyACallerThatIsNoHookDiscardsByHangingUp(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	source := settings.Source{Path: filepath.Join(kit.Workspace(t, neverReady), "config.toml")}
	for isHook, want := range map[bool]struct {
		code  messages.Code
		state messages.ServerState
	}{true: {messages.CodeTimeout, messages.StateStarting}, false: {messages.CodeCancelled, messages.StateNotStarted}} {
		s := New(source, 0)
		r := Request{Op: AfterWrite, Session: "s", IsAgent: isHook, Workspace: kit.Workspace(t, "-- a.slow --\n"), Paths: []string{"a.slow"}}
		ctx, hangUp := context.WithCancel(t.Context())
		done := make(chan error)
		go func() {
			_, err := s.Do(ctx, r)
			done <- err
		}()
		kit.Eventually(t, "the server starts", func() bool { return s.stats().Starting == 1 })
		hangUp()
		kit.Equal(t, "the code", kit.Code(<-done), want.code)
		status, err := s.membersOf(s.families["s"], "")[0].Query(t.Context(), messages.Query{Action: messages.Status})
		kit.Check(t, err)
		kit.Equal(t, "the server's state", status.Servers[0].State, want.state)
		kit.Check(t, s.Close())
	}
}
