package job

import (
	"errors"
	"fmt"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/sandbox"
)

// Bounded gives a spec the limits that the kernel is to enforce, and tells the program of the one on memory.
func Bounded(l config.Limits, spec sandbox.Spec) sandbox.Spec {
	spec.Env = lang.BoundHeap(spec.Env, l.MemoryLimitMB)
	spec.MemoryLimitBytes = int64(l.MemoryLimitMB) << 20
	spec.FileLimitBytes = int64(l.ScratchLimitMB) << 20
	spec.ProcessLimit = l.MaxProcesses
	spec.CPULimitPercent = l.CPULimitPercent
	return spec
}

// Overstep says which of those limits a program has passed, going by how it ended. The
// words are to follow its name. They are empty for any other exit.
func Overstep(l config.Limits, exit error) string {
	switch {
	case errors.Is(exit, sandbox.ErrMemoryLimit):
		return fmt.Sprintf("was killed for using more than %d MB of memory (memory_limit_mb)", l.MemoryLimitMB)
	case errors.Is(exit, sandbox.ErrProcessLimit):
		return fmt.Sprintf("wanted more than %d processes and threads (max_processes)", l.MaxProcesses)
	}
	return ""
}
