package checker

// This file has the analyzer run as the command's main process.
//
// dart analyze starts the analyzer as its child, and asks it for the folder's errors. Dart must read its
// own entry in /proc to start, which Landlock allows to the main process alone. So there a shell
// becomes the analyzer, and its child asks the same question.

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/dart/environment"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// childCannotStart is what such a child prints.
const childCannotStart = "Failed to retrieve stack bounds"

// idle is in the event that follows the last errors.
const idle = `"isAnalyzing":false`

const directScript = `pipes=$(mktemp -d) && mkfifo "$pipes/in" "$pipes/out" || exit
{
	printf '%s\n' "$0" >&3
	sed '/` + idle + `/q'
	echo '{"id":"3","method":"server.shutdown"}' >&3
	cat >/dev/null
} 3>"$pipes/in" <"$pipes/out" &
exec "$@" <"$pipes/in" >"$pipes/out"`

func (p *project) directCommand(sdk environment.SDK) verdict.Command {
	root, _ := json.Marshal(p.State.Abs(p.dir)) // a string always encodes
	requests := `{"id":"1","method":"server.setSubscriptions","params":{"subscriptions":["STATUS"]}}` + "\n" +
		fmt.Sprintf(`{"id":"2","method":"analysis.setAnalysisRoots","params":{"included":[%s],"excluded":[]}}`, root)
	server := sdk.AnalyzerArgs("language-server", "--protocol=analyzer",
		"--disable-status-notification-debouncing", "--disable-silent-analysis-exceptions")
	args := append([]string{"-c", directScript, requests, sdk.Program}, server...)
	return verdict.Command{Program: "/bin/sh", Args: args, Dir: p.dir}
}

type event struct {
	Event  string
	Error  json.RawMessage
	Params struct {
		File   string
		Errors []struct {
			Severity, Type, Code, Message, Correction string
			Location                                  struct{ StartLine, StartColumn int }
		}
	}
}

// readEvents gives what [readOutput] would have read. Its paths are absolute.
func readEvents(output verdict.Output, args []string) (problems []messages.Diagnostic, err error) {
	failed := !strings.Contains(output.Stdout, idle)
	last := map[string]event{}
	for line := range strings.Lines(output.Stdout) {
		var e event
		if json.Unmarshal([]byte(line), &e) != nil || e.Event == "server.error" || e.Error != nil {
			failed = true
			output.Stderr += line
		}
		last[e.Params.File] = e
	}
	if failed {
		output.Stdout = "" // the events would bury the reason
		return nil, verdict.Unreadable(output)
	}
	for _, file := range slices.Sorted(maps.Keys(last)) {
		for _, found := range last[file].Params.Errors {
			if found.Type == "TODO" && found.Severity == "INFO" {
				continue
			}
			problems = append(problems, messages.Diagnostic{
				Path: file, Range: messages.Range{Line: found.Location.StartLine, Column: found.Location.StartColumn},
				Severity: severityOf(strings.ToLower(found.Severity), args), Code: found.Code,
				Message: strings.TrimSpace(found.Message + " " + found.Correction),
			})
		}
	}
	return problems, nil
}
