package checker

// This file keeps a server from calling what Lombok generates an error. The server runs no processor, so
// to it a getter is missing. Only a checker can tell that from a method that really is.

import (
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/verdict"
	"github.com/lspfleet/lspfleet/messages"
)

// generatedMember matches Eclipse's words for the lack of a method, a constructor, a logger or a builder, and for the effects of that.
var generatedMember = lazy.Regexp(`(?i)\bis undefined\b|cannot be resolved|may not have been initialized|must implement the inherited|` +
	`is not applicable for the arguments|does not define|is not visible|refers to the missing type|unhandled exception type|\bval\b`)

func mayBeLomboks(d messages.Diagnostic) bool { return generatedMember.MatchString(d.Message) }

func usesLombok(state *verdict.State, buildFiles ...string) bool {
	return slices.ContainsFunc(buildFiles, func(file string) bool { return strings.Contains(state.Text(file), "lombok") })
}

// NewForecast implements the language's NewForecast.
func NewForecast(server string, checkers []verdict.Planning) verdict.Forecast {
	if server != "jdtls" || len(checkers) == 0 {
		return nil
	}
	state := checkers[0].State
	return func(file, text string, problems []messages.Diagnostic) []reported.Agreement {
		hasLombok := strings.Contains(text, "lombok.") || usesLombok(state, buildFilesAbove(file)...)
		agreements := make([]reported.Agreement, len(problems))
		for i, d := range problems {
			if hasLombok && mayBeLomboks(d) {
				agreements[i] = reported.Unshared
			}
		}
		return agreements
	}
}

// buildFilesAbove lists those that a source's module, and the modules around that, may have.
func buildFilesAbove(file string) (files []string) {
	for dir := file; dir != path.Dir(dir); {
		dir = path.Dir(dir)
		for _, name := range append([]string{pomName}, gradleScripts...) {
			files = append(files, path.Join(dir, name))
		}
	}
	return files
}
