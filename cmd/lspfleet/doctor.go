package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/probe"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is lspfleet doctor. It tries each part in the order in which a session needs them,
// and prints a line for each.

func (a *app) doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Try the configuration, the sandbox, each server, and each project and its checker, and say what to fix",
		Args: takes(0, 0), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: interruptible(func(ctx context.Context, _ []string) error {
			d := doctor{app: a}
			if err := d.examine(ctx); err != nil || !d.failed {
				return err
			}
			return exitProblems
		}),
	}
}

// finding prints one line of init's or doctor's list.
func (a *app) finding(colour terminal.Colour, verdict, subject, text string) {
	text = strings.TrimPrefix(text, subject+": ")
	a.out.Marked("", colour, fmt.Sprintf("%-8s", verdict), subject+": "+strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n        "))
}

type doctor struct {
	*app
	failed bool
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
	for _, server := range settings.Enabled(cfg) {
		if err := d.server(ctx, p, server); err != nil {
			return err
		}
	}
	d.checkers(ctx, p)
	// A server that is switched off is the operator's choice.
	for _, preset := range p.Unserved(cfg.Servers) {
		advice := fmt.Sprintf("no server checks them; run `%s`, and add an [[lsp_servers]] table with preset = %q", preset.Install, preset.Name)
		d.finding(terminal.Yellow, "note", "."+preset.Extensions[0]+" files", advice)
	}
	return ctx.Err()
}

// server tries one, and reports on it and on its projects. It fails only if it was interrupted.
func (d *doctor) server(ctx context.Context, p *probe.Probe, server lspfleet.ServerConfig) error {
	done := d.log.Progress("trying " + probe.Name(server))
	var languages []string
	var projects []messages.Project
	proof, err := p.Prove(ctx, server)
	if err == nil {
		languages, projects, err = p.Works(ctx, server)
	}
	done()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	text := "starts"
	if languages != nil {
		text += ", and finds the standard library of " + strings.Join(languages, " and ")
	}
	if proof != "" {
		text += "\n" + proof
	}
	d.report(probe.Name(server), text, err)
	for _, project := range projects {
		d.project(project)
	}
	return nil
}

// joinFirst joins the first few names of a list, and counts the rest.
func joinFirst(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

func (d *doctor) project(p messages.Project) {
	colour, verdict := terminal.Green, "ok"
	if p.Caveats != nil {
		colour, verdict = terminal.Yellow, "note"
	}
	lines := append([]string{p.Environment}, p.Caveats...)
	for _, missing := range p.Missing {
		d.failed = true
		colour, verdict = terminal.Red, "missing"
		if missing.Names != nil {
			lines = append(lines, "it lacks "+joinFirst(missing.Names))
		}
		lines = append(lines, missing.Cure)
	}
	d.finding(colour, verdict, p.Server+" in "+p.Path, strings.Join(lines, "\n"))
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
