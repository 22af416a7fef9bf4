package check

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/check/unresolved"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file corrects a server's diagnostics by what is known of its language and of the
// file's project, and words what they leave out. Each note holds for a whole language or
// project, and is the same text each time.

const missedFault = " missed a fault that was planted to test it, so its silence may mean nothing; " +
	"run the language's own checker, and the operator can run lspfleet doctor"

// listOmissions says what the server's diagnostics leave out, in any file.
func listOmissions(c *client) ([]string, error) {
	var notes []string
	if caveat := *c.Config.Caveat; caveat != "" {
		notes = append(notes, caveat)
	}
	if c.Config.Ready != config.ReadyServerStatus {
		return notes, nil
	}
	state, err := c.state()
	if state.Warning != "" {
		notes = append(notes, c.Config.Name+" loaded only part of the project, and may miss errors: "+state.Warning)
	}
	return notes, err
}

// reviewBlindSpots asks a source's language where its diagnosis falls short of the compiler's.
func reviewBlindSpots(s *Setting, d diagnosis) quirks.Review {
	if s.review == nil || d.File == nil || !s.Config.Handles(d.Path) {
		return quirks.Review{Diagnostics: d.list}
	}
	return s.review(quirks.Checked{
		Server:        s.Config.Name,
		LanguageID:    s.Config.Language(d.Path),
		File:          d.File,
		Diagnostics:   d.list,
		Workspace:     s.Workspace,
		IsInNoProject: d.isInNoProject,
	})
}

// applyEnvironment corrects a source's diagnosis by what is known of its project, and
// returns its caveats.
func applyEnvironment(c *client, d *diagnosis) []string {
	var caveats []string
	if d.File != nil && c.Config.Handles(d.Path) {
		caveats = siftUnresolved(c, d)
		if refusesEncoding(c.Setting, d.File) {
			d.list = append(slices.Clip(d.list), encodingError(d.File))
		}
		d.list = render.Sorted(d.list)
	}
	if d.unproven {
		caveats = append(caveats, c.Config.Name+missedFault)
	}
	return caveats
}

// siftUnresolved takes out the errors of imports that the environment lacks, and names
// those imports. It returns their cures, and the project's own caveats.
func siftUnresolved(c *client, d *diagnosis) []string {
	environment := c.Install.Environment
	if environment == nil {
		return nil
	}
	f := d.File
	file := unresolved.File{
		Text:        f.Text,
		Diagnostics: d.list,
		Paths:       c.Quirks.Paths,
		Cure:        func(name string) string { return environment.Cure(f.Abs, name) },
	}
	if c.Config.UnresolvedWarning != "" {
		state, _ := c.state() // if this fails, so does the call's next step
		file.Warning = state.Warning
	}
	if reader, ok := environment.(projects.ImportReader); ok {
		file.Lacking = reader.Lacking(f.Abs, f.Text)
	}
	var notes []string
	d.list, d.unresolved, notes = c.Config.Unresolved.Sift(file)
	for _, caveat := range environment.Caveats(f.Abs) {
		if !slices.Contains(notes, caveat) {
			notes = append(notes, caveat)
		}
	}
	return notes
}

// undecoded stands in a text for a byte that is not UTF-8.
const undecoded = "\ufffd"

// refusesEncoding reports whether the compiler refuses a file as it is saved. A server
// cannot know: it is sent UTF-8.
func refusesEncoding(s *Setting, f *workspace.File) bool {
	refused := s.Config.RefusesEncodings
	return len(refused) > 0 && slices.Contains(refused, string(encodingOf(s.Workspace, f)))
}

// encodingOf says how a text is saved. Of an earlier one there is only the text to go
// by, unless the file on disk shows that it spells that character out.
func encodingOf(w *workspace.Workspace, f *workspace.File) workspace.Encoding {
	if f.Encoding != "" || !strings.Contains(f.Text, undecoded) {
		return f.Encoding
	}
	now, err := w.Read(f.Path)
	if err == nil && now.Encoding == workspace.UTF8 && strings.Contains(now.Text, undecoded) {
		return workspace.UTF8
	}
	return workspace.Legacy
}

// encodingError marks the first byte that is not UTF-8.
func encodingError(f *workspace.File) messages.Diagnostic {
	offset := max(strings.Index(f.Text, undecoded), 0)
	start := position.NewMapper(f.Text).Position(offset)
	end := lsp.Position{Line: start.Line, Character: start.Character + 1}
	return messages.Diagnostic{
		Path:     f.Path,
		Range:    position.Range(lsp.Range{Start: start, End: end}),
		Severity: messages.SeverityError,
		Source:   "lspfleet",
		Message:  "the compiler refuses this file's encoding; save it as UTF-8",
	}
}
