//go:build !linux

package owner

import "context"

// Wait cannot watch a process here.
func (Process) Wait(context.Context) (exited bool) { return false }
