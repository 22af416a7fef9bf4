package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/client"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hookcommand"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is what the commands share: finding the configuration and the workspace, turning
// paths between the shell's form and the engine's, and reaching a session.

// An app is what the commands share: their flags and their output.
type app struct {
	configFlag, joinFlag, workspaceFlag string
	unconfined, runWorkspaceCode        bool
	json                                bool
	hook                                hookcommand.Call
	// Answers go to out. All else goes to log, so that out can be piped.
	out, log *terminal.Stream
}

func (a *app) withJSON(cmd *cobra.Command) *cobra.Command {
	cmd.Flags().BoolVar(&a.json, "json", false, "print one JSON object")
	return cmd
}

func (a *app) complain(err error) { a.log.Complain(service.Coded(err).Message) }

func (a *app) note(text string) { a.log.Line("lspfleet: " + terminal.Indent(text)) }

// config loads the configuration, and shows its warnings.
func (a *app) config() (path string, cfg lspfleet.Config, err error) {
	path, err = settings.Path(a.configFlag)
	if err == nil {
		cfg, err = settings.Load(path)
	}
	for _, warning := range cfg.Warnings {
		a.log.Marked("lspfleet: ", terminal.Yellow, "warning:", " "+warning)
	}
	return path, cfg, err
}

// source finds and checks the file that says where the servers are.
func (a *app) source() (settings.Source, error) {
	source, err := settings.Choose(a.configFlag, a.joinFlag)
	if err != nil {
		return source, err
	}
	if source.Joined {
		_, err = cluster.LoadJoin(source.Path)
	} else {
		_, _, err = a.config()
	}
	return source, err
}

// A place is where a command runs. Its paths are absolute and free of links.
type place struct {
	dir, workspace string
	// isProject is false if workspace is merely the current folder.
	isProject bool
}

func (a *app) place() (p place, err error) {
	p.dir, err = os.Getwd()
	if err != nil {
		return p, fmt.Errorf("the current folder cannot be found (%w); change to another", err)
	}
	p.dir = project.Real(p.dir)
	if a.workspaceFlag == "" {
		p.workspace, p.isProject = project.Checkout(p.dir)
		return p, nil
	}
	p.workspace = project.Real(p.abs(a.workspaceFlag))
	p.isProject = true
	if info, err := os.Stat(p.workspace); err != nil || !info.IsDir() {
		return p, fmt.Errorf("the workspace %s is not a folder; give the root of a project", p.workspace)
	}
	return p, nil
}

// project is the workspace if it is known to be a project, and otherwise "".
func (p place) project() string {
	if p.isProject {
		return p.workspace
	}
	return ""
}

func (p place) abs(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.dir, path)
}

// forEngine turns a path as typed into one that is relative to the workspace,
// where it can.
func (p place) forEngine(path string) string {
	if rel, err := filepath.Rel(p.workspace, p.abs(path)); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return p.abs(path)
}

// forShell turns a path of the engine's into one that opens from here.
func (p place) forShell(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.workspace, path)
	}
	if rel, err := filepath.Rel(p.dir, path); err == nil && (filepath.IsLocal(rel) || project.Contains(p.workspace, p.dir)) {
		return rel
	}
	return path
}

// connected runs work with a client of the workspace's shared session.
func (a *app) connected(work func(*client.Client, place) error) (err error) {
	source, err := a.source()
	if err != nil {
		return err
	}
	p, err := a.place()
	if err != nil {
		return err
	}
	c, err := client.Shared(source, p.workspace)
	if err != nil {
		return err
	}
	err = work(c, p)
	// The answer is out, and stands whatever is left behind.
	if left := c.Close(); left != nil {
		a.complain(left)
	}
	return err
}

// mustExist replaces the engine's advice on a missing file, which is for a model,
// whose paths start at the root.
func (p place) mustExist(path string) error {
	if _, err := os.Stat(p.forShell(path)); path != "" && errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%q does not exist; give a path that is absolute, or relative to the current folder", p.forShell(path))
	}
	return nil
}

// ask runs one query, with progress if it is slow.
func (a *app) ask(ctx context.Context, c *client.Client, p place, q messages.Query) (messages.Result, error) {
	if err := p.mustExist(q.Path); err != nil {
		return messages.Result{}, err
	}
	done := a.log.Progress(strings.TrimSpace("waiting for the language server: " + string(q.Action) + " " + q.Path))
	defer done()
	return callTool(ctx, c, q, true)
}

// callTool asks as a model would. With rescan, the session first looks for what has changed on disk.
func callTool(ctx context.Context, c *client.Client, q messages.Query, rescan bool) (messages.Result, error) {
	arguments, _ := json.Marshal(q) // strings and numbers always encode
	reply, err := c.Do(ctx, service.Request{Op: service.Call, Arguments: arguments, Rescan: rescan})
	return reply.Result, err
}
