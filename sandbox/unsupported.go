//go:build !linux || !(amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
)

// Start refuses: this backend needs Linux on amd64 or arm64.
func (Namespaces) Start(context.Context, Spec) (Process, error) { return nil, unsupported() }

// Start refuses: this backend needs Linux on amd64 or arm64.
func (Landlock) Start(context.Context, Spec) (Process, error) { return nil, unsupported() }

// StartWithOverlays refuses as Start does.
func (Namespaces) StartWithOverlays(context.Context, Spec, []confine.Overlay) (Process, error) {
	return nil, unsupported()
}

func unsupported() error {
	return fmt.Errorf("sandbox: %w: this backend needs Linux on amd64 or arm64, and this is %s/%s; "+
		`no server runs unless the operator chooses [sandbox] backend = "unconfined", or the host passes a sandbox.Backend of its own`,
		errors.ErrUnsupported, runtime.GOOS, runtime.GOARCH)
}
