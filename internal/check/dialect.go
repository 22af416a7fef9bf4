package check

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/lang/common/dialect"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file takes out of a diagnosis what the server says only because it does not know the
// file's dialect. Package dialect explains the idea, and each format has its own rules.

const (
	foreignCaveat = " skips a file in a dialect that it does not know; the project's own tools can check it"
	webCaveat     = " has no network, so it checks only the syntax of a file whose schema is on the web"
)

// applyDialect corrects a diagnosis, and returns its caveats. They are no gaps: nobody could close
// them. before is the file's text in the baseline, if that is known.
func applyDialect(s *Setting, d *diagnosis, before string) []string {
	rules := s.language.Dialects
	if rules == nil || d.File == nil || !s.Config.Handles(d.Path) {
		return nil
	}
	isAboutTheWeb := func(problem messages.Diagnostic) bool {
		name := s.Config.Unresolved.ImportOf(problem)
		return strings.HasPrefix(name, "https://") || strings.HasPrefix(name, "http://")
	}
	needsTheWeb := slices.ContainsFunc(d.list, isAboutTheWeb)
	d.dialect, d.list = rules.Apply(&dialect.File{
		Path:       d.Path,
		Text:       d.File.Text,
		Before:     before,
		LanguageID: s.Config.Language(d.Path),
		Problems:   slices.DeleteFunc(d.list, isAboutTheWeb),
		Read: func(path string) string {
			text, _ := imports.TextOf(s.Workspace.Read(path)).Content()
			return text
		},
	})
	switch {
	case d.dialect != "":
		return []string{s.Config.Name + foreignCaveat}
	case needsTheWeb:
		return []string{s.Config.Name + webCaveat}
	}
	return nil
}

// textBeforeChanges is a file's text in the baseline if the session has changed it, and else "".
func textBeforeChanges(d diagnosis, changes []account.Change) string {
	isItsChange := func(change account.Change) bool { return change.Path == d.Path }
	if d.File == nil || !slices.ContainsFunc(changes, isItsChange) {
		return ""
	}
	text, _ := baselineText(changes, d.Path, imports.Known(d.File.Text)).Content()
	return text
}
