package job

import (
	"errors"
	"fmt"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/sandbox"
)

// Bounded gives a spec the limits that the kernel is to enforce.
func Bounded(l config.Limits, spec sandbox.Spec) sandbox.Spec {
	spec.MemoryLimitBytes, spec.FileLimitBytes = int64(l.MemoryLimitMB)<<20, int64(l.ScratchLimitMB)<<20
	spec.ProcessLimit, spec.CPULimitPercent = l.MaxProcesses, l.CPULimitPercent
	return spec
}

// Overstep says, to follow a program's name, which of those limits its exit shows it
// to have passed. It is empty for any other exit.
func Overstep(l config.Limits, exit error) string {
	switch {
	case errors.Is(exit, sandbox.ErrMemoryLimit):
		return fmt.Sprintf("was killed for using more than %d MB of memory (memory_limit_mb)", l.MemoryLimitMB)
	case errors.Is(exit, sandbox.ErrProcessLimit):
		return fmt.Sprintf("wanted more than %d processes and threads (max_processes)", l.MaxProcesses)
	}
	return ""
}
