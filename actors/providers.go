package actors

import (
	"slices"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/messages"
)

// This file decides whom diagnostics are pulled from. A server may split them
// among several providers, and a file is clean only if each of its own says so.

// maxProviders bounds the requests that one file costs.
const maxProviders = 32

// applyTo heeds only pull diagnostics. Watchers need no record, since every
// server is told of every change.
func (r *registered) applyTo(a *diagnosticsActor) {
	// Tasks hold the old list. A registration replaces one with the same id.
	a.providers = slices.DeleteFunc(slices.Clone(a.providers), func(p lsp.Registration) bool {
		same := func(other lsp.Registration) bool { return other.ID == p.ID && other.Method == p.Method }
		return slices.ContainsFunc(r.Removed, same) || slices.ContainsFunc(r.Added, same)
	})
	for _, added := range r.Added {
		if added.Method != "textDocument/diagnostic" {
			continue
		}
		if len(a.providers) == maxProviders {
			a.fail(messages.CauseLimit, messages.CodeLimitExceeded, "registered more than %d providers of diagnostics", maxProviders)
			return
		}
		// A pull that is under way has left this one out.
		a.providers, a.busyCount = append(a.providers, added), a.busyCount+1
	}
	wake(&a.changed)
}

// pulls reports whether diagnostics are asked for, or else waited for.
func (l *shared) pulls(registered []lsp.Registration) bool {
	if l.Server.Diagnostics == config.DiagnosticsAuto {
		return l.capabilities.Diagnostic.Offered || len(registered) > 0
	}
	return l.Server.Diagnostics != config.DiagnosticsPush && !l.keepsLastWord()
}

// identifiers names the providers of a file's diagnostics, each once. A server
// that has announced none is asked all the same: the operator chose to pull.
func (l *shared) identifiers(f *workspace.File, registered []lsp.Registration) (names []string) {
	add := func(p lsp.Provider) {
		if p.Selector.Takes(f.Abs, l.Server.Language(f.Path)) && !slices.Contains(names, p.Identifier) {
			names = append(names, p.Identifier)
		}
	}
	if l.capabilities.Diagnostic.Offered || len(registered) == 0 {
		add(l.capabilities.Diagnostic)
	}
	for _, r := range registered {
		add(r.Options)
	}
	return names
}
