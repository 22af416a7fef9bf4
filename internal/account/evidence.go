package account

import (
	"github.com/lspfleet/lspfleet/internal/lsp"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file hands out what the servers said of a file in their own form, which has more than a problem keeps.

// Evidence is one server's last answer about a file. It never changes.
type Evidence struct {
	Server int
	File   *workspace.File
	Sent   []lsp.Diagnostic
	// IsNew says that no file has changed since, nor has a report had it. The places that an older one names in
	// other files may have moved.
	IsNew bool
}

// Evidence lists the answers about a file that hold a problem of the session's. Any other may be about an earlier
// text, since nothing watches its file. For a report, call it before that is delivered in full.
func (a *Account) Evidence(path string) []Evidence {
	var all []Evidence
	for _, s := range a.servers {
		f := s.active[path]
		if f == nil || !s.isCurrent(f) || !f.findings.Counts() || f.findings.Seen == nil || f.findings.Err != nil {
			continue
		}
		isNew := f.findings.News.IsChecked && f.ownChanges == s.ownChanges && f.othersChanges == s.othersChanges
		all = append(all, Evidence{Server: s.index, File: f.findings.Seen, Sent: f.findings.Sent, IsNew: isNew})
	}
	return all
}
