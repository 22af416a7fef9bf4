package verdict

import (
	"fmt"
	"strings"

	"github.com/lspfleet/lspfleet/messages"
)

// This file words the reasons why a checker gave no answer.

// Unreadable is the error for a command that failed with no finding that can be read, or
// whose output is not what its checker prints. The gap quotes that output.
func Unreadable(output Output) error {
	if output.printed() == "" {
		return fmt.Errorf("it exited with status %d, and printed nothing", output.ExitCode)
	}
	return Quoting(fmt.Errorf("it exited with status %d, and no finding can be read in its output", output.ExitCode), output)
}

// Quoting adds what a command printed to the error that it ended with.
func Quoting(err error, output Output) error {
	if output.printed() == "" {
		return err
	}
	return fmt.Errorf("%w; it printed:\n%s", err, ends(output.printed()))
}

func (o Output) printed() string { return strings.TrimSpace(o.Stdout + "\n" + o.Stderr) }

// maxQuotedBytes bounds what a gap quotes.
const maxQuotedBytes = 1000

// ends keeps the start and the end of a long text. No line loses its start, where the path
// is that says whether it may be shown.
func ends(text string) string {
	if len(text) <= maxQuotedBytes {
		return text
	}
	_, tail, _ := strings.Cut(text[len(text)-maxQuotedBytes/2:], "\n")
	return text[:maxQuotedBytes/2] + "…\n" + tail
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
