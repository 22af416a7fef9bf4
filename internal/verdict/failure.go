package verdict

import (
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// An unreadable is the failure of a command whose output explains nothing that we can read.
type unreadable struct{ output Output }

// Unreadable is the error for a command that failed with no finding that can be read, or
// whose output is not what its checker prints. The gap quotes that output.
func Unreadable(output Output) error { return unreadable{output} }

func (u unreadable) Error() string {
	printed := strings.TrimSpace(u.output.Stdout + "\n" + u.output.Stderr)
	if printed == "" {
		return fmt.Sprintf("it exited with status %d, and printed nothing", u.output.ExitCode)
	}
	return fmt.Sprintf("it exited with status %d, and no finding can be read in what it printed:\n%s", u.output.ExitCode, printed)
}

// WorkspaceCodeGap is the gap of something of the project's that may not run, such as
// "the project's TypeScript 5.4".
func WorkspaceCodeGap(what string) messages.Gap {
	return messages.Gap{
		Code: messages.GapWorkspaceCode,
		Text: what + " may not run",
		Cure: "the operator can set run_workspace_code = true, on the checker or on the server that brings it",
	}
}
