package check

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/imports"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file has each file judged by the project that owns it.
//
// A server looks for a file's own project only as the file is opened. At other times any loaded project that has the
// file will do, and what is loaded differs from one check to the next. Another project's settings give other errors,
// which would pass for new ones. A file that no project names gets guessed settings, unless its importer is open.

// A judge is the project that a server says it would judge a file by.
type judge struct {
	// isKnown is false if the server would not say.
	isKnown bool
	// project is the absolute path of its file, or "" if the settings are guessed.
	project string
}

// turnToOwner leaves the server about to judge a file by its owner. It may change its mind with any other request,
// so the file's pull must be the next. The held files stay open.
func turnToOwner(c *client, d *diagnosis, held []*workspace.File) error {
	if c.owners == nil || d.File == nil {
		return nil
	}
	owner := c.owners.Of(c.Workspace, d.Path)
	isOwner := func(j judge) bool {
		// Servers differ over the case of a drive's letter.
		return owner != "" && strings.EqualFold(j.project, filepath.ToSlash(c.Workspace.Abs(owner)))
	}
	if owner != "" {
		first, err := askJudge(c, d.File)
		if err != nil || !first.isKnown || isOwner(first) {
			return err
		}
	}
	entrance, err := c.entrance(d.Path)
	if err != nil || !entrance.HasProjects {
		return err
	}

	wanted := slices.Clone(held)
	if entrance.Through != "" {
		wanted = append(wanted, c.named(entrance.Through))
	}
	wanted = append(wanted, c.named(d.Path))
	view, err := c.sync(wanted...)
	if err != nil {
		return err
	}
	document := view.Wanted[len(wanted)-1]
	d.Reading = document.Reading
	if d.File == nil {
		return nil
	}
	second, err := askJudge(c, d.File)
	d.isInNoProject = second.isKnown && second.project == ""
	if err != nil || d.isInNoProject || isOwner(second) {
		return err
	}
	// It may have been open already. The sync only waits until the server has been told.
	c.server.Reopen(document.Path, document.Version)
	_, err = c.sync(wanted...)
	return err
}

func askJudge(c *client, f *workspace.File) (judge, error) {
	question := c.owners.Request(lsp.URI(f.Abs))
	r := c.send(question.Method, question.Params)
	refusal, err := c.peek(r)
	if err != nil || refusal != nil {
		return judge{}, err
	}
	c.server.Progress()
	project, err := await(c, r, c.owners.Decode)
	return judge{isKnown: err == nil, project: project}, err
}

func (c *client) entrance(path string) (imports.Entrance, error) {
	if c.graph == nil {
		return imports.Entrance{}, nil
	}
	return c.graph.Entrance(c.ctx, lang.Imports(c.Config.Imports), path)
}

// introduceHeaders is for headers that have errors. Until the server has checked a file that includes one, it borrows
// the flags of any file with a like name. It reports whether the diagnoses must be asked for again.
func introduceHeaders(c *client, view View, diagnoses []diagnosis) (isOutdated bool, err error) {
	if c.Quirks.Includes == nil {
		return false, nil
	}
	isError := func(d messages.Diagnostic) bool { return d.Severity == messages.SeverityError }
	var headers []Document
	for i, d := range diagnoses {
		_, isIntroduced := c.introduced.Load(d.Path)
		if isIntroduced || !c.Quirks.Includes.IsHeader(d.Path) || !slices.ContainsFunc(d.list, isError) {
			continue
		}
		entrance, err := c.entrance(d.Path)
		if err != nil {
			return false, err
		}
		if entrance.Through == "" {
			continue
		}
		if _, _, err := diagnoseAsLoaded(c, []*workspace.File{c.named(entrance.Through)}); err != nil {
			return false, err
		}
		c.introduced.Store(d.Path, true)
		headers = append(headers, view.Wanted[i])
	}
	for _, header := range headers {
		c.server.Reopen(header.Path, header.Version)
	}
	return len(headers) > 0, nil
}
