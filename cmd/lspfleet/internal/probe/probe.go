// Package probe tries the sandbox and servers out on a project of its own.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/filename"
	"github.com/lspfleet/lspfleet/internal/lang/common/language"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/messages"
)

// A Probe has an engine, and a temporary folder of samples.
type Probe struct {
	cfg       lspfleet.Config
	engine    *lspfleet.Engine
	dir       string
	workspace string
}

// New makes a probe. No program is taken from workspace, which may be empty.
func New(cfg lspfleet.Config, workspace string) (*Probe, error) {
	engine, err := lspfleet.New(cfg)
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "lspfleet-probe-")
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%w; set TMPDIR to a writable folder", err), engine.Close())
	}
	p := &Probe{cfg: cfg, engine: engine, dir: project.Real(dir)}
	p.workspace = cmp.Or(workspace, p.samples())
	if err := p.writeSamples(); err != nil {
		return nil, errors.Join(err, p.Close())
	}
	return p, nil
}

func (p *Probe) writeSamples() error {
	var files []language.File
	for _, s := range lang.Samples() {
		files = append(files, language.File{Path: s.Path, Text: s.Text})
		files = append(files, s.Manifests...)
	}
	for _, file := range files {
		path := filepath.Join(p.samples(), file.Path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(file.Text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// Close ends the servers and removes the samples.
func (p *Probe) Close() error { return errors.Join(p.engine.Close(), os.RemoveAll(p.dir)) }

func (p *Probe) samples() string { return filepath.Join(p.dir, "samples") }

// Name is the name that a server goes by.
func Name(s lspfleet.ServerConfig) string { return cmp.Or(s.Name, strings.ToLower(s.Preset)) }

// Starts starts a server among the samples.
func (p *Probe) Starts(ctx context.Context, server lspfleet.ServerConfig) error {
	return p.with(server, func(_, samples *lspfleet.Session) error { return start(ctx, samples, server) })
}

// Rivals reports whether two presets would navigate the same files.
func Rivals(a, b lspfleet.Preset) bool {
	return !a.DiagnosticsOnly && !b.DiagnosticsOnly &&
		slices.ContainsFunc(a.Extensions, func(extension string) bool { return slices.Contains(b.Extensions, extension) })
}

// UseSandbox has the servers tried in another sandbox from now on.
func (p *Probe) UseSandbox(cfg lspfleet.SandboxConfig) error {
	p.cfg.Sandbox = cfg
	engine, err := lspfleet.New(p.cfg)
	if err != nil {
		return err
	}
	p.engine, engine = engine, p.engine
	return engine.Close()
}

// works has a server find the standard library of each language that it navigates and there
// is a sample of, and names those. Then it may start it in the workspace.
func (p *Probe) works(ctx context.Context, server lspfleet.ServerConfig, inWorkspace bool) (languages []string, err error) {
	err = p.with(server, func(workspace, samples *lspfleet.Session) error {
		if err := start(ctx, samples, server); err != nil {
			return err
		}
		var err error
		languages, err = findLibraries(ctx, samples)
		if err != nil || !inWorkspace {
			return err
		}
		samples.Invalidate()
		if err := workspace.Start(ctx, Name(server)); err != nil {
			return fmt.Errorf("it works, but not in %s: %s", p.workspace, service.Coded(err).Message)
		}
		return nil
	})
	return languages, err
}

// findLibraries asks for the definition in each sample, and lists the languages in which one was found.
func findLibraries(ctx context.Context, samples *lspfleet.Session) (languages []string, _ error) {
	for _, s := range lang.Samples() {
		q := messages.Query{Action: messages.Definition, Path: s.Path, Line: strings.Count(s.Text, "\n"), Symbol: s.Symbol}
		result, err := samples.Query(ctx, q)
		if err != nil {
			failure := service.Coded(err)
			if failure.Code == messages.CodeNoServer || failure.Code == messages.CodeUnsupported {
				continue
			}
			return nil, fmt.Errorf("it starts, but fails on a small %s project: %s\n%s", s.Title, failure.Message, toolchainAdvice)
		}
		// The place of the definition may be withheld.
		if result.Omitted == 0 && len(result.Locations) == 0 {
			return nil, fmt.Errorf("it starts, but cannot find the %s standard library\n%s", s.Title, toolchainAdvice)
		}
		languages = append(languages, s.Title)
	}
	return languages, nil
}

// unserved lists a preset for each language that some files are in, and none of some servers
// handles. A server that is switched off counts, since that is the operator's choice. Those with
// checkers, which are for code and not for data, come first, and then those with the most files.
func unserved(root string, servers []lspfleet.ServerConfig, files []string) (presets []lspfleet.Preset) {
	byExtension := map[string]int{}
	for _, file := range files {
		byExtension[strings.ToLower(filepath.Ext(file))]++
	}
	filesFor := func(preset lspfleet.Preset) (count int) {
		for _, extension := range preset.Extensions {
			count += byExtension["."+extension]
		}
		return count
	}
	var served []string
	for _, server := range servers {
		if !isCompanion(server) {
			served = append(served, extensionsOf(server)...)
		}
	}
	for _, preset := range lspfleet.Presets() {
		isServed := Rivals(preset, lspfleet.Preset{Extensions: served})
		if !preset.DiagnosticsOnly && !isServed && filesFor(preset) > 0 {
			presets = append(presets, bestSuited(root, preset, files))
			served = append(served, preset.Extensions...)
		}
	}
	slices.SortStableFunc(presets, func(a, b lspfleet.Preset) int {
		return cmp.Or(min(len(b.Checkers), 1)-min(len(a.Checkers), 1), filesFor(b)-filesFor(a))
	})
	return presets
}

// bestSuited returns the preset that a session would choose, of those for the same files as the usual
// one. The project of the first such file decides.
func bestSuited(root string, usual lspfleet.Preset, files []string) lspfleet.Preset {
	choice := lang.ChoiceAmong(usual.Name)
	first := slices.IndexFunc(files, func(file string) bool { return slices.Contains(usual.Extensions, filename.Extension(file)) })
	if choice == nil || first < 0 {
		return usual
	}
	view := &projects.View{Root: root, Foreign: lang.Foreign()}
	home := view.Nearest(filepath.Join(root, filepath.Dir(files[first])), choice.Markers...)
	preference := choice.Prefer(view, cmp.Or(home, root))
	best := usual
	for _, preset := range lspfleet.Presets() {
		rank, _ := preference.Rank(preset.Name)
		bestRank, _ := preference.Rank(best.Name)
		if rank < bestRank && slices.Equal(preset.Extensions, usual.Extensions) {
			best = preset
		}
	}
	return best
}

func isCompanion(server lspfleet.ServerConfig) bool {
	preset, _ := lspfleet.PresetOf(server)
	return *cmp.Or(server.DiagnosticsOnly, &preset.DiagnosticsOnly)
}

func extensionsOf(server lspfleet.ServerConfig) []string {
	if preset, ok := lspfleet.PresetOf(server); ok && server.Extensions == nil {
		return preset.Extensions
	}
	return server.Extensions
}

const toolchainAdvice = "check that the toolchain is installed with its library's sources and that you can read it; " +
	"if it is in an unusual place, add that to the server's read_paths"

// with opens a session on the workspace, and a child of it on the samples: as a
// child, that takes no program from the workspace either.
func (p *Probe) with(server lspfleet.ServerConfig, try func(workspace, samples *lspfleet.Session) error) (err error) {
	cfg := p.cfg
	cfg.Servers = []lspfleet.ServerConfig{server}
	// They would take the other servers' files, and answer for those.
	cfg.Checkers = slices.DeleteFunc(slices.Clone(cfg.Checkers), func(c lspfleet.CheckerConfig) bool { return c.Optional })
	session, err := p.engine.NewSession(p.workspace, lspfleet.WithCatalog(cfg))
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, session.Close()) }()
	child, err := session.Child(lspfleet.WithRoot(p.samples()))
	if err != nil {
		return err
	}
	return try(session, child)
}

func start(ctx context.Context, session *lspfleet.Session, server lspfleet.ServerConfig) error {
	err := session.Start(ctx, Name(server))
	if preset, known := lspfleet.PresetOf(server); known && err != nil && service.Coded(err).Code == messages.CodeServerFailed {
		return fmt.Errorf("%w\nit may be too old; to install it anew: %s", err, preset.Install)
	}
	return err
}
