package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/checkup"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
)

// This file is lspfleet doctor. It tries each part in the order in which a session needs them,
// and says what it has found.

func (a *app) doctorCommand() *cobra.Command {
	d := doctor{app: a}
	cmd := &cobra.Command{
		Use: "doctor", Short: "Try the configuration, the sandbox, each server, and each project and its checker, and say what to fix",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error {
			if err := d.examine(ctx); err != nil || !d.failed {
				return err
			}
			return exitProblems
		}),
	}
	cmd.Flags().BoolVar(&d.all, "all", false, "also try the servers that this workspace does not need, and cut no list short")
	return cmd
}

// finding prints one line of init's or doctor's list.
func (a *app) finding(colour terminal.Colour, verdict, subject, text string) {
	text = strings.TrimPrefix(text, subject+": ")
	a.out.Marked("", colour, fmt.Sprintf("%-8s", verdict), subject+": "+strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n        "))
}

type doctor struct {
	*app
	all, failed bool
}

// report prints a failure, or else the text. It returns whether all was well.
func (d *doctor) report(subject, text string, err error) bool {
	if err != nil {
		d.failed = true
		d.finding(terminal.Red, "failed", subject, service.Coded(err).Message)
	} else {
		d.finding(terminal.Green, "ok", subject, text)
	}
	return err == nil
}

func (d *doctor) examine(ctx context.Context) (err error) {
	where, err := d.place()
	if err != nil {
		return err
	}
	path, cfg, err := d.config()
	if err == nil {
		err = usable(path, cfg)
	}
	if !d.report("configuration", path, err) {
		return nil
	}
	if status, err := askStatus(ctx, path); errors.Is(err, daemon.ErrAbsent) {
		d.report("daemon", "not running", nil)
	} else {
		d.report("daemon", fmt.Sprintf("process %d", status.PID), err)
	}
	p, err := probe.New(cfg, where.project())
	if err != nil {
		d.report("scratch", "", err)
		return nil
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	backend, err := p.Sandbox(ctx, cfg.Sandbox)
	if ctx.Err() != nil || !d.report("sandbox", backend, err) {
		return ctx.Err()
	}
	if backend == "unconfined" && len(cfg.Sandbox.Wrapper) == 0 {
		d.finding(terminal.Yellow, "note", "sandbox", "there is none: "+probe.GivenUp)
	} else if backend == "unconfined" {
		d.finding(terminal.Yellow, "note", "sandbox", "only your wrapper confines the servers")
	}
	return d.examineWorkspace(ctx, p)
}

var statusColours = map[checkup.Status]terminal.Colour{
	checkup.OK: terminal.Green, checkup.Note: terminal.Yellow, checkup.Missing: terminal.Red, checkup.Failed: terminal.Red,
}

// examineWorkspace reports on the servers, the projects and their checkers.
func (d *doctor) examineWorkspace(ctx context.Context, p *probe.Probe) error {
	done := d.log.Progress("trying the servers and the checkers")
	examination, err := p.Examine(ctx, d.all)
	done()
	if err != nil {
		return err
	}
	for _, f := range checkup.Findings(examination, d.all) {
		d.failed = d.failed || f.Status.IsFault()
		d.finding(statusColours[f.Status], string(f.Status), f.Subject, f.Text)
	}
	return nil
}

// usable refuses a valid configuration under which the command can do nothing.
func usable(path string, cfg lspfleet.Config) error {
	switch {
	case settings.IsOff(cfg):
		return settings.NoServer(path)
	case strings.EqualFold(cfg.Safety, "strict"):
		return fmt.Errorf(`%s has safety = "strict", and the command has no one to approve a start; remove that line`, path)
	}
	return nil
}
