// Package hookcommand is the hook command as a process: its flags, its exit status and its entry in the log.
//
// An agent waits for that process twice for each tool. So a well-formed call is served by this package's
// initialiser, which never returns. The linker orders initialisers by their imports and then by name, which
// puts this one ahead of those of the hub's NATS server, the MCP server and package main. Any other call, such
// as one for help, goes on to package main.
package hookcommand

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/activity"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/hook"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/terminal"
)

func init() {
	if len(os.Args) < 2 || os.Args[1] != "hook" {
		return
	}
	var c Call
	flags := pflag.NewFlagSet("hook", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	c.DefineFlags(flags)
	flags.StringVar(&c.Config, "config", "", "")
	flags.StringVar(&c.Join, "join", "", "")
	flags.StringVar(&c.Workspace, "workspace", "", "")
	if err := flags.Parse(os.Args[2:]); err == nil && flags.NArg() == 0 {
		os.Exit(c.Run())
	}
}

// ProjectDirVariable is set by Claude Code for its hooks and MCP servers.
const ProjectDirVariable = "CLAUDE_PROJECT_DIR"

// These describe flags that setup has too.
const (
	NoReviewUsage = "never send the agent back to its errors at the end of a turn"
	QuietUsage    = "report only syntax errors after a write, and the rest at the end of the turn"
)

// A Call is one run of the command.
type Call struct {
	agent string
	hook.Options
}

// DefineFlags adds the flags that are the hook's own.
func (c *Call) DefineFlags(flags *pflag.FlagSet) {
	flags.StringVar(&c.agent, "agent", hook.Agents[0].Name, "whose events these are: `name` is one of "+strings.Join(hook.Names(), ", "))
	flags.BoolVar(&c.NoReview, "no-review", false, NoReviewUsage)
	flags.BoolVar(&c.Quiet, "quiet", false, QuietUsage)
	flags.BoolVar(&c.Wake, "wake", false, "wait for a verdict that the end of a turn could not, and exit with 2 to wake the agent")
}

// Run handles the event on standard input, and returns the exit status. That is 0 even after a failure,
// since agents take any other as an order to block the tool. The hook that wakes an agent runs for no tool.
func (c Call) Run() int {
	began := time.Now()
	entry, err := c.handle()
	if !c.Wake {
		entry.WaitedSeconds = float64(time.Since(began).Microseconds()) / 1e6
	}
	if call, wakes := errors.AsType[hook.WakeCall](err); wakes {
		fmt.Fprintln(os.Stderr, call)
		_ = c.log(entry) // all of standard error would go to the model
		return 2
	}
	c.finish(entry, err)
	return 0
}

// Refuse ends a call whose arguments are wrong.
func (c Call) Refuse(err error) { c.finish(activity.Entry{}, err) }

func (c Call) handle() (entry activity.Entry, err error) {
	// A panic's exit status is 2, which would block the agent's tool.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the hook failed: %v", cause)
		}
	}()
	if term.IsTerminal(int(os.Stdin.Fd())) {
		return entry, errors.New("hook reads an agent's event on standard input; at a shell, use lspfleet check")
	}
	agent, err := hook.Named(c.agent)
	if err != nil {
		return entry, err
	}
	if c.Wake && !agent.CanWake {
		return entry, fmt.Errorf("a hook cannot wake %s; leave out --wake", agent.Name)
	}
	if err := agent.CheckQuiet(c.Quiet, c.NoReview); err != nil {
		return entry, err
	}
	c.Owner = owner.Find()
	// Another agent that Claude Code has started inherits the variable.
	if agent.Name == "claude" {
		c.ProjectDir = os.Getenv(ProjectDirVariable)
	}
	return agent.Run(context.Background(), os.Stdin, os.Stdout, c.Options)
}

func (c Call) finish(entry activity.Entry, err error) {
	if err != nil {
		entry.Failure = service.Coded(err).Message
		terminal.New(os.Stderr).Complain(entry.Failure)
	}
	if entry.Event == "" && err == nil {
		return
	}
	if err := c.log(entry); err != nil {
		terminal.New(os.Stderr).Complain("this call is missing from the log: " + err.Error())
	}
}

func (c Call) log(entry activity.Entry) error {
	log, err := activity.Default()
	if err != nil {
		return err
	}
	if source, err := settings.Choose(c.Config, c.Join); err == nil {
		entry.Config = project.Real(source.Path)
	}
	entry.Time = time.Now().UTC()
	entry.Agent = strings.ToLower(c.agent)
	return log.Append(entry)
}
