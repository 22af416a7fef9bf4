// Package runner runs a job's commands in a view of the workspace, and holds them to their
// limits.
package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/internal/verdict/share"
	"github.com/lspfleet/lspfleet/internal/verdict/view"
	"github.com/lspfleet/lspfleet/sandbox"
)

// An Owner hears of the processes that run for it.
type Owner interface {
	// IsUrgent says whether somebody waits for the verdict by now.
	IsUrgent(ctx context.Context) (bool, error)
	Started(sandbox.Process)
	Measured(memoryBytes int64)
}

// A Runner runs the jobs of one trial.
type Runner struct {
	job.Trial
	Owner Owner
}

// Run is a [verdict.RunFunc].
func (c Runner) Run(ctx context.Context, j verdict.Job, state *verdict.State) (verdict.Answer, error) {
	if _, isShared := c.Backend.(sandbox.Namespaces); isShared && j.IsPortable {
		// Checkouts share a run whatever Git's folder holds, and a source could have the compiler quote from that.
		c.Hidden = append(slices.Clip(c.Hidden), sandbox.Secret{Path: state.Abs(".git"), Harmless: true})
	}
	q := share.Question{Job: j, State: state, Checker: c.Checker, Backend: c.Backend, Hidden: c.Hidden, Scratch: c.Scratch.Parent()}
	return c.Shared.Answer(ctx, q, func(j verdict.Job) (verdict.Answer, error) { return c.runInScratch(ctx, j, state) })
}

func (c Runner) runInScratch(ctx context.Context, j verdict.Job, state *verdict.State) (verdict.Answer, error) {
	if err := c.Scratch.Reserve(); err != nil {
		return verdict.Answer{}, err
	}
	watch := c.Scratch.Watch()
	defer watch.Stop()
	answer, err := c.runInView(ctx, j, state)
	// A run that has failed may have no home: it was never made, or has been wiped.
	trouble := watch.Full()
	if err == nil {
		trouble = watch.Err()
	}
	if trouble != nil {
		return verdict.Answer{}, errors.Join(trouble, c.Scratch.Remove())
	}
	return answer, err
}

func (c Runner) runInView(ctx context.Context, j verdict.Job, state *verdict.State) (answer verdict.Answer, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := newDeadline(c.Checker.Limits, cancel)
	defer deadline.stop()

	v, err := c.Views.Open(ctx, c.viewOf(j, state))
	if err != nil {
		return answer, err
	}
	r := &commands{Runner: c, job: j, view: v, limits: c.Checker.Limits, deadline: deadline}
	err = j.Install.StandIns.Write()
	if err == nil {
		answer, err = j.Run(ctx, r)
	}
	// A preset may have taken a command that was cut short for one that had nothing to say.
	err = errors.Join(cmp.Or(r.failure, err), v.Close())
	if r.isOverfull {
		err = errors.Join(err, c.Scratch.Remove())
	}
	return answer, err
}

func (c Runner) viewOf(j verdict.Job, state *verdict.State) view.Spec {
	spec := view.Spec{
		Workspace: state.Workspace, Backend: c.Backend, Secrets: c.Hidden, MaxEntries: c.Checker.Limits.MaxWorkspaceEntries,
		State: view.Present, Changed: c.Changed,
	}
	if state != c.Present {
		spec.State = view.Earlier
	}
	for path, text := range state.Layer() {
		file := view.File{Path: path, Absent: text == nil}
		if text != nil {
			file.Content = []byte(*text)
		}
		spec.Layer = append(spec.Layer, file)
	}
	for _, cache := range j.Caches {
		// A cache outside the workspace holds other projects' work.
		mayRead := workspace.Within(state.Workspace.Root, cache.Path) || c.UserCaches && !j.RunsWorkspaceCode
		spec.Caches = append(spec.Caches, view.Cache{Path: cache.Path, Shared: cache.Shared, Empty: !mayRead, IsOutput: cache.IsOutput})
	}
	return spec
}

// commands is a [verdict.Runner] for one job in one view.
type commands struct {
	Runner
	job      verdict.Job
	view     *view.View
	limits   config.Limits
	deadline *deadline

	mu sync.Mutex
	// failure is the first of any command.
	failure    error
	isOverfull bool
}

func (r *commands) Exec(ctx context.Context, command verdict.Command) (verdict.Output, error) {
	output, err := r.exec(ctx, command)
	if errors.Is(err, errHeldBack) {
		output, err = r.exec(ctx, command)
	}
	r.deadline.putOff()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.failure = cmp.Or(r.failure, err)
	return output, err
}

