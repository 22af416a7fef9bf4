package actors

import (
	"github.com/lspfleet/lspfleet/internal/lang"
	"io/fs"

	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/messages"
)

// diagnoseProjectFile finds the errors of a file that configures a project, which
// a server does not take as a document.
func (t *task) diagnoseProjectFile(path string, c *job.Check) (d diagnosis, err error) {
	d.path = path
	if d.file, d.err = t.Workspace.Read(path); c.Rewind {
		text, existed := earlierText(c.Changes, path, imports.TextOf(d.file, d.err)).Content()
		if d.file, d.err = t.Workspace.WithText(path, text), nil; !existed {
			d.file, d.err = nil, fs.ErrNotExist
		}
	}
	if d.file == nil {
		return d, nil
	}
	problems, _ := lang.ProjectProblems(path, d.file.Text)
	for _, p := range problems {
		d.list = append(d.list, messages.Diagnostic{
			Path: path, Range: messages.Range{Line: p.Line, Column: p.Column, EndLine: p.Line, EndColumn: p.Column},
			Severity: messages.SeverityError, Message: plain.Line(p.Message, t.Server.Limits.MaxMessageChars), Source: "lspfleet", Code: "syntax",
		})
	}
	if d.list == nil && t.Install.TSC != "" && imports.IsTSConfig(path) {
		d.list, err = t.tsconfigErrors(d.file)
	}
	return d, err
}
