package check

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file shows a server the workspace without the session's changes, by opening
// documents with their earlier texts. The disk stays as it is.

// A baseline is as much of the earlier workspace as one check needs.
type baseline struct {
	overlays []*workspace.File
	// deleted are the files that the server will not find, in spite of their overlays.
	deleted []string
}

// chooseBaseline reports false if the server would see too little of the earlier texts.
func chooseBaseline(ctx context.Context, s *Setting, order *job.Check) (baseline, bool) {
	if !s.TakesTexts() {
		return baseline{}, false
	}
	edits := editsToUndo(ctx, s, order)
	if changesGeneratedCode(ctx, s, order.Graph, edits) {
		return baseline{}, false
	}
	// With imports that go by paths, a deleted file's importers can be recognised.
	importsByPath := lang.Imports(s.Config.Imports).HasRules() || s.Config.Imports == config.ImportsNone
	var b baseline
	for _, edit := range edits {
		text, existed := edit.Before.Content()
		present, exists := edit.After.Content()
		switch {
		case !existed && !exists:
			continue
		case !existed && s.Quirks.EmptyFile != nil:
			// No document can stand for a missing file. One that declares nothing is closest.
			text = s.Quirks.EmptyFile(present)
		case !exists && importsByPath && !s.Quirks.ImportsOverlays:
			b.deleted = append(b.deleted, edit.Path)
		}
		b.overlays = append(b.overlays, s.Workspace.WithText(edit.Path, text))
	}
	return b, true
}

// editsToUndo chooses the session's edits that can matter to a check's files. Each costs
// the server the work of an edit, and of the edit back.
func editsToUndo(ctx context.Context, s *Setting, order *job.Check) []imports.Edit {
	language := lang.Imports(s.Config.Imports)
	var checked []string
	isCertain := map[string]bool{}
	for _, wanted := range order.Files {
		checked = append(checked, wanted.Path)
		isCertain[wanted.Path] = true
	}
	var certain, possible []imports.Edit
	for _, u := range s.undoings(order.Changes) {
		edit := u.edit
		if !edit.Before.IsKnown() {
			continue
		}
		// A file whose write is expected may change on disk at any moment.
		if u.change.Expected || isCertain[edit.Path] {
			isCertain[edit.Path] = true
			certain = append(certain, edit)
		} else if u.spreads {
			possible = append(possible, edit)
		}
	}
	if len(possible) == 0 {
		return certain
	}
	all := slices.Concat(certain, possible)
	seen, err := order.Graph.Sees(ctx, language, checked, slices.Clone(all))
	if err != nil {
		return all
	}
	return slices.Concat(certain, slices.DeleteFunc(seen, func(edit imports.Edit) bool { return isCertain[edit.Path] }))
}

// changesGeneratedCode reports whether some edits change what the build generates. The
// generator reads the disk, so its present output would pass for the earlier one, and
// the errors that it causes for old ones.
func changesGeneratedCode(ctx context.Context, s *Setting, graph *imports.Graph, edits []imports.Edit) bool {
	feeds := s.Quirks.FeedsGenerator
	if feeds == nil {
		return false
	}
	var suspects []imports.Edit
	for _, edit := range edits {
		before, _ := edit.Before.Content()
		after, _ := edit.After.Content()
		if before != after && (feeds(before) || feeds(after)) {
			suspects = append(suspects, edit)
		}
	}
	if len(suspects) == 0 {
		return false
	}
	server := imports.Server{
		Language: lang.Imports(s.Config.Imports),
		Handles:  s.Config.Handles,
		Build:    imports.Build{Tags: s.Install.Conditions},
	}
	reach, err := graph.Reach(ctx, server, suspects)
	return err != nil || reach.Rebuild
}

// namesOfDeleted lists those by which a file may import the deleted files.
func (b baseline) namesOfDeleted(c *client, d diagnosis) ([]string, error) {
	if len(b.deleted) == 0 || len(d.list) == 0 || d.File == nil {
		return nil, nil
	}
	names, err := c.graph.NamesOf(c.ctx, lang.Imports(c.Config.Imports), d.Path, d.File.Text, b.deleted)
	for _, file := range b.deleted {
		names = append(names, importName(file, c.Quirks.FolderFiles))
	}
	return names, err
}

// importName is the name by which a file is imported, where that goes by its path.
func importName(file string, folderFiles []string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	if dir := path.Dir(file); dir != "." && slices.Contains(folderFiles, name) {
		return path.Base(dir)
	}
	return name
}

// aboutImport sets a failed import apart from an error in a use of what was imported,
// which often has its file's name.
var aboutImport = lazy.Regexp(`(?i)import|module|file not found`)

// withoutFailedImports leaves out the failed imports of deleted files. Most servers
// resolve an import on the disk, and find it gone even in the baseline.
func withoutFailedImports(d diagnosis, deleted []string) []messages.Diagnostic {
	if len(deleted) == 0 || d.File == nil {
		return d.list
	}
	lines := position.NewMapper(d.File.Text)
	return slices.DeleteFunc(d.list, func(problem messages.Diagnostic) bool {
		isAbout := func(name string) bool {
			isInLine := position.FindWord(lines.Line(problem.Line-1), name) >= 0
			return isInLine && position.FindWord(problem.Message, name) >= 0
		}
		return aboutImport.MatchString(problem.Message) && slices.ContainsFunc(deleted, isAbout)
	})
}

// baselineText is a file's text in the baseline, given the one that it has now.
func baselineText(changes []account.Change, file string, now imports.Text) imports.Text {
	for _, change := range changes {
		if change.Path == file {
			return change.Baseline(now)
		}
	}
	return now
}
