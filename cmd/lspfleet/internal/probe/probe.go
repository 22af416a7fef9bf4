// Package probe tries the sandbox and servers out on a project of its own.
package probe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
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
	files := maps.Clone(manifests)
	for _, s := range samples {
		files[s.path] = s.text
	}
	for name, text := range files {
		path := filepath.Join(p.samples(), name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			return nil, errors.Join(err, p.Close())
		}
	}
	return p, nil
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

// Works has a server find the standard library of each language that it navigates
// and there is a sample of, and names those. Then it starts it in the workspace,
// if that has work for it.
func (p *Probe) Works(ctx context.Context, server lspfleet.ServerConfig) (languages []string, err error) {
	err = p.with(server, func(workspace, session *lspfleet.Session) error {
		if err := start(ctx, session, server); err != nil {
			return err
		}
		for _, s := range samples {
			q := messages.Query{Action: messages.Definition, Path: s.path, Line: strings.Count(s.text, "\n"), Symbol: s.symbol}
			result, err := session.Query(ctx, q)
			switch failure := service.Coded(err); {
			case err != nil && (failure.Code == messages.CodeNoServer || failure.Code == messages.CodeUnsupported):
			case err != nil:
				return fmt.Errorf("it starts, but fails on a small %s project: %s\n%s", s.language, failure.Message, toolchainAdvice)
			case result.Omitted == 0: // the library is outside the root, so its place is withheld
				return fmt.Errorf("it starts, but cannot find the %s standard library\n%s", s.language, toolchainAdvice)
			default:
				languages = append(languages, s.language)
			}
		}
		if session.Invalidate(); p.workspace == p.samples() || !hasFiles(ctx, p.workspace, server) {
			return nil
		}
		if err := workspace.Start(ctx, Name(server)); err != nil {
			return fmt.Errorf("it works, but not in %s: %s", p.workspace, service.Coded(err).Message)
		}
		return nil
	})
	return languages, err
}

// hasFiles looks for a server's extensions among a project's own files.
func hasFiles(ctx context.Context, root string, server lspfleet.ServerConfig) (found bool) {
	extensions := server.Extensions
	if preset, ok := presetOf(server); ok && extensions == nil {
		extensions = preset.Extensions
	}
	_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, err error) error {
		switch {
		case found || ctx.Err() != nil:
			return fs.SkipAll
		case err != nil || path == root:
		case !e.IsDir():
			found = slices.ContainsFunc(extensions, func(x string) bool { return strings.EqualFold("."+x, filepath.Ext(path)) })
		case strings.HasPrefix(e.Name(), ".") || slices.Contains([]string{"node_modules", "vendor", "testdata"}, e.Name()):
			return fs.SkipDir
		}
		return nil
	})
	return found
}

func presetOf(server lspfleet.ServerConfig) (lspfleet.Preset, bool) {
	for _, preset := range lspfleet.Presets() {
		if strings.EqualFold(preset.Name, server.Preset) || server.Preset == "" && preset.Command == filepath.Base(server.Command) {
			return preset, true
		}
	}
	return lspfleet.Preset{}, false
}

const toolchainAdvice = "check that the toolchain is installed with its library's sources and that you can read it; " +
	"if it is in an unusual place, add that to the server's read_paths"

// with opens a session on the workspace, and a child of it on the samples: as a
// child, that takes no program from the workspace either.
func (p *Probe) with(server lspfleet.ServerConfig, try func(workspace, samples *lspfleet.Session) error) (err error) {
	cfg := p.cfg
	cfg.Servers = []lspfleet.ServerConfig{server}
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
	if preset, known := presetOf(server); known && err != nil && service.Coded(err).Code == messages.CodeServerFailed {
		return fmt.Errorf("%w\nit may be too old; to install it anew: %s", err, preset.Install)
	}
	return err
}
