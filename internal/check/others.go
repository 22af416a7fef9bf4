package check

import (
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file has the strategies of other_files: how a server is asked about the files
// that were not written, which can be thousands. The third is in packages.go.

// diagnoseOthers is [diagnose] for files of which the errors will do.
func diagnoseOthers(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	if !c.Pulls(nil) || !c.TakesTexts() {
		return diagnoseOpen(c, files)
	}
	if c.Config.OtherFiles == config.OtherFilesClosed {
		return diagnoseClosed(c, files)
	}
	if c.asksByPackage() {
		return diagnosePackages(c, files)
	}
	return diagnoseOpen(c, files)
}

// diagnoseOpen opens as many files at a time as the server may hold.
func diagnoseOpen(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	// To reopen an overlay spoils the builds of the documents that include it.
	goesAlone := func(f *workspace.File) bool { return c.Quirks.Includes != nil && c.overlay(f.Path) != nil }
	var all []diagnosis
	var last View
	for _, batch := range batches(files, c.Config.Limits.MaxOpenDocuments, goesAlone) {
		diagnoses, view, err := diagnose(c, batch)
		if err != nil {
			return nil, view, err
		}
		all = append(all, diagnoses...)
		last = view
	}
	return all, last, nil
}

// batches splits files, in order, into those that can be checked together.
func batches(files []*workspace.File, size int, goesAlone func(*workspace.File) bool) [][]*workspace.File {
	var all [][]*workspace.File
	room := 0
	for _, f := range files {
		switch {
		case goesAlone(f):
			all = append(all, []*workspace.File{f})
			room = 0
		case room == 0:
			all = append(all, []*workspace.File{f})
			room = size - 1
		default:
			last := len(all) - 1
			all[last] = append(all[last], f)
			room--
		}
	}
	return all
}

// diagnoseClosed opens only the files that the server would judge by the wrong project,
// which spares it a new state of its projects for each of the others.
func diagnoseClosed(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	view, err := catchUp(c, nil, false)
	if err != nil {
		return nil, view, err
	}
	state, err := c.awaitLoaded()
	if err != nil {
		return nil, view, err
	}
	diagnoses := readUnopened(c, files)
	err = pull(c, diagnoses, state.Providers, nil)
	return diagnoses, view, err
}

// readUnopened reads files as the server sees them, without opening them.
func readUnopened(c *client, files []*workspace.File) []diagnosis {
	diagnoses := make([]diagnosis, len(files))
	for i, f := range files {
		reading := Reading{Path: f.Path, File: c.overlay(f.Path)}
		if reading.File == nil {
			reading.File, reading.Err = c.Workspace.Read(f.Path)
		}
		diagnoses[i].Reading = reading
	}
	return diagnoses
}
