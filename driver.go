package lspfleet

import (
	"context"

	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/wire"
	"github.com/lspfleet/lspfleet/messages"
)

// This file makes the requests of [Session.Files] and [Session.Projects].

type projectCalls struct{ driver.Session }

func (c projectCalls) Files(ctx context.Context, dir string) ([]string, error) {
	reply, err := c.Do(ctx, wire.Files{Dir: wire.Text(dir)})
	return reply.Names, err
}

func (c projectCalls) Projects(ctx context.Context) ([]messages.Project, error) {
	reply, err := c.Do(ctx, wire.Projects{})
	return reply.Projects, err
}
