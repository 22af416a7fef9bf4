package actors

import (
	"context"
	"errors"
	"fmt"
	"github.com/lspfleet/lspfleet/internal/lang"
	"io"
	"os"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/sweep"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// run owns the process, from its start until nothing of it is left.
func (l *shared) run() {
	var gone job.Gone
	defer func() {
		l.routines.Close()
		if l.meter.mustWipe.Load() {
			_ = l.Scratch.Remove() // what is left goes with the session
		}
		l.Notify(gone)
	}()
	defer l.contain()
	if err := l.serve(&gone); err != nil {
		l.Notify(&job.Failure{Cause: messages.CauseFailed, Err: fail.From(err, messages.CodeUnavailable)})
	}
}

// serve returns an error only if the process never ran.
func (l *shared) serve(gone *job.Gone) error {
	tree, secrets, err := sweep.Scan(l.ctx, l.Workspace.Root, l.Server.Limits.MaxWorkspaceEntries)
	if err != nil {
		return err
	}
	packages, release := l.Trees.Follow(tree, l.reader())
	defer release()
	l.guard = l.Workspace.Guard(secrets)
	defer l.guard.Close()
	l.guard.WatchEnvironment(l.Install.Inputs.Changed)
	l.guard.WatchEnvironment(packages)

	var stdin, stdout, stderr pipe
	defer closePipes(&stdin, &stdout, &stderr)
	if err := errors.Join(stdin.open(), stdout.open(), stderr.open()); err != nil {
		return fail.New(messages.CodeUnavailable, "%s has no pipes (%w); raise the host's limit on open files", l.Server.Name, err)
	}
	if l.process, err = l.start(stdin.r, stdout.w, stderr.w); err != nil {
		return fail.New(messages.CodeUnavailable, "%s cannot be started: %w", l.Server.Name, err)
	}
	l.guard.WatchEnvironment(l.Scratch.Missing)
	if p, ok := l.process.(interface{ Outdated() string }); ok {
		l.guard.WatchEnvironment(p.Outdated)
	}
	_, _, _ = stdin.r.Close(), stdout.w.Close(), stderr.w.Close()
	gone.PID, l.stdin = l.process.PID(), stdin.w

	tail := make(chan string, 1)
	l.spawn(func() {
		defer close(l.exited)
		l.exit = l.process.Wait()
	})
	l.spawn(func() { tail <- readTail(stderr.r, l.Server.Limits.MaxStderrBytes) })
	l.spawn(l.write)
	l.spawn(l.serveTasks)
	l.spawn(func() { l.read(stdout.r) })
	l.spawn((&task{shared: l}).handshake)

	<-l.ctx.Done()
	select {
	case <-l.exited:
		gone.Exit = l.exit
	default:
		l.process.Kill()
		if <-l.exited; job.Overstep(l.Server.Limits, l.exit) != "" {
			gone.Exit = l.exit
		}
	}
	// With the tree gone the pipe is at its end, unless a host's backend has
	// leaked it.
	_ = stderr.r.SetReadDeadline(time.Now().Add(exitGrace))
	gone.Stderr, gone.Log = <-tail, l.startup.log()
	return nil
}

// reader says which files the server's build may read, though Git ignores them.
func (l *shared) reader() sweep.Reader {
	s := l.Server
	return sweep.Reader{Kind: fmt.Sprint(s.Extensions, s.Files, s.ProjectFiles, s.Imports), Reads: func(path string) bool {
		return s.Handles(path) || s.IsProjectFile(path) || imports.IsInput(lang.Imports(s.Imports), path)
	}}
}

func (l *shared) start(stdin, stdout, stderr *os.File) (sandbox.Process, error) {
	if l.Wipe {
		if err := l.Scratch.Remove(); err != nil {
			return nil, err
		}
	}
	template, err := l.Scratch.Prepare(scratch.KeyFor(l.Server, l.Install.Program), l.Flat)
	if err != nil {
		return nil, err
	}
	if err := l.Install.StandIns.Write(); err != nil {
		return nil, err
	}
	return l.Backend.Start(l.ctx, job.Bounded(l.Server.Limits, sandbox.Spec{
		Program: l.Install.Program, Args: l.Install.Args, Env: l.Install.Env,
		Stdin: stdin, Stdout: stdout, Stderr: stderr,
		Workspace: l.Workspace.Root, ReadPaths: l.Install.ReadPaths, Secrets: l.guard.Secrets,
		Scratch: l.Scratch.Path(), Template: template, RunsWorkspaceCode: l.Server.RunWorkspaceCode,
	}))
}

func (t *task) handshake() {
	watch := t.Scratch.Watch()
	defer watch.Stop()
	pull := t.Server.Diagnostics == config.DiagnosticsAuto || t.Server.Diagnostics == config.DiagnosticsPull || t.Server.Diagnostics == config.DiagnosticsPullChanged
	params := lsp.Initialize(t.Workspace.Root, t.Install.Options, *t.Server.DynamicRegistration, pull)
	params.WorkspaceFolders = t.folders()
	capabilities, err := request(t, "initialize", params, lsp.DecodeInitialize)
	if err != nil {
		t.report(t.distrust(watch, err))
		return
	}
	t.capabilities = capabilities
	t.notify("initialized", lsp.Empty{})
	settings := t.Install.Settings
	if settings == nil {
		settings = []byte("{}")
	}
	t.notify("workspace/didChangeConfiguration", lsp.SettingsParams{Settings: settings})
	if t.Server.ReadySign != nil {
		if _, err := pause(t.ctx, never, t.startup.ready, nil); err != nil {
			return
		}
	}
	if err := t.distrust(watch, nil); err != nil {
		t.report(err)
		return
	}
	t.startup.done()
	t.Notify(job.Started{PID: t.process.PID(), Guard: t.guard})
}

// stopGracefully gives the server its brief chance to exit by itself.
func (l *shared) stopGracefully() {
	// gopls would wait for the pass that this strategy has put off. Only a cache
	// that is to be frozen is worth the time.
	if l.Server.OtherFiles == config.OtherFilesPackage && !l.Flat {
		l.Notify(job.Finished{})
		return
	}
	ctx, cancel := context.WithTimeout(l.ctx, time.Duration(l.Server.Limits.GracefulStopMillis)*time.Millisecond)
	defer cancel()
	if _, err := l.send("shutdown", nil).reply.Wait(ctx); err == nil {
		l.notify("exit", nil)
		select {
		case <-l.exited:
		case <-ctx.Done():
		}
	}
	l.Notify(job.Finished{})
}

type pipe struct{ r, w *os.File }

func (p *pipe) open() (err error) {
	p.r, p.w, err = os.Pipe()
	return err
}

func closePipes(pipes ...*pipe) {
	for _, p := range pipes {
		_, _ = p.r.Close(), p.w.Close()
	}
}

// readTail drains r and returns its last bytes as text.
func readTail(r io.Reader, limit int) string {
	buf := make([]byte, 0, 2*limit+4096)
	for {
		n, err := r.Read(buf[len(buf):cap(buf)])
		if buf = buf[:len(buf)+n]; len(buf) > limit {
			buf = buf[:copy(buf, buf[len(buf)-limit:])]
		}
		if err != nil {
			return strings.TrimSpace(plain.Text(strings.ToValidUTF8(string(buf), "")))
		}
	}
}

func megabytes(n int) int64 { return int64(n) << 20 }
