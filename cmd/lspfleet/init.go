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
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/setup"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file is lspfleet init. It tries the sandbox and each preset, and writes a configuration
// with all that work, and with every checker. So it does not matter in which folder it runs, and
// no server need be installed.

// ownMark begins a configuration that init has written, and may add to.
const ownMark = "# Written by lspfleet init."

const configHeader = ownMark + ` After a change, run lspfleet doctor.
# Run init again to add the servers that you have installed since. To keep a server
# or a checker out, give its table enabled = false.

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
		Use: "init", Short: "Write a configuration with the checkers, and the servers that are installed",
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
		return a.extend(ctx, path)
	}
	p, err := a.newProbe()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, p.Close()) }()

	c := chooser{app: a, probe: p, text: configHeader}
	if err := c.chooseSandbox(ctx); err != nil {
		return err
	}
	if err := c.choosePrograms(ctx); err != nil {
		return err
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

func (a *app) newProbe() (*probe.Probe, error) {
	where, err := a.place()
	if err != nil {
		return nil, err
	}
	return probe.New(lspfleet.Config{}, where.project())
}

// extend adds what is new to a configuration that init has written. It changes nothing that is there.
func (a *app) extend(ctx context.Context, path string) (err error) {
	data, _ := os.ReadFile(path) // one that cannot be read is not ours either
	before := strings.TrimPrefix(string(data), "\ufeff")
	if !strings.HasPrefix(before, ownMark) {
		return fmt.Errorf("%s exists, and is left as it is; add an [[lsp_servers]] table for a server, or remove it to start again", path)
	}
	_, cfg, err := a.config()
	if err != nil {
		return err
	}
	p, err := a.newProbe()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, p.Close()) }()
	if err := p.UseSandbox(cfg.Sandbox); err != nil {
		return err
	}
	// The file has the choices that the flags once made.
	a.unconfined = strings.EqualFold(cfg.Sandbox.Backend, "unconfined")
	a.runWorkspaceCode = slices.Contains(cfg.Sandbox.AcceptGaps, sandbox.GapWorkspaceCode)
	c := chooser{app: a, probe: p, text: before, runs: true}
	if err := c.choosePrograms(ctx); err != nil {
		return err
	}
	added := c.text[len(before):]
	if added == "" {
		a.note("nothing to add to " + path)
		return nil
	}
	change, err := setup.Edit(path, func(text []byte) ([]byte, error) {
		text = slices.Concat(text, []byte(added))
		// What the user has written there may not go with the new tables.
		_, err := lspfleet.ParseConfig(text)
		return text, err
	})
	if err != nil {
		return err
	}
	return a.makeChange(change)
}

// A chooser makes the text of a configuration, and prints each choice.
type chooser struct {
	*app
	probe *probe.Probe
	text  string
	// runs says that servers can be started.
	runs bool
}

// choosePrograms adds the servers that work, and then the checkers that those do not bring. It
// passes over all that the text names, even to switch it off.
func (c *chooser) choosePrograms(ctx context.Context) error {
	cfg, err := lspfleet.ParseConfig([]byte(c.text))
	if err != nil {
		return err
	}
	var servers []string
	for _, server := range cfg.Servers {
		preset, _ := lspfleet.PresetOf(server)
		servers = append(servers, preset.Name)
	}
	for _, preset := range lspfleet.Presets() {
		if ctx.Err() == nil && !slices.Contains(servers, preset.Name) && c.try(ctx, preset) {
			c.add(preset)
			servers = append(servers, preset.Name)
		}
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	c.addCheckers(servers, cfg.Checkers)
	if servers == nil {
		c.finding(terminal.Plain, "note", "servers", "none was found, and none is needed\n"+
			"in a project's folder, lspfleet doctor says what one would add, and how to get it")
	}
	return nil
}

const checkersComment = `
# Checkers need no server. With optional, each judges only the projects that use it, so
# one that you have no use for never runs.
`

// checkerCodeLine is [workspaceCodeLines] for a checker. There are too many of those to explain it in each.
const checkerCodeLine = "run_workspace_code = true\n"

// addCheckers does not look for their programs, which a project may install for itself.
func (c *chooser) addCheckers(servers []string, tables []lspfleet.CheckerConfig) {
	var names []string
	var text string
	usesCode := false
	for _, preset := range lang.Checkers() {
		isBrought := slices.ContainsFunc(preset.Servers, func(name string) bool { return slices.Contains(servers, name) })
		hasTable := slices.ContainsFunc(tables, func(t lspfleet.CheckerConfig) bool {
			return strings.EqualFold(t.Preset, preset.Name) || t.Name == preset.Name
		})
		if isBrought || hasTable {
			continue
		}
		names = append(names, preset.Name)
		usesCode = usesCode || preset.UsesWorkspaceCode
		text += fmt.Sprintf("\n[[checkers]]\npreset = %q\noptional = true\n", preset.Name)
		if preset.UsesWorkspaceCode && c.runs && c.allowsWorkspaceCode() {
			text += checkerCodeLine
		}
	}
	if names == nil {
		return
	}
	c.text += checkersComment + text
	says := strings.Join(names, ", ") + "\neach judges the projects that use it, after a write and at the end of a turn"
	if usesCode {
		says += c.aboutWorkspaceCode()
	}
	c.finding(terminal.Green, "added", "checkers", says)
}

// aboutWorkspaceCode is a further line for a program that has a use for run_workspace_code.
func (c *chooser) aboutWorkspaceCode() string {
	switch {
	case !c.runs:
		return ""
	case !c.allowsWorkspaceCode():
		return "\nwithout run_workspace_code, for want of a sandbox, so a project's own copy of a checker cannot run" +
			"\nto let it run as you: lspfleet init --unconfined --run-workspace-code"
	case c.unconfined:
		return "\nwith run_workspace_code, as you chose: any repository can run its code as you"
	}
	return "\nwith run_workspace_code: it runs the workspace's own checker, plugins or build scripts, inside the sandbox"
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
		c.finding(terminal.Red, "failed", "sandbox", err.Error()+"\nso nothing below was tried")
	}
	return nil
}

// try reports whether a preset works.
func (c *chooser) try(ctx context.Context, preset lspfleet.Preset) bool {
	if _, err := exec.LookPath(preset.Command); err != nil {
		return false // doctor names the few that a project has a use for
	}
	if preset.DiagnosticsOnly && preset.NeedsWorkspaceCode {
		// One configuration serves all projects, and in those without the linter every write would be "not checked".
		c.finding(terminal.Plain, "skipped", preset.Name, fmt.Sprintf("it runs each project's own lint configuration; "+
			"if yours have one, add a table with preset = %q and run_workspace_code = true", preset.Name))
		return false
	}
	// A configuration may have two servers for the same files only where their language can choose.
	if _, err := lspfleet.ParseConfig([]byte(c.text + "\n" + serverTable(preset))); err != nil {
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
	c.text += "\n# " + comment + "\n" + serverTable(preset)
	if preset.Checkers != nil {
		files += "\nturns are judged by the project's own " + strings.Join(preset.Checkers, ", ")
	}
	if preset.NeedsWorkspaceCode {
		files += c.aboutWorkspaceCode()
	}
	if preset.NeedsWorkspaceCode && c.runs && c.allowsWorkspaceCode() {
		c.text += workspaceCodeLines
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
