// Package hook turns a coding agent's events into reports of what it broke.
//
// An [Agent] reads an event into an envelope, which becomes one request to the
// daemon. The reply becomes a message, to which the agent gives its form.
package hook

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/lspfleet/lspfleet/cluster"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/activity"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/daemon"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/service"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/settings"
	"github.com/lspfleet/lspfleet/messages"
)

// Options are what a hook knows beside its event. Any may be empty.
type Options struct {
	Config, Join, Workspace string
	// ProjectDir is where the agent was started, and Owner is its process.
	ProjectDir string
	Owner      owner.Process
	// NoReview lets every turn end.
	NoReview bool
	// Quiet leaves all but syntax errors for the end of the turn.
	Quiet bool
	// Wake makes this the hook that waits in the background for a late verdict.
	Wake bool
}

// The longest that an agent is held up, however the daemon fares.
const (
	// stepWait is for any event, and is added to the wait for a check.
	stepWait = 3 * time.Second
	// scanWait is added for a look at the workspace, which may be the first.
	scanWait = 7 * time.Second
	// endWait is within the 1.5 seconds that Claude Code gives SessionEnd.
	endWait = time.Second
	// workerWait takes its place in a cluster, whose workers have their own. It allows
	// for a write that they see late, and for finding that one of them is lost.
	workerWait = 20 * time.Second
)

// CheckQuiet refuses a quiet hook that would have no end of a turn at which to say the rest.
func (a Agent) CheckQuiet(isQuiet, noReview bool) error {
	switch {
	case isQuiet && noReview:
		return errors.New("--quiet leaves errors for the review, which --no-review turns off; give one of them")
	case isQuiet && !a.hasTurnEnd():
		return fmt.Errorf("--quiet leaves errors for the end of a turn, which %s does not wait for; leave it out", a.Name)
	}
	return nil
}

// Run handles one event. What the agent should know goes to out. The entry and the error are
// for the log. The error is no reason to stop the agent, unless it is a [WakeCall].
func (a Agent) Run(ctx context.Context, in io.Reader, out io.Writer, o Options) (activity.Entry, error) {
	// Of an event that is too large, the part that fits is still handled.
	event, readErr := readEvent(in)
	var e envelope
	err := readErr
	if readErr == nil || errors.Is(readErr, errTooLarge) {
		e, err = a.read(event)
	}
	if err != nil {
		const complaint = "standard input is not a hook event (%w); send one JSON object, as %s does"
		return activity.Entry{}, fmt.Errorf(complaint, cmp.Or(readErr, err), a.Name)
	}
	r, err := a.request(e, o)
	// Such a subagent must be noted even at an event that calls for nothing.
	e.InParentsSession = e.InParentsSession && r.Agent != ""
	hasWork := r.Op != "" || e.InParentsSession
	if err != nil || !hasWork {
		return entryOf(e, r, o, outcome{}), errors.Join(readErr, err)
	}
	result, err := a.handle(ctx, o, r, e)
	entry := entryOf(e, r, o, result)
	if o.Wake && result.sendBack != "" {
		return entry, WakeCall(result.sendBack)
	}
	if reply := a.reply(e.Name, result.message); reply != (output{}) {
		encoder := json.NewEncoder(out)
		encoder.SetEscapeHTML(false)
		err = errors.Join(err, encoder.Encode(reply))
	}
	return entry, errors.Join(readErr, err)
}

func (a Agent) handle(ctx context.Context, o Options, r service.Request, e envelope) (outcome, error) {
	source, err := settings.Choose(o.Config, o.Join)
	if err != nil {
		return outcome{message: trouble(r, err)}, err
	}
	address, err := daemon.AddressOf(source.Path)
	if err != nil {
		return outcome{message: trouble(r, err)}, err
	}
	if o.Wake {
		return wake(ctx, address, r, e.Dir)
	}
	if e.InParentsSession {
		r.Session = mainSession(address, r)
	}
	if r.Op == "" {
		return outcome{}, nil
	}
	noted := readNotes(address, r)
	r = noted.inform(r)
	a.noteLoss(source, address, r, e)
	mayBeWoken := a.CanWake && r.Agent == ""
	if mayBeWoken {
		turnEndOf(address, r).remove()
	}
	reply, err := send(ctx, source, address, r)
	if mayBeWoken && r.Op == service.Review {
		// The other hook reads the notes, so they are written first.
		defer turnEndOf(address, r).write(r, reply)
	}
	if err != nil {
		m, err := afterFailure(address, r, err)
		notesErr := writeNotes(address, r, noted, noted.afterError(r, err))
		return outcome{message: m, session: r.Session}, errors.Join(err, notesErr)
	}
	reply.Report = withLoss(address, r, reply.Report, a.hasTurnEnd() && !o.NoReview)
	m := tell(r, reply, noted.IsPending, e.Dir)
	// A review that sends nobody back lists the same problems at the end of each turn.
	if r.Quiet && m.notice != "" && reply.Report.Complete() {
		if isNew := firstTime(address, r, m.notice); !isNew {
			m.notice = ""
		}
	}
	if r.Op == service.Review && noted.hasTold(reply.Report) {
		m.notice = ""
	}
	if r.Op == service.Review && !reply.ShouldSendBack && noted.UntoldFailure != "" {
		m.notice = withFailure(m.notice, noted.UntoldFailure)
	}
	return outcome{m, reply.Report, r.Session}, writeNotes(address, r, noted, noted.after(r, reply))
}

