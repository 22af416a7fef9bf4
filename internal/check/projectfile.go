package check

import (
	"cmp"
	"io/fs"
	"path/filepath"

	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lang/common/quirks"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file finds the errors of a file that configures a project. A server does not take
// such a file as a document, so its language is asked.

func diagnoseProjectFile(c *client, path string, order *job.Check) (diagnosis, error) {
	d := diagnosis{Reading: readProjectFile(c.Workspace, path, order)}
	if d.File == nil {
		return d, nil
	}
	maxChars := c.Config.Limits.MaxMessageChars
	d.list = syntaxErrors(d.File, maxChars)
	if len(d.list) > 0 || c.Quirks.JudgeProjectFile == nil {
		return d, nil
	}
	list, err := c.Quirks.JudgeProjectFile(quirks.ProjectFile{
		File:            d.File,
		Root:            c.Workspace.Root,
		Install:         c.Install,
		TempDir:         filepath.Dir(c.scratch.Path()),
		MaxMessageChars: maxChars,
		Run:             c.server.RunHelper,
	})
	if err != nil {
		// A helper that was killed with its server is no reason to refuse the call.
		return d, cmp.Or(c.ctx.Err(), err)
	}
	d.list = list
	return d, nil
}

// readProjectFile reads a file as it is, or as it was if the check is of the baseline.
func readProjectFile(w *workspace.Workspace, path string, order *job.Check) Reading {
	f, err := w.Read(path)
	if !order.InBaseline {
		return Reading{Path: path, File: f, Err: err}
	}
	text, existed := baselineText(order.Changes, path, imports.TextOf(f, err)).Content()
	if !existed {
		return Reading{Path: path, Err: fs.ErrNotExist}
	}
	return Reading{Path: path, File: w.WithText(path, text)}
}

func syntaxErrors(f *workspace.File, maxChars int) []messages.Diagnostic {
	var list []messages.Diagnostic
	problems, _ := lang.ProjectProblems(f.Path, f.Text)
	for _, p := range problems {
		list = append(list, messages.Diagnostic{
			Path:     f.Path,
			Range:    messages.Range{Line: p.Line, Column: p.Column, EndLine: p.Line, EndColumn: p.Column},
			Severity: messages.SeverityError,
			Source:   "lspfleet",
			Code:     "syntax",
			Message:  plain.Line(p.Message, maxChars),
		})
	}
	return list
}
