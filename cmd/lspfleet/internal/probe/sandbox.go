package probe

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/sandbox"
)

const sandboxTimeout = 30 * time.Second

// ErrLandlockWorks is wrapped by the failure of the default sandbox, if the other works.
var ErrLandlockWorks = errors.New(`[sandbox] backend = "landlock" works on this machine`)

// Sandbox runs this executable in the configured sandbox, which tells the
// sandbox's faults from a server's. It returns the backend's name.
func (p *Probe) Sandbox(ctx context.Context, cfg lspfleet.SandboxConfig) (string, error) {
	if rest, ok := strings.CutPrefix(cfg.Helper, "~/"); ok {
		home, _ := os.UserHomeDir() // the engine has refused a ~ without one
		cfg.Helper = filepath.Join(home, rest)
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
		return "namespaces", fmt.Errorf("%w\nlandlock does not work as configured either: %w", err, other)
	}
	return "namespaces", fmt.Errorf("%w\n%w", err, ErrLandlockWorks)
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
