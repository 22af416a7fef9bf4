package hub_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cluster/hub"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// start runs a hub that others would reach by a name, and so with TLS. The join that
// it returns dials loopback.
func start(t *testing.T, cfg hub.Config) (*hub.Hub, cluster.Join) {
	h, err := hub.Start(cfg)
	kit.Check(t, err)
	t.Cleanup(h.Close)
	join, err := cluster.LoadJoin(cfg.JoinFile)
	kit.Check(t, err)
	kit.Equal(t, "the address", fmt.Sprint(join.URLs), "[tls://hub.invalid:4222]")
	join.URLs = []string{"tls://" + h.Addr().String()}
	return h, join
}

func connect(join cluster.Join) error {
	client, err := cluster.Connect(join)
	if err != nil {
		return err
	}
	return client.Close()
}

func TestKeysArePrivateAndOutlastARestart(t *testing.T) {
	dir := t.TempDir()
	cfg := hub.Config{Listen: "127.0.0.1:0", Advertise: "hub.invalid:4222", JoinFile: filepath.Join(dir, "join.toml"), ClientFile: filepath.Join(dir, "client.toml")}
	h, first := start(t, cfg)
	h.Close()
	_, second := start(t, cfg)
	first.URLs = second.URLs
	kit.Check(t, connect(first))

	entries, err := os.ReadDir(dir)
	kit.Check(t, err)
	kit.Equal(t, "files", len(entries), 3)
	for _, e := range entries {
		info, err := e.Info()
		kit.Check(t, err)
		kit.Equal(t, "the mode of "+e.Name(), info.Mode().Perm(), 0o600)
	}
	text, err := os.ReadFile(cfg.ClientFile)
	kit.Check(t, err)
	if kit.Contains(t, string(text), first.Client.Password); strings.Contains(string(text), first.Worker.Password) || strings.Contains(string(text), "PRIVATE") {
		t.Fatalf("the clients' file has more than theirs:\n%s", text)
	}

	// A peer takes no other hub for its own.
	cfg.JoinFile, cfg.ClientFile = filepath.Join(t.TempDir(), "join.toml"), ""
	_, other := start(t, cfg)
	first.URLs = other.URLs
	kit.Contains(t, fmt.Sprint(connect(first)), "certificate")
}

func TestRefusalsLoseNothing(t *testing.T) {
	const precious = "[[lsp_servers]]\npreset = \"gopls\"\n"
	dir := kit.Workspace(t, "-- config.toml --\n"+precious)
	running, err := hub.Start(hub.Config{Listen: "127.0.0.1:0"})
	kit.Check(t, err)
	defer running.Close()
	for says, cfg := range map[string]hub.Config{
		"give HOST:PORT":       {Listen: "4222"},
		"give another address": {Listen: running.Addr().String()},
		"unknown key":          {Listen: "127.0.0.1:0", JoinFile: dir + "/config.toml"},
		"cannot be used":       {Listen: "127.0.0.1:0", JoinFile: dir + "/join.toml", ClientFile: dir + "/config.toml"},
		"give two paths":       {Listen: "127.0.0.1:0", JoinFile: dir + "/join.toml", ClientFile: dir + "/join.toml"},
		"cannot be saved":      {Listen: "127.0.0.1:0", JoinFile: dir + "/absent/join.toml"},
	} {
		_, err := hub.Start(cfg)
		kit.Contains(t, fmt.Sprint(err), says)
	}
	text, _ := os.ReadFile(dir + "/config.toml")
	kit.Equal(t, "the other file", string(text), precious)
}
