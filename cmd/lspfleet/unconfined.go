package main

import (
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/setup"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
)

const unconfinedTable = `
[sandbox]
# Chosen with --unconfined. Servers can read and change all of your files, and use the
# network, unless a wrapper confines them.
backend = "unconfined"
`

func (a *app) withUnconfined(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.unconfined, "unconfined", false, "run servers with no sandbox, as macOS and Windows must")
	return cmd
}

func (a *app) sayUnconfined() {
	a.finding(terminal.Yellow, "added", "sandbox", "none, as you chose: "+probe.GivenUp)
}

// unconfine carries out --unconfined on a configuration that exists, such as the one
// that init wrote when it found no sandbox.
func (a *app) unconfine(path string) error {
	change, err := setup.Edit(path, withUnconfinedTable)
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

func withUnconfinedTable(text []byte) ([]byte, error) {
	cfg, err := lspfleet.ParseConfig(text)
	switch {
	case err != nil || strings.EqualFold(cfg.Sandbox.Backend, "unconfined"):
		return text, err
	case !reflect.ValueOf(cfg.Sandbox).IsZero():
		return nil, errors.New(`it has a [sandbox] table, which --unconfined does not replace; set backend = "unconfined" there`)
	}
	text = slices.Concat(text, []byte(unconfinedTable))
	_, err = lspfleet.ParseConfig(text)
	return text, err
}
