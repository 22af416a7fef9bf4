// Package hook turns Claude Code's hook events into write reports.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// Options are what a hook knows beside its event. Any may be empty.
type Options struct {
	Config, Workspace string
	// ProjectDir is where the agent was started.
	ProjectDir string
}

// The longest that an agent is held up, however the daemon fares.
const (
	// stepWait is for any event. After a write, the configured wait is added.
	stepWait = 3 * time.Second
	// endWait is within the 1.5 seconds that Claude Code gives SessionEnd.
	endWait = time.Second
	// defaultWriteWait is the engine's default for write_wait_seconds.
	defaultWriteWait = 5 * time.Second
)

type output struct {
	Specific specificOutput `json:"hookSpecificOutput"`
}

type specificOutput struct {
	Event   string `json:"hookEventName"`
	Context string `json:"additionalContext"`
}

// Run handles one event. What the model should know goes to out. The error is
// for a log, and is no reason to stop the agent.
func Run(ctx context.Context, in io.Reader, out io.Writer, o Options) error {
	e, err := readEvent(in)
	if err != nil || e.op() == "" {
		return err
	}
	r, err := e.request(o)
	if err != nil {
		return err
	}
	reply, err := send(ctx, o.Config, r)
	var text string
	switch {
	case err != nil && r.Op == service.AfterWrite:
		// Silence would pass for a clean check.
		text = fmt.Sprintf("%q was NOT checked: %s", r.Path, service.Coded(err))
	case err == nil && noteworthy(r.Op, reply.Report):
		text = reply.Report.String()
	default:
		return err
	}
	return errors.Join(err, json.NewEncoder(out).Encode(output{specificOutput{e.Name, "lspfleet: " + text}}))
}

func send(ctx context.Context, config string, r service.Request) (reply service.Reply, err error) {
	path, err := settings.Path(config)
	if err != nil {
		return reply, err
	}
	address, err := daemon.AddressOf(path)
	if err != nil {
		return reply, err
	}
	switch r.Op {
	case service.End:
		return ifRunning(ctx, address, r, endWait)
	case service.AfterShell:
		return ifRunning(ctx, address, r, stepWait)
	}
	cfg, err := settings.Load(path)
	if err == nil && len(cfg.Servers) == 0 {
		// Unlike servers that are switched off, this is a slip, such as [[servers]].
		err = settings.NoServer(path)
	}
	if err != nil || settings.Enabled(cfg) == nil {
		return reply, err
	}
	wait := stepWait
	if r.Op == service.AfterWrite {
		wait += cmp.Or(time.Duration(cfg.Limits.WriteWaitSeconds*float64(time.Second)), defaultWriteWait)
	}
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return address.Demand(ctx, path, r)
}

// ifRunning sends a request that means nothing where there is no daemon.
func ifRunning(ctx context.Context, address daemon.Address, r service.Request, wait time.Duration) (reply service.Reply, err error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	conn, err := address.Connect(ctx)
	if err == nil {
		reply, err = conn.Do(ctx, r)
	}
	if errors.Is(err, daemon.ErrAbsent) {
		err = nil
	}
	return reply, err
}

// noteworthy reports whether a model that heard nothing would be misled.
func noteworthy(op service.Op, r messages.Report) bool {
	if op == service.AfterShell {
		// The model was told that these were pending: only an outcome is news.
		return slices.ContainsFunc(r.Files, func(f messages.FileStatus) bool { return f.Status != messages.Pending })
	}
	return r.Total > 0 || len(r.Diagnostics) > 0 || r.Status == messages.Pending || r.Status == messages.Unavailable ||
		r.Stale || r.Dependents != nil && r.Dependents.Truncated
}
