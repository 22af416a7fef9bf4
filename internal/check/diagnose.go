package check

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/account/reported"
	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/text/plain"
	"github.com/lspfleet/lspfleet/internal/tool/render"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file gets a server's diagnostics for the very texts that it has been sent. There
// are three ways, each in a file of its own: pull.go, push.go and lastpush.go.

// A diagnosis is what the server says of one file, unless that could not be read.
type diagnosis struct {
	Reading
	list      []messages.Diagnostic
	freshness messages.Freshness
	// sent is the list as the server sent it.
	sent []lsp.Diagnostic
	// skipped marks a file that the server does not check. It has an error, and no file.
	skipped bool
	// dialect says what the file is, if the server cannot read it. It then has no problems.
	dialect string
	// unproven marks a file in which the server missed the generic fault.
	unproven bool
	// isInNoProject marks a file that none of the workspace's projects has.
	isInNoProject bool
	// errorsOnly says that lesser problems were not looked for.
	errorsOnly bool
	// unresolved are the imports that the environment lacks.
	unresolved []string
	// agreements say whether the project's checker would share each of list.
	agreements map[messages.Diagnostic]reported.Agreement
}

// maxRepeats is how often a pull is repeated because the server was busy meanwhile.
// Some servers report each pull as work, and would never be trusted.
const maxRepeats = 2

// diagnose opens files and returns their diagnoses, in order. It takes no answer while
// the server is loading. If the server says nothing, it waits until the call's deadline.
func diagnose(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	diagnoses, view, err := diagnoseAsLoaded(c, files)
	if err != nil {
		return diagnoses, view, err
	}
	isOutdated, err := introduceHeaders(c, view, diagnoses)
	if err != nil || !isOutdated {
		return diagnoses, view, err
	}
	return diagnoseAsLoaded(c, files)
}

// diagnoseAsLoaded is [diagnose] with whatever flags the server has for a header.
func diagnoseAsLoaded(c *client, files []*workspace.File) ([]diagnosis, View, error) {
	repeats := 0
	for {
		state, err := c.state()
		if err != nil {
			return nil, View{}, err
		}
		pulls := c.Pulls(state.Providers)
		// A push can be known to be current only by a version that is newer than any change.
		renew := !pulls && c.Config.Diagnostics != config.DiagnosticsBarrier
		view, err := catchUp(c, files, renew)
		if err != nil {
			return nil, view, err
		}
		before, err := c.awaitLoaded()
		if err != nil {
			return nil, view, err
		}

		diagnoses := make([]diagnosis, len(view.Wanted))
		for i, document := range view.Wanted {
			diagnoses[i].Reading = document.Reading
		}
		done := true
		switch {
		case c.LastPushStands():
			err = takeLastPushes(c, view, diagnoses)
		case pulls:
			var wasIdle bool
			wasIdle, err = pullWhileIdle(c, view, diagnoses, before)
			repeats++
			done = wasIdle || repeats > maxRepeats
		default:
			done, err = collectPushes(c, view, diagnoses)
		}
		if err != nil || done {
			return diagnoses, view, err
		}
	}
}

// fill puts the server's list into a diagnosis.
func fill(c *client, d *diagnosis, list []lsp.Diagnostic, freshness messages.Freshness) {
	c.server.Progress()
	d.list = render.Diagnostics(d.File, c.Config.Name, list, c.Config.Limits.MaxMessageChars)
	d.sent = list
	d.freshness = freshness
	saysSkipped := func(found messages.Diagnostic) bool { return slices.Contains(c.Config.UncheckedCodes, found.Code) }
	if slices.ContainsFunc(d.list, saysSkipped) {
		*d = skippedBy(c.Config.Name, d.Path, c.Config.UncheckedReason)
	}
}

// skippedBy is the diagnosis of a file that a server does not check.
func skippedBy(server, path, why string) diagnosis {
	err := fail.New(messages.CodeUnavailable, "%s does not check %s: %s", server, plain.Path(path), why)
	err.Err = job.ErrUnchecked
	return diagnosis{Reading: Reading{Path: path, Err: err}, skipped: true}
}

func pathsOf(diagnoses []diagnosis) []string {
	paths := make([]string, len(diagnoses))
	for i, d := range diagnoses {
		paths[i] = d.Path
	}
	return paths
}
