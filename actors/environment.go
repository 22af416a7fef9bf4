package actors

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/check/unresolved"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file corrects a server's word on a file by what is known of its project.

// sift takes out of a file's diagnostics the imports that the environment cannot
// resolve, and names them. It adds an error for an encoding that the compiler
// refuses. Its notes hold for a whole project, and are the same text each time.
func (t *task) sift(f *workspace.File, list []messages.Diagnostic) (kept []messages.Diagnostic, imports, notes []string) {
	kept = list
	if environment := t.Install.Environment; environment != nil {
		file := unresolved.File{Text: f.Text, Diagnostics: list, Cure: func(name string) string { return environment.Cure(f.Abs, name) }}
		if t.Server.UnresolvedWarning != "" {
			// If this fails, so does the task's next step.
			state, _ := t.serverState()
			file.Warning = state.warning
		}
		if reader, ok := environment.(projects.ImportReader); ok {
			file.Lacking = reader.Lacking(f.Abs, f.Text)
		}
		kept, imports, notes = t.Server.Unresolved.Sift(file)
		for _, caveat := range environment.Caveats(f.Abs) {
			if !slices.Contains(notes, caveat) {
				notes = append(notes, caveat)
			}
		}
	}
	if slices.Contains(t.Server.RefusesEncodings, string(t.encoding(f))) {
		kept = append(slices.Clip(kept), encodingError(f))
	}
	return kept, imports, notes
}

// undecoded stands in a text for a byte that is not UTF-8.
const undecoded = "\ufffd"

// encoding is how a text is saved. Of an earlier one there is only the text to go
// by, unless the file shows that it spells that character out.
func (t *task) encoding(f *workspace.File) workspace.Encoding {
	if f.Encoding != "" || len(t.Server.RefusesEncodings) == 0 || !strings.Contains(f.Text, undecoded) {
		return f.Encoding
	}
	if now, err := t.Workspace.Read(f.Path); err == nil && now.Encoding == workspace.UTF8 && strings.Contains(now.Text, undecoded) {
		return workspace.UTF8
	}
	return workspace.Legacy
}

// encodingError is what the compiler would say. A server cannot: it is sent UTF-8.
func encodingError(f *workspace.File) messages.Diagnostic {
	at := position.NewMapper(f.Text).Position(max(strings.Index(f.Text, undecoded), 0))
	return messages.Diagnostic{
		Path: f.Path, Range: position.Range(lsp.Range{Start: at, End: lsp.Position{Line: at.Line, Character: at.Character + 1}}),
		Severity: messages.SeverityError, Source: "lspfleet", Message: "the compiler refuses this file's encoding; save it as UTF-8",
	}
}
