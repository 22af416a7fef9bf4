package account

import (
	"slices"

	"github.com/lspfleet/lspfleet/messages"
)

// This file is for a caller that wants to hear of nothing but syntax errors before its review.

// MakeQuiet has a call wait only for the files that it wrote. It must end in [Account.DeliverSyntax] or [Account.Abandon].
func (c *Call) MakeQuiet() { c.isQuiet = true }

// hasCheckedWritten reports whether the servers that are at work have finished with a call's own files.
func (a *Account) hasCheckedWritten(c *Call) bool {
	for _, s := range a.servers {
		if !c.waitsOn(s) {
			continue
		}
		for path := range c.wrote {
			f := s.active[path]
			if f != nil && (f.progress.IsOpen() || s.pending.IsTracing()) {
				return false
			}
		}
	}
	return true
}

// DeliverSyntax is [Account.Deliver] with the new syntax errors alone. Nothing else counts as reported.
func (a *Account) DeliverSyntax(c *Call, finish func(*messages.Report)) messages.Report {
	a.close(c)
	isLeftOut := func(e entry) bool { return !e.isError() || !a.servers[e.server].IsSyntax(e.Diagnostic) }
	entries := slices.DeleteFunc(a.newDraft(c).entries, isLeftOut)
	entries = slices.DeleteFunc(soften(merge(entries), false), func(e entry) bool { return e.isReported() || !e.isError() })

	d := draft{Report: messages.Report{Status: messages.Skipped, Files: []messages.FileStatus{}, Diagnostics: []messages.Diagnostic{}}}
	d.list(entries)
	finish(&d.Report)
	a.markEntries(c, entries, len(d.Diagnostics))
	a.trim()
	return d.Report
}
