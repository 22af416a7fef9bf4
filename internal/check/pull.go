package check

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file asks a server for diagnostics. A server may split them among several
// providers, and a file is clean only if each of its own says so.

const noProvider = "none of its providers of diagnostics is for this file; " +
	`correct the server's language_id, or set diagnostics = "push"`

// pullWhileIdle fills in the diagnoses of a view's wanted files. It reports whether the
// server has stayed idle since before. If not, its answers are in doubt.
func pullWhileIdle(c *client, view View, diagnoses []diagnosis, before State) (bool, error) {
	// Some servers check other files against a document's old text until it is pulled.
	for _, changed := range view.changedOthers() {
		if err := pull(c, []diagnosis{{Reading: changed.Reading}}, before.Providers, view.wantedFiles()); err != nil {
			return false, err
		}
	}
	if err := pull(c, diagnoses, before.Providers, view.wantedFiles()); err != nil {
		return false, err
	}
	for _, document := range view.Unchecked {
		c.server.MarkChecked(document.Version)
	}
	c.hasAnswered.Store(true)
	after, err := c.awaitLoaded()
	return after.BusyCount == before.BusyCount, err
}

// pull fills in diagnoses. It sends all pulls before it waits for any. The held files stay open.
func pull(c *client, diagnoses []diagnosis, registered []lsp.Registration, held []*workspace.File) error {
	requests := make([][]request, len(diagnoses))
	for i := range diagnoses {
		d := &diagnoses[i]
		if err := turnToOwner(c, d, held); err != nil {
			return err
		}
		if d.File != nil {
			requests[i] = sendPulls(c, d.File, registered)
		}
	}
	for i := range diagnoses {
		if diagnoses[i].File == nil {
			continue
		}
		if err := awaitPulls(c, &diagnoses[i], requests[i]); err != nil {
			return err
		}
	}
	return nil
}

// sendPulls starts the requests whose answers together are a file's diagnostics.
func sendPulls(c *client, f *workspace.File, registered []lsp.Registration) []request {
	var requests []request
	params := about(f)
	if own := c.Quirks.Pull; own != nil {
		for _, r := range own.Requests(params.TextDocument.URI) {
			requests = append(requests, c.send(r.Method, r.Params))
		}
		return requests
	}
	for _, identifier := range providersFor(f.Abs, c.Config.Language(f.Path), c.Capabilities.Diagnostic, registered) {
		params.Identifier = identifier
		requests = append(requests, c.send("textDocument/diagnostic", params))
	}
	return requests
}

func awaitPulls(c *client, d *diagnosis, requests []request) error {
	if len(requests) == 0 {
		*d = skippedBy(c.Config.Name, d.Path, noProvider)
		return nil
	}
	refusal, err := c.peek(requests[0])
	if err != nil {
		return err
	}
	if saysAny(refusal, c.Config.UncheckedErrors) {
		*d = skippedBy(c.Config.Name, d.Path, c.Config.UncheckedReason)
		return nil
	}

	decode := lsp.DecodePulled
	if own := c.Quirks.Pull; own != nil {
		decode = own.Decode
	}
	var all []lsp.Diagnostic
	for _, r := range requests {
		list, err := await(c, r, decode)
		if err != nil {
			return err
		}
		all = append(all, list...)
	}
	fill(c, d, all, messages.FreshnessPull)
	return nil
}

// providersFor names the providers of a file's diagnostics, each once. A server that has
// announced none is asked all the same: the operator chose to pull.
func providersFor(abs, languageID string, announced lsp.Provider, registered []lsp.Registration) []string {
	var names []string
	add := func(p lsp.Provider) {
		if p.Selector.Takes(abs, languageID) && !slices.Contains(names, p.Identifier) {
			names = append(names, p.Identifier)
		}
	}
	if announced.Offered || len(registered) == 0 {
		add(announced)
	}
	for _, r := range registered {
		add(r.Options)
	}
	return names
}
