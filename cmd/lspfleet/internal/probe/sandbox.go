package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file tries a sandbox alone, with no server in it.

const sandboxTimeout = 30 * time.Second

// ErrLandlockWorks is wrapped by the failure of the default sandbox, if the other works.
var ErrLandlockWorks = errors.New(`[sandbox] backend = "landlock" works on this machine`)

// GivenUp says what a server can do when it runs unconfined.
const GivenUp = "a server, and any repository that finds a fault in it, " +
	"can then read and change all of your files, secrets too, and use the network"

const unconfinedAdvice = "servers can also run with no sandbox, but " + GivenUp +
	"\nto choose that, run lspfleet init --unconfined, or put backend = \"unconfined\" under [sandbox] in the configuration"

// Sandbox runs this executable in the configured sandbox, which tells the
// sandbox's faults from a server's. It returns the backend's name.
func (p *Probe) Sandbox(ctx context.Context, cfg lspfleet.SandboxConfig) (string, error) {
	cfg.Helper = fromHome(cfg.Helper)
	if strings.EqualFold(cfg.Backend, "unconfined") {
		wrapper := slices.Clone(cfg.Wrapper)
		if len(wrapper) > 0 {
			wrapper[0] = fromHome(wrapper[0])
		}
		return "unconfined", p.confine(ctx, sandbox.Unconfined{Wrapper: wrapper})
	}
	if runtime.GOOS != "linux" {
		return "namespaces", fmt.Errorf("the built-in sandboxes need Linux\n%s", unconfinedAdvice)
	}
	landlock := sandbox.Landlock{Helper: cfg.Helper, AcceptGaps: cfg.AcceptGaps}
	if strings.EqualFold(cfg.Backend, "landlock") {
		return "landlock", p.confine(ctx, landlock)
	}
	err := p.confine(ctx, sandbox.Namespaces{Helper: cfg.Helper})
	if err == nil {
		return "namespaces", nil
	}
	if other := p.confine(ctx, landlock); other != nil {
		return "namespaces", fmt.Errorf("%w\nlandlock does not work as configured either: %w\n%s", err, other, unconfinedAdvice)
	}
	return "namespaces", fmt.Errorf("%w\n%w", err, ErrLandlockWorks)
}

func fromHome(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		home, _ := os.UserHomeDir() // the engine has refused a ~ without one
		return filepath.Join(home, rest)
	}
	return path
}

func (p *Probe) confine(ctx context.Context, backend sandbox.Backend) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// A backend may keep files beside the scratch.
	parent, err := os.MkdirTemp(p.dir, "scratch")
	if err != nil {
		return err
	}
	scratch := filepath.Join(parent, "home")
	if err := os.Mkdir(scratch, 0o700); err != nil {
		return err
	}
	null, err := os.OpenFile(os.DevNull, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	defer func() { _ = null.Close() }()
	ctx, cancel := context.WithTimeout(ctx, sandboxTimeout)
	defer cancel()
	process, err := backend.Start(ctx, sandbox.Spec{
		Program: self, Args: []string{"--version"}, Stdin: null, Stdout: null, Stderr: null,
		Workspace: p.samples(), ReadPaths: []string{self}, Scratch: scratch,
	})
	if err != nil {
		return err
	}
	defer context.AfterFunc(ctx, process.Kill)()
	return errors.Join(process.Wait(), ctx.Err())
}
