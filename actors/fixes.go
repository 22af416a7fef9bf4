package actors

import (
	"time"

	"github.com/lspfleet/lspfleet/internal/check"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/lsp"
)

// This file has the one call that the supervisor does not keep. It has no deadline to miss and no
// failure to report, so it can never have a server discarded.

// AskFixes asks a server that has started for quick fixes. The channel is nil if it cannot be asked.
// Nobody need wait for the answer.
func (s *Server) AskFixes(errors []check.Fixable, until time.Time) <-chan [][]lsp.Fix {
	c := &call{shared: s.shared, order: new(job.Call)}
	// After a breach it may have read a secret. The next real call discards it.
	if c.ctx.Err() != nil || c.guard.Breach() != "" || !c.setting.BeginFixes() {
		return nil
	}
	answer := make(chan [][]lsp.Fix, 1)
	c.spawn(func() {
		fixes := check.Fixes(c.ctx, c, c.setting, errors, until)
		c.root.Send(c.documents, leave{c})
		answer <- fixes
	})
	return answer
}
