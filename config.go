package lspfleet

import (
	"cmp"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/messages"
)

// This file reads a configuration, and lists the presets that one can name.

// LoadConfig reads and checks a TOML file.
func LoadConfig(path string) (Config, error) {
	data, err := readBounded(path)
	if err != nil {
		return Config{}, fail.New(messages.CodeInvalidArgument, "the configuration cannot be read (%w); give the path of a TOML file", err)
	}
	return parse(path, data)
}

// readBounded reads just enough of a file to tell that it is too large.
func readBounded(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, config.MaxFileBytes+1))
}

// ParseConfig checks a configuration in TOML. Tables that are not lspfleet's
// are ignored, so it can be part of a host's own file.
func ParseConfig(data []byte) (Config, error) { return parse("configuration", data) }

func parse(where string, data []byte) (Config, error) {
	cfg, err := config.Parse(data)
	if err == nil {
		_, _, err = resolve(cfg)
	}
	if err != nil {
		return Config{}, config.Error(where, err)
	}
	return cfg, nil
}

// resolve checks all of cfg, and returns its servers and what it chooses for
// the engine as a whole.
func resolve(cfg Config) (*catalog.Catalog, job.Host, error) {
	servers, badServers := catalog.Build(cfg)
	budget, badFleet := catalog.Fleet(cfg.Fleet)
	backend, badSandbox := catalog.Backend(cfg)
	return servers, job.Host{Budget: budget, Backend: backend}, cmp.Or(badServers, badFleet, badSandbox)
}

// A Preset describes a server that [ServerConfig] can name.
type Preset struct {
	Name       string
	Command    string
	Extensions []string
	// DiagnosticsOnly marks a companion, which can run beside another server.
	DiagnosticsOnly bool
	// Install is a command that installs the server.
	Install string
	// NeedsWorkspaceCode says that it starts, or that its reports are complete,
	// only if the server's RunWorkspaceCode is set.
	NeedsWorkspaceCode bool
	// Checkers are the presets of the checkers that it brings.
	Checkers []string
}

// Presets lists the presets. Of two for one language, the faster is first.
func Presets() (all []Preset) {
	for _, p := range preset.All() {
		public := Preset{
			Name: p.Name, Command: p.Command, Extensions: slices.Clone(p.Extensions), Install: p.Install,
			DiagnosticsOnly:    p.DiagnosticsOnly != nil && *p.DiagnosticsOnly,
			NeedsWorkspaceCode: p.WorkspaceCodeOptions != nil || p.NeedsWorkspaceCode != nil && *p.NeedsWorkspaceCode,
		}
		for _, checker := range lang.Checkers() {
			if slices.Contains(checker.Servers, p.Name) {
				public.Checkers = append(public.Checkers, checker.Name)
				public.NeedsWorkspaceCode = public.NeedsWorkspaceCode || checker.UsesWorkspaceCode
			}
		}
		all = append(all, public)
	}
	return all
}

// PresetOf finds the preset that a server names, or else that its command implies.
func PresetOf(server ServerConfig) (Preset, bool) {
	implied, _ := preset.ForCommand(server.Command)
	for _, p := range Presets() {
		if strings.EqualFold(p.Name, cmp.Or(server.Preset, implied.Name)) {
			return p, true
		}
	}
	return Preset{}, false
}