// afterFailure is what to say of a request that has failed, and the error to log.
func afterFailure(address daemon.Address, r service.Request, err error) (message, error) {
	if errors.Is(err, errOff) {
		return message{}, nil
	}
	if r.Op == service.AfterCommand && isLasting(err) {
		if isNew := firstTime(address, r, err.Error()); !isNew {
			return message{}, err
		}
	}
	return trouble(r, err), err
}

// isLasting reports whether an error will come with every request until the user
// acts. Most commands change nothing, so the model hears of it after the first only.
func isLasting(err error) bool {
	code := service.Coded(err).Code
	return code == messages.CodeInvalidArgument || code == messages.CodeNoServer || code == messages.CodeLimitExceeded
}

func holdsHome(dir string) bool {
	home, err := os.UserHomeDir()
	return err == nil && project.Contains(dir, home)
}

var errOff = errors.New("every server is switched off")

func send(ctx context.Context, source settings.Source, address daemon.Address, r service.Request) (service.Reply, error) {
	switch r.Op {
	case service.End:
		return ifRunning(ctx, address, r, endWait)
	case service.Review:
		if !r.HadRecord && !service.HasRecord(source, r.Session) && !isLost(address, r) {
			return ifRunning(ctx, address, r, stepWait+service.ReviewWait)
		}
	}
	began := time.Now()
	conn, checkWait, err := prepare(ctx, source, address)
	if conn != nil {
		defer conn.Close()
	}
	if err != nil {
		return service.Reply{}, err
	}
	looksAtAll := r.Op == service.BeforeTurn || r.Op == service.BeforeCommand || r.Op == service.AfterCommand
	if looksAtAll && holdsHome(r.Workspace) {
		return service.Reply{}, fmt.Errorf("%s is not a project, and is too large to watch; start the agent in a project's folder", r.Workspace)
	}
	if r.OnlyWaited {
		r.CheckWait = checkWait
	}
	ctx, cancel := context.WithDeadline(ctx, began.Add(waitFor(r.Op, checkWait)))
	defer cancel()
	return address.Demand(ctx, source, r, conn)
}

// prepare connects to the daemon if one runs, and finds how long the check of a write may take. The daemon
// mostly knows that, which spares the hook the reading of the configuration and its presets.
func prepare(ctx context.Context, source settings.Source, address daemon.Address) (*daemon.Conn, time.Duration, error) {
	ctx, cancel := context.WithTimeout(ctx, stepWait)
	defer cancel()
	conn, _ := address.Connect(ctx) // a fault of the configuration comes first, and Demand tries again
	if conn != nil && conn.WriteWait > 0 {
		return conn, conn.WriteWait, nil
	}
	checkWait, err := writeWait(source)
	return conn, checkWait, err
}

// waitFor is the longest that an agent is held up for an operation.
func waitFor(op service.Op, checkWait time.Duration) time.Duration {
	switch op {
	case service.AfterWrite:
		return stepWait + checkWait
	case service.BeforeCommand:
		return stepWait + scanWait
	case service.AfterCommand:
		return stepWait + scanWait + checkWait
	case service.Review:
		return stepWait + service.ReviewWait
	}
	return stepWait
}

// writeWait is how long the check of a write may take. With an error there is none.
func writeWait(source settings.Source) (time.Duration, error) {
	if source.Joined {
		_, err := cluster.LoadJoin(source.Path)
		return workerWait, err
	}
	cfg, err := settings.Load(source.Path)
	switch {
	case err != nil:
		return 0, err
	case len(cfg.Servers)+len(cfg.Checkers) == 0:
		// Unlike servers that are switched off, this is a slip, such as [[servers]].
		return 0, settings.NoServer(source.Path)
	case settings.IsOff(cfg):
		return 0, errOff
	}
	return settings.WriteWait(cfg), nil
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
		return service.Reply{HasRecord: r.HadRecord, SentBackIDs: r.SentBackIDs}, nil
	}
	return reply, err
}
