package lspfleet

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/engine/local"
	"github.com/lspfleet/lspfleet/messages"
)

// This file lets a host ask which checkers would judge a workspace.

// Checkers says which checkers would judge each project under dir, by which command, and
// what keeps any from that. It runs none of them, and nothing of the projects'.
func (e *Engine) Checkers(ctx context.Context, dir string) ([]messages.PlannedVerdict, error) {
	spec, err := local.Spec(driver.Choices{Root: dir}, e.local.Catalog)
	if err != nil {
		return nil, err
	}
	return e.local.Fleet.PlanVerdicts(ctx, spec)
}
