package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"runtime"
	"slices"
	"sync"
	"time"
)

// This file is the backend with no sandbox. How a tree is kept together differs by system: see
// tree_unix.go and tree_windows.go.

// Unconfined runs a program with no sandbox: for macOS, for Windows, and for a
// machine that is a sandbox itself. The program can do whatever the host can.
//
// It still gets only the spec's environment, and its tree ends with it and with the
// host. On Unix that tree is a process group, which a program can choose to leave.
// Memory and processes are measured, not enforced, and the other limits do not apply.
type Unconfined struct {
	// Wrapper is a confining command to put in front of the program. Its first word is
	// an absolute path. In the others, ${root} and ${scratch} are filled in. One that has
	// ${read_path}, ${secret_file} or ${secret_folder} is split at its spaces, and
	// repeated for each such path.
	Wrapper []string
	// AcceptGaps may name [GapWorkspaceCode].
	AcceptGaps []Gap
}

// GapWorkspaceCode lets [Unconfined] run a workspace's own code with no wrapper.
const GapWorkspaceCode Gap = "workspace-code"

// Check reports what is wrong with the wrapper, or with running a workspace's code.
func (u Unconfined) Check(workspaceCode bool) error {
	if len(u.Wrapper) > 0 {
		return checkWrapper(u.Wrapper)
	}
	if workspaceCode && !slices.Contains(u.AcceptGaps, GapWorkspaceCode) {
		return fmt.Errorf("with run_workspace_code and no sandbox, any repository can run its code as you; "+
			"set [sandbox] wrapper, or accept_gaps = [%q]", GapWorkspaceCode)
	}
	return nil
}

// Start implements [Backend].
func (u Unconfined) Start(ctx context.Context, spec Spec) (Process, error) {
	p, err := u.start(ctx, spec)
	if err != nil {
		return nil, fmt.Errorf("sandbox: %w", err)
	}
	return p, nil
}

func (u Unconfined) start(ctx context.Context, spec Spec) (*loose, error) {
	if err := errors.Join(ctx.Err(), checkSpec(spec), u.Check(spec.RunsWorkspaceCode)); err != nil {
		return nil, err
	}
	if spec.Template != "" && !templateCopied(spec.Scratch) {
		if err := copyTemplate(ctx, spec.Template, spec.Scratch); err != nil {
			return nil, err
		}
	}
	words := slices.Concat(wrap(u.Wrapper, spec), []string{spec.Program}, spec.Args)
	cmd := &exec.Cmd{
		// A nil environment would be the host's.
		Path: words[0], Args: words, Env: append([]string{}, spec.Env...), Dir: spec.workingDir(),
		Stdin: spec.Stdin, Stdout: spec.Stdout, Stderr: spec.Stderr,
	}
	p := &loose{processLimit: spec.ProcessLimit, low: spec.LowPriority, done: make(chan struct{})}
	started := make(chan error)
	go p.run(cmd, started)
	if err := <-started; err != nil {
		return nil, fmt.Errorf("cannot run %s: %w", words[0], err)
	}
	return p, nil
}

// run starts a command, and sends the outcome of that. Once the command has exited, it ends the tree.
func (p *loose) run(cmd *exec.Cmd, started chan<- error) {
	// A wrapper may have asked to die with its parent, which is then this thread.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var err error
	p.tree, err = startTree(cmd)
	if err != nil {
		started <- err
		return
	}
	p.pid = cmd.Process.Pid
	if p.low {
		p.tree.setPriority(true)
	}
	started <- nil

	p.exit = cmd.Wait()
	p.mu.Lock()
	p.tree.end()
	p.ended = true
	p.mu.Unlock()
	close(p.done)
}

// A loose process is one of [Unconfined].
type loose struct {
	pid, processLimit int
	low               bool
	done              chan struct{}
	exit              error

	// mu is held to use tree, which may name other processes once it has ended.
	mu    sync.RWMutex
	tree  *tree
	ended bool
}

// A usage is what a tree holds.
type usage struct {
	processes   int
	memoryBytes int64
	// pids are listed only on Unix.
	pids []int
	effort
}

// An effort is how hard a tree works.
type effort struct {
	processorTime time.Duration
	isRunnable    bool
}

func (p *loose) PID() int { return p.pid }

func (p *loose) Kill() {
	locked := p.mu.TryRLock()
	if !locked {
		return // Whoever has the lock to itself is ending the tree, or about to.
	}
	defer p.mu.RUnlock()
	if !p.ended {
		p.tree.kill()
	}
}

// Hurry is described at [Process].
func (p *loose) Hurry() bool {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if !p.low || p.ended {
		return true
	}
	return p.tree.setPriority(false)
}

// Effort is described at [Process].
func (p *loose) Effort() (time.Duration, bool) {
	u, _ := p.measure() // a tree that cannot be measured shows none
	e := u.exactEffort()
	return e.processorTime, e.isRunnable
}

func (p *loose) Wait() error {
	<-p.done
	return p.exit
}

func (p *loose) measure() (usage, error) {
	p.mu.RLock()
	defer p.mu.RUnlock()
	if p.ended {
		return usage{}, nil
	}
	return p.tree.measure()
}

func (p *loose) MemoryBytes() (int64, error) {
	u, err := p.measure()
	return u.memoryBytes, err
}

// OutOfProcesses reports here that the tree has more than its limit.
func (p *loose) OutOfProcesses() bool {
	u, _ := p.measure()
	return p.processLimit > 0 && u.processes > p.processLimit
}
