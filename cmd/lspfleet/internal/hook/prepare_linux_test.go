package hook

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestTheHookReadsOnlyAConfigurationThatTheDaemonDoesNotKnow(t *testing.T) {
	// A test's own temporary folder has too long a path for a socket.
	dir, err := os.MkdirTemp("", "")
	kit.Check(t, err)
	defer func() { _ = os.RemoveAll(dir) }()
	t.Setenv("XDG_CACHE_HOME", dir)
	source := settings.Source{Path: filepath.Join(dir, "config.toml")}
	address, err := daemon.AddressOf(source.Path)
	kit.Check(t, err)
	listener, err := address.Listen(t.Context())
	kit.Check(t, err)
	svc := service.New(source, 0)
	defer func() { kit.Check(t, svc.Close()) }()
	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	serving.Go(func() { kit.Check(t, address.Serve(ctx, listener, svc, false)) })

	// The hook is given a file that is not there, so that it shows when it reads.
	prepared := func() string {
		conn, wait, err := prepare(ctx, settings.Source{Path: filepath.Join(dir, "absent.toml")}, address)
		if conn != nil {
			conn.Close()
		}
		return fmt.Sprint(wait, err != nil)
	}
	const server, reads = "[[lsp_servers]]\npreset = \"gopls\"\n", "0s true"
	for _, step := range []struct{ config, want string }{
		{server, "5s false"},
		{server + "[limits]\nwrite_wait_seconds = 7\n", "7s false"},
		{server + "[limits]\nwrite_wait_seconds = 8\n", "8s false"},
		{server + "enabled = false\n", reads},
		{"[limits", reads},
	} {
		kit.Write(t, dir, "config.toml", step.config)
		kit.Equal(t, "just after an edit", prepared(), reads)
		_, err := svc.Do(ctx, service.Request{Op: service.Status})
		kit.Check(t, err)
		kit.Equal(t, step.config, prepared(), step.want)
	}
}

func TestAQuietHookTellsOfAFailedCheckAtTheEndOfTheTurn(t *testing.T) {
	dir, err := os.MkdirTemp("", "")
	kit.Check(t, err)
	defer func() { _ = os.RemoveAll(dir) }()
	t.Setenv("XDG_CACHE_HOME", dir)
	kit.Write(t, dir, "config.toml", "[limits")
	root := kit.Workspace(t, "-- a.go --\nbroken\n")
	said := func(fields string) string {
		var out strings.Builder
		event := fmt.Sprintf(`{"session_id":"s","cwd":%q,%s}`, root, fields)
		options := Options{Config: filepath.Join(dir, "config.toml"), Workspace: root, Quiet: true}
		_, _ = Agents[0].Run(t.Context(), strings.NewReader(event), &out, options) // the error is only for the log
		return out.String()
	}
	const write, stop = `"hook_event_name":"PostToolUse","tool_name":"Write","tool_input":{"file_path":"a.go"}`, `"hook_event_name":"Stop"`
	kit.Equal(t, "after the write", said(write), "")
	kit.Contains(t, said(stop), "systemMessage", "NOT", "config.toml")
	kit.Equal(t, "after a turn with no write", said(stop), "")
}
