package supervisor

import (
	"github.com/lspfleet/lspfleet/internal/account"
	"github.com/lspfleet/lspfleet/internal/engine/repair"
	"github.com/lspfleet/lspfleet/internal/engine/reports"
	"github.com/lspfleet/lspfleet/messages"
)

// This file gathers what a caller needs to add the repairs to its report, which it does itself.

// material is nil for a report with no error.
func (a *sessionActor) material(w *waiter, state reports.State, r *messages.Report) *repair.Material {
	first := repair.First(r.Diagnostics)
	if first == nil {
		return nil
	}
	m := &repair.Material{
		Workspace: a.spec.Workspace, Changes: a.account.Changes(), Written: w.Paths, Case: state.Case,
		Evidence: map[string][]account.Evidence{}, Servers: map[int]repair.Server{}, Allowance: &a.fixAllowance, Until: w.until,
		MaxJSONBytes: a.spec.Catalog.Limits.MaxOutputBytes, MaxTextBytes: a.spec.MaxReportBytes,
	}
	for _, i := range first {
		path := r.Diagnostics[i].Path
		m.Evidence[path] = a.account.Evidence(path)
	}
	for i := range a.servers {
		in := a.servers[i].instance
		if in != nil && in.phase == ready && in.drain == "" {
			m.Servers[i] = in.actor
		}
	}
	return m
}
