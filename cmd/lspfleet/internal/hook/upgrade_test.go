package hook

import (
	"path/filepath"
	"testing"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/test/kit"
)

func TestANewSessionIsNotLostWhileItWaitsForItsRecord(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	source := settings.Source{Path: filepath.Join(t.TempDir(), "config.toml")}
	address, err := daemon.AddressOf(source.Path)
	kit.Check(t, err)
	kit.Check(t, settings.WritePrivate(address.NotePath("the first release's daemon"), nil))

	for first, want := range map[string]bool{"SessionStart": false, "UserPromptSubmit": true} {
		r := service.Request{Session: first}
		Agents[0].noteLoss(source, address, r, envelope{Name: first})
		Agents[0].noteLoss(source, address, r, envelope{Name: "PreToolUse"})
		kit.Equal(t, "lost, if first heard at "+first, isLost(address, r), want)
	}
}
