package actors

import (
	"github.com/lspfleet/lspfleet/internal/lang"
	"path"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/text/position"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// A rewind shows a server the workspace without the session's writes, by opening
// documents with their earlier texts. The disk stays as it is.
type rewind struct {
	overlays []*workspace.File
	// lost are the names by which the deleted files were imported.
	lost []string
	// impossible says that the server would see too little of the earlier texts.
	impossible bool
}

// rewind chooses the earlier texts that can matter to a check's files. Each costs
// the server the work of an edit, and of the edit back.
func (t *task) rewind(c *job.Check) (r rewind, err error) {
	language := lang.Imports(t.Server.Imports)
	isGo := t.Server.Imports == "go"
	var files []string
	for _, w := range c.Files {
		files = append(files, w.Path)
	}
	var own, others []imports.Edit
	for _, change := range c.Changes {
		now := imports.TextOf(t.Workspace.Read(change.Path))
		switch e := (imports.Edit{Path: change.Path, Before: change.Origin(now), After: now}); {
		case !t.Server.Handles(e.Path) || !e.Before.IsKnown():
		case slices.Contains(files, e.Path) || change.Expected: // the disk may change at any moment
			own = append(own, e)
		case e.Before != e.After && (change.Spreads || !imports.Contained(language, e)):
			others = append(others, e)
		}
	}
	if others != nil {
		seen, err := c.Graph.Sees(t.ctx, language, files, slices.Concat(own, others))
		if err == nil { // without the graph, they are all shown
			others = slices.DeleteFunc(seen, func(e imports.Edit) bool { return slices.Contains(own, e) })
		}
	}

	if r.impossible = isGo && t.changesCgo(c, slices.Concat(own, others)); r.impossible {
		return r, t.ctx.Err()
	}
	for _, e := range slices.Concat(own, others) {
		text, existed := e.Before.Content()
		switch after, exists := e.After.Content(); {
		case !existed && !exists:
			continue
		case !existed && isGo:
			// No document can stand for a missing file. One that declares nothing is closest.
			text = goPackageClause.FindString(after)
		case !exists && !isGo && (language.HasRules() || t.Server.Imports == "none"):
			r.lost = append(r.lost, importName(e.Path))
		}
		r.overlays = append(r.overlays, t.Workspace.WithText(e.Path, text))
	}
	return r, t.ctx.Err()
}

// changesCgo reports whether some edits change what cgo generates. It runs on the
// files on disk, so the present C side would pass for the earlier one, and the
// errors that it causes for old ones.
func (t *task) changesCgo(c *job.Check, edits []imports.Edit) bool {
	edits = slices.DeleteFunc(edits, func(e imports.Edit) bool {
		before, _ := e.Before.Content()
		after, _ := e.After.Content()
		return before == after || !strings.Contains(before, `"C"`) && !strings.Contains(after, `"C"`)
	})
	if len(edits) == 0 {
		return false
	}
	server := imports.Server{Language: lang.Imports(t.Server.Imports), Handles: t.Server.Handles, Build: imports.Build{Tags: t.Install.BuildTags}}
	reach, err := c.Graph.Reach(t.ctx, server, edits)
	return err != nil || reach.Rebuild
}

var goPackageClause = lazy.Regexp(`(?ms)\A.*?^package\s+\w+`)

// importName is the name by which a file is imported, where that goes by its path.
func importName(file string) string {
	name, _, _ := strings.Cut(path.Base(file), ".")
	if dir := path.Dir(file); dir != "." && slices.Contains([]string{"__init__", "index", "mod"}, name) {
		return path.Base(dir)
	}
	return name
}

// aboutImport tells a failed import from an error in a use of what was imported,
// which often has its file's name.
var aboutImport = lazy.Regexp(`(?i)import|module|file not found`)

// withoutLostImports leaves out the failed imports of deleted files. Most servers
// resolve an import on the disk, and find it gone even in the past.
func (r rewind) withoutLostImports(d diagnosis) []messages.Diagnostic {
	if r.lost == nil || d.file == nil {
		return d.list
	}
	lines := position.NewMapper(d.file.Text)
	return slices.DeleteFunc(d.list, func(p messages.Diagnostic) bool {
		isAbout := func(name string) bool {
			return position.FindWord(lines.Line(p.Line-1), name) >= 0 && position.FindWord(p.Message, name) >= 0
		}
		return aboutImport.MatchString(p.Message) && slices.ContainsFunc(r.lost, isAbout)
	})
}

// earlierText is a file's text in the origin, given the one that it has.
func earlierText(changes []account.Change, path string, now imports.Text) imports.Text {
	if i := slices.IndexFunc(changes, func(c account.Change) bool { return c.Path == path }); i >= 0 {
		return changes[i].Origin(now)
	}
	return now
}
