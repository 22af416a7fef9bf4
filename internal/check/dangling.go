package check

import (
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file is for a server that has no diagnostic for a qualified name, or the name of
// a module, that leads nowhere. It asks for the definition of each name that is in doubt.

// maxDangling bounds the names in one file that are checked to resolve.
const maxDangling = 32

// addDangling adds an error for each name that the session has taken out of some file,
// and that has no definition.
func addDangling(c *client, d *diagnosis, changes []account.Change) error {
	if d.File == nil || !c.Config.Handles(d.Path) {
		return nil
	}
	names := doubtfulNames(c.Setting, d.Path, d.File.Text, changes)
	if len(names) == 0 {
		return nil
	}
	lines := position.NewMapper(d.File.Text)
	asked := 0
	for _, name := range names {
		span := lsp.Range{Start: lines.Position(name.Start), End: lines.Position(name.End)}
		place := position.Range(span)
		if hasErrorOnLine(d.list, place.Line) {
			continue
		}
		if asked == maxDangling {
			break
		}
		asked++
		definition := c.send("textDocument/definition", at(d.File, span.Start))
		targets, _, err := awaitNavigation(c, definition, lsp.DecodeLocations)
		if err != nil {
			return err
		}
		if len(targets) == 0 {
			d.list = render.Sorted(append(d.list, danglingError(d.Path, place)))
		}
	}
	return nil
}

// doubtfulNames finds those that the session's changes may have left leading nowhere.
func doubtfulNames(s *Setting, path, text string, changes []account.Change) []quirks.Span {
	if *s.Config.MissesUnresolved && s.Quirks.Paths != nil {
		return removedNames(s.Quirks, text, changes)
	}
	if s.language.LoadsOf == nil {
		return nil
	}
	var deleted []string
	for _, change := range changes {
		if !change.Start.Exists() || change.Latest != imports.Absent() {
			continue
		}
		// A file that loaded its own name shared it with a module from elsewhere.
		start, _ := change.Start.Content()
		if len(s.language.LoadsOf(change.Path, start, []string{change.Path})) == 0 {
			deleted = append(deleted, change.Path)
		}
	}
	return s.language.LoadsOf(path, text, deleted)
}

// removedNames finds the parts of a text's qualified names that some change has removed.
func removedNames(q quirks.Quirks, text string, changes []account.Change) []quirks.Span {
	var found []quirks.Span
	removed := map[string]bool{}
	for _, span := range q.Paths.Names(text) {
		name := text[span.Start:span.End]
		if _, known := removed[name]; !known {
			removesName := func(change account.Change) bool { return removes(change, name, q.FolderFiles) }
			removed[name] = slices.ContainsFunc(changes, removesName)
		}
		if removed[name] {
			found = append(found, span)
		}
	}
	return found
}

// removes reports whether a change has deleted the file of some name, or taken a line
// with that name out of its file.
func removes(change account.Change, name string, folderFiles []string) bool {
	start, _ := change.Start.Content()
	latest, exists := change.Latest.Content()
	if !exists && importName(change.Path, folderFiles) == name {
		return true
	}
	for line := range strings.Lines(start) {
		if position.FindWord(line, name) >= 0 && !strings.Contains(latest, strings.TrimSpace(line)) {
			return true
		}
	}
	return false
}

func hasErrorOnLine(list []messages.Diagnostic, line int) bool {
	return slices.ContainsFunc(list, func(d messages.Diagnostic) bool {
		return d.Line == line && d.Severity == messages.SeverityError
	})
}

func danglingError(path string, place messages.Range) messages.Diagnostic {
	return messages.Diagnostic{
		Path:     path,
		Range:    place,
		Severity: messages.SeverityError,
		Source:   "lspfleet",
		Code:     "unresolved",
		Message:  "this name resolved before the write, and no longer does",
	}
}
