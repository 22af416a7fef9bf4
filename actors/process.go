package actors

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file is the life of a server's process: to start it in its sandbox, to wait for
// the end, and to leave nothing behind.

// ownProcess runs from before the process starts until nothing of it is left.
func (s *shared) ownProcess() {
	var gone job.Gone
	defer func() {
		s.routines.Close()
		if s.meter.mustWipe.Load() {
			_ = s.Scratch.Remove() // what is left goes with the session
		}
		s.Notify(gone)
	}()
	defer s.containPanic()
	s.watch.begin() // until the handshake is over
	s.spawn(s.watchWork)
	if err := s.runProcess(&gone); err != nil {
		s.Notify(&job.Failure{Cause: messages.CauseFailed, Err: fail.From(err, messages.CodeUnavailable)})
	}
}

// runProcess fills in gone as it learns. It returns an error only if the process never ran.
func (s *shared) runProcess(gone *job.Gone) error {
	source := tree.Source{Root: s.Workspace.Root, MaxEntries: s.Server.Limits.MaxWorkspaceEntries, Stores: lang.Stores()}
	files, err := tree.Watch(s.ctx, source)
	if err != nil {
		return err
	}
	packages, release := s.Trees.Follow(files, buildReader(s.Server))
	defer release()
	s.guard = s.Workspace.Guard(files.Secrets())
	defer s.guard.Close()
	s.guard.WatchEnvironment(s.Install.Inputs.Changed)
	s.guard.WatchEnvironment(packages)

	var stdin, stdout, stderr pipe
	defer closePipes(&stdin, &stdout, &stderr)
	if err := openPipes(&stdin, &stdout, &stderr); err != nil {
		const format = "%s has no pipes (%w); raise the host's limit on open files"
		return fail.New(messages.CodeUnavailable, format, s.Server.Name, err)
	}
	s.process, err = s.start(stdin.r, stdout.w, stderr.w)
	if err != nil {
		return fail.New(messages.CodeUnavailable, "%s cannot be started: %w", s.Server.Name, err)
	}
	s.guard.WatchEnvironment(s.Scratch.Missing)
	if p, ok := s.process.(interface{ Outdated() string }); ok {
		s.guard.WatchEnvironment(p.Outdated)
	}
	closeFiles(stdin.r, stdout.w, stderr.w) // the process has its own
	s.stdin = stdin.w
	gone.PID = s.process.PID()

	tail := make(chan string, 1)
	s.spawn(s.awaitExit)
	s.spawn(func() { tail <- readTail(stderr.r, s.Server.Limits.MaxStderrBytes) })
	s.spawn(s.write)
	s.spawn(s.serveCalls)
	s.spawn(func() { s.read(stdout.r) })
	s.spawn(s.handshake)

	<-s.ctx.Done()
	gone.Exit = s.endProcess()
	// With the tree gone the pipe is at its end, unless a host's backend has leaked it.
	_ = stderr.r.SetReadDeadline(time.Now().Add(exitGrace))
	gone.Stderr = <-tail
	gone.Log = s.startup.log()
	return nil
}

// buildReader says which files a server's build may read, though Git ignores them.
func buildReader(server *catalog.Server) tree.Reader {
	language := lang.Imports(server.Imports)
	return tree.Reader{
		Kind: fmt.Sprint(server.Extensions, server.Files, server.ProjectFiles, server.Imports),
		Reads: func(path string) bool {
			return server.Handles(path) || server.IsProjectFile(path) || imports.IsInput(language, path)
		},
	}
}

func (s *shared) start(stdin, stdout, stderr *os.File) (sandbox.Process, error) {
	if s.Wipe {
		if err := s.Scratch.Remove(); err != nil {
			return nil, err
		}
	}
	s.Scratch.SetRepository(s.repository())
	template, err := s.Scratch.Prepare(scratch.KeyFor(s.Server, s.Install.Program), s.Flat)
	if err != nil {
		return nil, err
	}
	if err := s.Install.StandIns.Write(); err != nil {
		return nil, err
	}
	for _, name := range s.Install.Sealed {
		if err := s.Scratch.Seal(name); err != nil {
			return nil, err
		}
	}
	return s.startOnCaches(s.confined(sandbox.Spec{
		Program:           s.Install.Program,
		Args:              s.Install.Args,
		Stdin:             stdin,
		Stdout:            stdout,
		Stderr:            stderr,
		Scratch:           s.Scratch.Path(),
		Template:          template,
		RunsWorkspaceCode: s.Server.RunWorkspaceCode,
		LowPriority:       s.TemplateFor != nil,
	}))
}

// confined gives a program the server's environment, view and limits.
func (s *shared) confined(spec sandbox.Spec) sandbox.Spec {
	spec.Env = s.Install.Env
	spec.Workspace = s.Workspace.Root
	spec.ReadPaths = s.Install.ReadPaths
	spec.Secrets = s.guard.Secrets
	return job.Bounded(s.Server.Limits, spec)
}

func (s *shared) awaitExit() {
	defer close(s.exited)
	s.exit = s.process.Wait()
}

// endProcess kills the tree if it still runs. It returns how the process ended, unless
// that was by this kill.
func (s *shared) endProcess() error {
	select {
	case <-s.exited:
		return s.exit
	default:
	}
	s.process.Kill()
	<-s.exited
	if job.Overstep(s.Server.Limits, s.exit) != "" {
		return s.exit
	}
	return nil
}

// runHelper runs a program beside the server, and returns the start of its output.
func (s *shared) runHelper(command quirks.Command) (string, error) {
	var stdin, stdout pipe
	defer closePipes(&stdin, &stdout)
	if err := openPipes(&stdin, &stdout); err != nil {
		return "", err
	}
	process, err := s.Backend.Start(s.ctx, s.confined(sandbox.Spec{
		Program: command.Program,
		Args:    command.Args,
		Stdin:   stdin.r,
		Stdout:  stdout.w,
		Stderr:  stdout.w,
		Scratch: command.Scratch,
	}))
	if err != nil {
		return "", err
	}
	stop := context.AfterFunc(s.ctx, process.Kill)
	defer stop()
	closeFiles(stdout.w)
	output, _ := io.ReadAll(io.LimitReader(stdout.r, int64(s.Server.Limits.MaxFrameBytes)))
	_, _ = io.Copy(io.Discard, stdout.r)
	return string(output), process.Wait()
}

type pipe struct{ r, w *os.File }

func openPipes(pipes ...*pipe) error {
	for _, p := range pipes {
		var err error
		p.r, p.w, err = os.Pipe()
		if err != nil {
			return err
		}
	}
	return nil
}

func closePipes(pipes ...*pipe) {
	for _, p := range pipes {
		closeFiles(p.r, p.w)
	}
}

// closeFiles may be given files that are closed, or were never opened.
func closeFiles(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// readTail drains r and returns its last bytes as text.
func readTail(r io.Reader, limit int) string {
	buf := make([]byte, 0, 2*limit+4096)
	for {
		n, err := r.Read(buf[len(buf):cap(buf)])
		buf = buf[:len(buf)+n]
		if len(buf) > limit {
			copy(buf, buf[len(buf)-limit:])
			buf = buf[:limit]
		}
		if err != nil {
			return strings.TrimSpace(plain.Text(strings.ToValidUTF8(string(buf), "")))
		}
	}
}
