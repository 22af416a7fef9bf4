package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file is lspfleet init. It tries the sandbox and each preset, and writes a configuration
// with all that work. So it does not matter in which folder it runs.

const configHeader = `# Written by lspfleet init. After a change, run lspfleet doctor.

# The tool's further actions. Each one lengthens its description a little.
extra_actions = ["search", "implementation", "callers", "callees", "read", "tests"]
# Results may point into the standard library and downloaded packages.
library_locations = true

# Where several servers below are for the same files, each project gets the one
# that suits it, and else the first. The others do not start.
`

const landlockTable = `
[sandbox]
# The default, "namespaces", does not work on this machine.
backend = "landlock"
# Servers cannot read secret files, but can list the names in a secret folder.
accept_gaps = ["secret-names"]
`

const workspaceCodeLines = `# It and its checkers may run the workspace's own checker, plugins, build scripts and
# macros. Without this, they cannot find all that the project's own check does.
run_workspace_code = true
`

func (a *app) initCommand() *cobra.Command {
	return a.withUnconfined(&cobra.Command{
		Use: "init", Short: "Write a configuration for the language servers that are installed",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error { return a.initialise(ctx) }),
	})
}

func (a *app) initialise(ctx context.Context) (err error) {
	path, err := settings.Path(a.configFlag)
	if err != nil {
		return err
	}
	if a.runWorkspaceCode && !a.unconfined {
		return errors.New("--run-workspace-code goes with --unconfined; leave it out, since with a sandbox that is the default")
	}
	if _, err := os.Lstat(path); err == nil && a.unconfined {
		return a.unconfine(path)
	} else if err == nil {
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

	c := chooser{app: a, probe: p, text: configHeader}
	if err := c.chooseSandbox(ctx); err != nil {
		return err
	}
	for _, preset := range lspfleet.Presets() {
		if ctx.Err() == nil && c.try(ctx, preset) {
			c.add(preset)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if !c.hasServers {
		a.note("no server works, so nothing was written; install one, and run lspfleet init again")
		return exitProblems
	}
	if err := createConfig(path, c.text); err != nil {
		return fmt.Errorf("the configuration cannot be written (%w); give another path with --config", err)
	}
	a.out.Line("wrote " + path)
	if !c.runs {
		return exitProblems
	}
	return nil
}

// A chooser makes the text of a configuration, and prints each choice.
type chooser struct {
	*app
	probe *probe.Probe
	text  string
	// runs says that servers can be started.
	runs       bool
	hasServers bool
}

// chooseSandbox takes Landlock only where it has no gap that matters. To accept
// one of those is the user's choice, and needs a file to go in.
func (c *chooser) chooseSandbox(ctx context.Context) error {
	if c.unconfined {
		chosen := lspfleet.SandboxConfig{Backend: "unconfined"}
		if c.runWorkspaceCode {
			chosen.AcceptGaps = []sandbox.Gap{sandbox.GapWorkspaceCode}
		}
		if _, err := c.probe.Sandbox(ctx, chosen); err != nil {
			return err
		}
		c.runs = true
		c.text += c.unconfinedTable()
		c.sayUnconfined()
		return c.probe.UseSandbox(chosen)
	}
	_, err := c.probe.Sandbox(ctx, lspfleet.SandboxConfig{})
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case err == nil:
		c.runs = true
	case errors.Is(err, probe.ErrLandlockWorks):
		c.runs = true
		c.text += landlockTable
		c.finding(terminal.Green, "added", "sandbox", "landlock, since the default does not work here:\n"+err.Error())
		return c.probe.UseSandbox(lspfleet.SandboxConfig{Backend: "landlock", AcceptGaps: []sandbox.Gap{sandbox.GapSecretNames}})
	default:
		c.finding(terminal.Red, "failed", "sandbox", err.Error()+"\nso the servers below were not tried")
	}
	return nil
}

// try reports whether a preset works.
func (c *chooser) try(ctx context.Context, preset lspfleet.Preset) bool {
	if _, err := exec.LookPath(preset.Command); err != nil {
		c.finding(terminal.Yellow, "missing", preset.Name, "to install it: "+preset.Install)
		return false
	}
	if preset.DiagnosticsOnly && preset.NeedsWorkspaceCode {
		// One configuration serves all projects, and in those without the linter every write would be "not checked".
		c.finding(terminal.Plain, "skipped", preset.Name, fmt.Sprintf("it runs each project's own lint configuration; "+
			"if yours have one, add a table with preset = %q and run_workspace_code = true", preset.Name))
		return false
	}
	// A configuration may have two servers for the same files only where their language can choose.
	if _, err := lspfleet.ParseConfig([]byte(c.text + serverTable(preset))); err != nil {
		c.finding(terminal.Plain, "skipped", preset.Name, "a faster server above handles its files")
		return false
	}
	if !c.runs {
		return true
	}
	done := c.log.Progress("trying " + preset.Name)
	candidate := lspfleet.ServerConfig{Preset: preset.Name, RunWorkspaceCode: preset.NeedsWorkspaceCode && c.allowsWorkspaceCode()}
	err := c.probe.Starts(ctx, candidate)
	done()
	if err != nil && ctx.Err() == nil {
		c.finding(terminal.Red, "failed", preset.Name, service.Coded(err).Message)
	}
	return err == nil
}

func serverTable(preset lspfleet.Preset) string {
	return fmt.Sprintf("[[lsp_servers]]\npreset = %q\n", preset.Name)
}

func (c *chooser) add(preset lspfleet.Preset) {
	files := "." + strings.Join(preset.Extensions, " .")
	comment := "For " + files
	if preset.DiagnosticsOnly {
		comment = "Further diagnostics for " + files
	}
	c.hasServers = true
	c.text += "\n# " + comment + "\n" + serverTable(preset)
	if preset.Checkers != nil {
		files += "\nturns are judged by the project's own " + strings.Join(preset.Checkers, ", ")
	}
	switch {
	case !preset.NeedsWorkspaceCode || !c.runs:
	case !c.allowsWorkspaceCode():
		files += "\nwithout run_workspace_code, for want of a sandbox, so it cannot find all that the project's own check does"
	case c.unconfined:
		c.text += workspaceCodeLines
		files += "\nwith run_workspace_code, as you chose: any repository can run its code as you"
	default:
		c.text += workspaceCodeLines
		files += "\nwith run_workspace_code: it runs the workspace's own checker, plugins or build scripts, inside the sandbox"
	}
	c.finding(terminal.Green, "added", preset.Name, files)
}

func (c *chooser) allowsWorkspaceCode() bool { return !c.unconfined || c.runWorkspaceCode }

func createConfig(path, text string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	err = cmp.Or(err, file.Close())
	if err != nil {
		// A later init would take a part of a file for the user's own.
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
