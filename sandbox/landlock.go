//go:build linux && (amd64 || arm64)

package sandbox

import (
	"context"
	"errors"
)

// Start implements [Backend].
func (Landlock) Start(context.Context, Spec) (Process, error) {
	return nil, errors.New("sandbox: the Landlock backend is not built yet")
}
