// Package server has what a check must allow for in the servers of C and C++.
package server

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/c/source"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/messages"
)

// Quirks are those of the language.
var Quirks = &quirks.Quirks{
	BroadCodes: []string{
		"undeclared_var_use", "undeclared_var_use_suggest", "unknown_typename", "no_member", "pp_file_not_found",
		"typecheck_call_too_few_args", "typecheck_call_too_many_args", "ovl_no_viable_function_in_call",
	},
	IsSyntax:    func(d messages.Diagnostic) bool { return ofParser.MatchString(d.Code) },
	NewReviewer: func() quirks.Reviewer { return review },
	// clangd builds the headers at the top of a file once, as its preamble.
	Includes: &quirks.Includes{Differ: directivesDiffer, IsHeader: source.IsHeader, IsStale: isStalePreamble, Change: withoutDebounce},
}

var ofParser = lazy.Regexp(`^(?:pp_)?(?:expected|extraneous|unexpected|unterminated)`)

var includeLine = lazy.Regexp(`(?m)^\s*#\s*include\b`)

func review(c quirks.Checked) quirks.Review {
	r := quirks.Review{Diagnostics: c.Diagnostics}
	if i := slices.IndexFunc(c.Diagnostics, isGivingUp); i >= 0 {
		// That Clang gave up is no error in the file.
		r.Diagnostics = slices.Delete(c.Diagnostics, i, i+1)
		r.Gaps = append(r.Gaps, c.Server+" stops at a file's 20th error; add -ferror-limit=0 to the project's flags")
	}
	// clangd skips the bodies of the functions in a preamble.
	if c.LanguageID == "cpp" && includeLine.MatchString(c.File.Text) {
		const gap = " misses the errors of instantiating a template function from a header; run a build for those"
		r.Gaps = append(r.Gaps, c.Server+gap)
	}
	return r
}

func isGivingUp(d messages.Diagnostic) bool { return d.Code == "fatal_too_many_errors" }

// isStalePreamble recognises Clang giving up because a header is not the one that it
// had read. That needs no edit: opening a header takes away its byte-order mark.
func isStalePreamble(d messages.Diagnostic) bool { return d.Code == "file_modified" }

func directivesDiffer(before, after string) bool {
	return !slices.Equal(directives(before), directives(after))
}

// directives lists the preprocessor lines of a text.
func directives(text string) []string {
	var lines []string
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if strings.HasPrefix(line, "#") {
			lines = append(lines, line)
		}
	}
	return lines
}

// changeParams are those of didChange, with clangd's extension.
type changeParams struct {
	lsp.DocumentParams
	WantDiagnostics bool `json:"wantDiagnostics"`
}

func withoutDebounce(params lsp.DocumentParams) lsp.Params {
	return changeParams{DocumentParams: params, WantDiagnostics: true}
}