func (r *commands) exec(ctx context.Context, command verdict.Command) (output verdict.Output, err error) {
	stdout, stdoutEnd, badStdout := os.Pipe()
	stderr, stderrEnd, badStderr := os.Pipe()
	defer closeAll(stdout, stdoutEnd, stderr, stderrEnd)
	if err := errors.Join(badStdout, badStderr); err != nil {
		return output, fmt.Errorf("it has no pipes (%w); raise the host's limit on open files", err)
	}
	isUrgent, err := r.Owner.IsUrgent(ctx)
	if err != nil {
		return output, context.Cause(ctx)
	}
	process, err := r.start(ctx, command, !isUrgent, stdoutEnd, stderrEnd)
	if err != nil {
		return output, fmt.Errorf("it cannot be started: %w", err)
	}
	closeAll(stdoutEnd, stderrEnd)
	r.Owner.Started(process)

	// Whatever ends ctx kills the process, and is the reason why it gave no answer.
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { kill(process) })()
	var readers, meter sync.WaitGroup
	readers.Go(func() { output.Stdout = r.read(stdout, stop) })
	readers.Go(func() { output.Stderr = lang.WithoutHeapNotices(r.read(stderr, stop)) })
	exited := make(chan struct{})
	meter.Go(func() { r.watch(process, exited, stop) })
	meter.Go(func() { r.watchPace(ctx, process, !isUrgent, exited, stop) })

	exit := process.Wait()
	close(exited)
	meter.Wait()
	// With the tree gone the pipes are at their ends, unless a child has left it.
	grace := time.AfterFunc(outputGrace, func() {
		stop(errors.New("a process that it started has kept its output open"))
		closeAll(stdout, stderr)
	})
	readers.Wait()
	grace.Stop()
	return r.outcome(output, exit, context.Cause(ctx))
}

// outputGrace allows a busy machine the time to drain a pipe.
const outputGrace = 10 * time.Second

func (r *commands) start(ctx context.Context, command verdict.Command, isLow bool, stdout, stderr *os.File) (sandbox.Process, error) {
	stdin, err := os.Open(os.DevNull)
	if err != nil {
		return nil, err
	}
	defer closeAll(stdin)
	return r.view.Start(ctx, job.Bounded(r.limits, sandbox.Spec{
		Program: command.Program, Args: command.Args, Env: r.job.Install.Env, Dir: r.Present.Abs(command.Dir),
		Stdin: stdin, Stdout: stdout, Stderr: stderr,
		ReadPaths: r.job.Install.ReadPaths, RunsWorkspaceCode: r.job.RunsWorkspaceCode, LowPriority: isLow,
	}))
}

// read returns all that a pipe carries, as text, and stops a command that floods it.
func (r *commands) read(from *os.File, stop context.CancelCauseFunc) string {
	limit := r.limits.MaxFrameBytes
	data, _ := io.ReadAll(io.LimitReader(from, int64(limit)+1)) // an error is the end
	if len(data) > limit {
		stop(fmt.Errorf("it printed more than %d bytes (max_frame_bytes)", limit))
	}
	text := strings.TrimPrefix(strings.ToValidUTF8(string(data), "\ufffd"), "\ufeff")
	return r.view.Original(strings.ReplaceAll(text, "\r\n", "\n"))
}

// outcome tells a command that ended by itself from one that was ended.
func (r *commands) outcome(output verdict.Output, exit, stopped error) (verdict.Output, error) {
	var status interface{ ExitCode() int }
	breach := job.Overstep(r.limits, exit)
	switch {
	case stopped != nil:
		return output, verdict.Quoting(stopped, output)
	case breach != "":
		return output, verdict.Quoting(errors.New("it "+breach), output)
	case exit == nil:
	case !errors.As(exit, &status):
		output.ExitCode = 1 // a host's own backend says no more
	case status.ExitCode() < 0:
		return output, verdict.Quoting(fmt.Errorf("it was ended (%w)", exit), output)
	default:
		output.ExitCode = status.ExitCode()
	}
	return output, nil
}

// measureGap is the time between two measurements of a running command. The system has no
// event for memory that no cgroup bounds, nor for a folder's size.
const measureGap = 250 * time.Millisecond

// After a walk of the scratch, the next waits this many times as long as that one took.
const scratchRest = 100

// watch stops a command that passes a limit which the kernel does not enforce.
func (r *commands) watch(process sandbox.Process, exited <-chan struct{}, stop context.CancelCauseFunc) {
	limits := r.limits
	scratchDue := time.Now().Add(time.Second)
	for {
		select {
		case <-exited:
			return
		case <-time.After(measureGap):
		}
		size, _ := process.MemoryBytes() // an error means that the tree is ending
		r.Owner.Measured(size)
		if size > int64(limits.MemoryLimitMB)<<20 {
			stop(errors.New("it " + job.Overstep(limits, sandbox.ErrMemoryLimit)))
		}
		if p, ok := process.(interface{ OutOfProcesses() bool }); ok && p.OutOfProcesses() {
			stop(errors.New("it " + job.Overstep(limits, sandbox.ErrProcessLimit)))
		}
		if began := time.Now(); began.After(scratchDue) {
			r.measureScratch(stop)
			scratchDue = time.Now().Add(max(time.Second, scratchRest*time.Since(began)))
		}
	}
}

func (r *commands) measureScratch(stop context.CancelCauseFunc) {
	limit := r.limits.ScratchLimitMB
	if !scratch.Exceeds(r.Scratch.Parent(), int64(limit)<<20) {
		return
	}
	r.mu.Lock()
	r.isOverfull = true
	r.mu.Unlock()
	stop(fmt.Errorf("it wrote more than %d MB to its scratch and caches (scratch_limit_mb)", limit))
}

func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close() // it is a pipe, or was only read
	}
}
