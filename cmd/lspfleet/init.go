package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
)

const configHeader = `# Written by lspfleet init. After a change, run lspfleet doctor.

# extra_actions = ["search", "implementation", "callers", "callees"]
`

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use: "init", Short: "Write a configuration for the language servers that are installed",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.initialise(ctx) }),
	}
}

func (a *app) initialise(ctx context.Context) (err error) {
	path, err := settings.Path(a.configFlag)
	if err != nil {
		return err
	}
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s exists, and is left as it is; edit it, or remove it to start again", path)
	}
	where, err := a.place()
	if err != nil {
		return err
	}
	p, err := probe.New(lspfleet.Config{}, where.project())
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, p.Close()) }()

	try := p.Starts
	_, unconfined := p.Sandbox(ctx, lspfleet.SandboxConfig{})
	if unconfined != nil && ctx.Err() == nil {
		// Which sandbox to trust is the user's choice, and needs a file to go in.
		a.finding(terminal.Red, "failed", "sandbox", unconfined.Error()+"\nso the servers below were not tried")
		try = func(context.Context, lspfleet.ServerConfig) error { return nil }
	}
	chosen := a.choose(ctx, try)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if chosen == nil {
		a.note("no server works, so nothing was written; install one, and run lspfleet init again")
		return exitProblems
	}
	if err := writeConfig(path, chosen); err != nil {
		return fmt.Errorf("the configuration cannot be written (%w); give another path with --config", err)
	}
	if a.out.Line("wrote " + path); unconfined != nil {
		return exitProblems
	}
	return nil
}

// choose takes the first working server for each language, and every companion.
func (a *app) choose(ctx context.Context, try func(context.Context, lspfleet.ServerConfig) error) (chosen []lspfleet.Preset) {
	for _, preset := range lspfleet.Presets() {
		if i := slices.IndexFunc(chosen, func(other lspfleet.Preset) bool { return rivals(preset, other) }); i >= 0 {
			a.finding(terminal.Plain, "skipped", preset.Name, chosen[i].Name+" handles its files")
			continue
		}
		if _, err := exec.LookPath(preset.Command); err != nil {
			a.finding(terminal.Yellow, "missing", preset.Name, "to install it: "+preset.Install)
			continue
		}
		done := a.log.Progress("trying " + preset.Name)
		err := try(ctx, lspfleet.ServerConfig{Preset: preset.Name})
		switch done(); {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			a.finding(terminal.Red, "failed", preset.Name, service.Coded(err).Message)
		default:
			a.finding(terminal.Green, "added", preset.Name, "."+strings.Join(preset.Extensions, " ."))
			chosen = append(chosen, preset)
		}
	}
	return chosen
}

func rivals(a, b lspfleet.Preset) bool {
	return !a.DiagnosticsOnly && !b.DiagnosticsOnly &&
		slices.ContainsFunc(a.Extensions, func(extension string) bool { return slices.Contains(b.Extensions, extension) })
}

func writeConfig(path string, presets []lspfleet.Preset) error {
	text := []byte(configHeader)
	for _, preset := range presets {
		text = fmt.Appendf(text, "\n[[lsp_servers]]\npreset = %q\n", preset.Name)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = cmp.Or(err, file.Close()); err != nil {
		// A later init would take a part of a file for the user's own.
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
