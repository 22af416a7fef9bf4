package main

import (
	"errors"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/setup"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file carries out --unconfined, by which a user chooses to run servers with no sandbox.

const sandboxTable = `
[sandbox]
# Chosen with --unconfined. Servers can read and change all of your files, and use the
# network, unless a wrapper confines them.
backend = "unconfined"
`

const workspaceCodeGap = `# Chosen with --run-workspace-code. Any repository can run its code as you.
accept_gaps = ["workspace-code"]
`

func (a *app) unconfinedTable() string {
	if a.runWorkspaceCode {
		return sandboxTable + workspaceCodeGap
	}
	return sandboxTable
}

func (a *app) withUnconfined(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.unconfined, "unconfined", false, "run servers with no sandbox, as macOS and Windows must")
	cmd.Flags().BoolVar(&a.runWorkspaceCode, "run-workspace-code", false,
		"with --unconfined, let a project's own checker, plugins and build scripts run as you")
	return cmd
}

func (a *app) sayUnconfined() {
	a.finding(terminal.Yellow, "added", "sandbox", "none, as you chose: "+probe.GivenUp)
}

// unconfine carries out --unconfined on a configuration that exists, such as the one
// that init wrote when it found no sandbox.
func (a *app) unconfine(path string) error {
	change, err := setup.Edit(path, a.withUnconfinedTable)
	if err != nil {
		return err
	}
	if !change.Differs() {
		a.note(path + " has no sandbox already")
		return nil
	}
	if err := change.Apply(); err != nil {
		return err
	}
	a.sayUnconfined()
	a.out.Line("wrote " + path)
	a.note("to try its servers, run lspfleet doctor")
	return nil
}

func (a *app) withUnconfinedTable(text []byte) ([]byte, error) {
	cfg, err := lspfleet.ParseConfig(text)
	isUnconfined := strings.EqualFold(cfg.Sandbox.Backend, "unconfined")
	switch {
	case err != nil:
		return text, err
	case isUnconfined && a.runWorkspaceCode && !slices.Contains(cfg.Sandbox.AcceptGaps, sandbox.GapWorkspaceCode):
		text = backendLine.ReplaceAll(text, []byte("${0}"+workspaceCodeGap))
	case isUnconfined:
	case !reflect.ValueOf(cfg.Sandbox).IsZero():
		return nil, errors.New(`it has a [sandbox] table, which --unconfined does not replace; set backend = "unconfined" there`)
	default:
		text = slices.Concat(text, []byte(a.unconfinedTable()))
	}
	for _, server := range cfg.Servers {
		if preset, _ := lspfleet.PresetOf(server); a.runWorkspaceCode && preset.NeedsWorkspaceCode && !server.RunWorkspaceCode {
			text = afterPreset(text, "lsp_servers", preset.Name, workspaceCodeLines)
		}
	}
	for _, preset := range lang.Checkers() {
		lacksKey := func(c lspfleet.CheckerConfig) bool { return c.Preset == preset.Name && !c.RunWorkspaceCode }
		if a.runWorkspaceCode && preset.UsesWorkspaceCode && slices.ContainsFunc(cfg.Checkers, lacksKey) {
			text = afterPreset(text, "checkers", preset.Name, checkerCodeLine)
		}
	}
	_, err = lspfleet.ParseConfig(text)
	return text, err
}

// afterPreset adds lines to the tables of one kind that name a preset. A server and a checker may share its name.
func afterPreset(text []byte, kind, preset, lines string) []byte {
	const otherLines = `(?:[^\[\n].*\n|\n)*?`
	start := regexp.MustCompile(`(?m)^\[\[` + kind + `\]\].*\n` + otherLines + `preset = "` + regexp.QuoteMeta(preset) + `"\r?\n`)
	return start.ReplaceAll(text, []byte("${0}"+lines))
}

var backendLine = regexp.MustCompile(`(?m)^backend = "unconfined"\r?\n`)
