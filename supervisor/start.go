package supervisor

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lspfleet/lspfleet/actors"
	"github.com/lspfleet/lspfleet/internal/config/catalog"
	"github.com/lspfleet/lspfleet/internal/engine/budget"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/messages"
)

// This file starts a server: it finds the program, asks the approver, asks the fleet for a
// slot, and spawns the server's actor.

// place says where a server runs.
func (a *sessionActor) place(server *serverState) toolchain.Place {
	index := server.config.Index
	if a.scratches[index] == nil {
		a.scratches[index] = a.fleet.host.Store.NewDir()
	}
	return toolchain.Place{Root: a.root(), Workspace: a.spec.Workspace, Scratch: a.scratches[index].Path()}
}

func (a *sessionActor) prepare(server *serverState) {
	s, place := a.Session, a.place(server)
	ctx, cancel := context.WithCancel(s.ctx)
	in := &instance{server: server, callID: server.waiting[0].ID, cancelPrepare: cancel}
	server.instance = in
	s.routines.Go(func() {
		defer cancel()
		install, err := s.findAndApprove(ctx, server.config, place)
		s.send(prepared{in, install, err})
	})
}

// find finds a server's program, and all that it needs.
func (s *Session) find(ctx context.Context, server *catalog.Server, place toolchain.Place) (toolchain.Install, error) {
	place.Untrusted = s.roots()
	place.Variables = s.spec.Variables
	return s.fleet.finder.Find(ctx, server.Server, place)
}

func (s *Session) findAndApprove(ctx context.Context, server *catalog.Server, place toolchain.Place) (toolchain.Install, *messages.Error) {
	install, err := s.find(ctx, server, place)
	if errors.Is(err, toolchain.ErrNotFound) {
		how := ""
		if server.Install != "" {
			how = " (" + server.Install + ")"
		}
		return install, fail.New(messages.CodeUnavailable,
			"%s: %w. Fall back to search; the operator can install it%s, or give its absolute path as command", server.Name, err, how)
	}
	if err != nil {
		return install, fail.New(messages.CodeUnavailable, "%s: %w", server.Name, err)
	}
	return install, s.approve(ctx, messages.Approval{Server: server.Name, Program: install.Program, Args: install.Args})
}

// approve gets leave to run a program, where the safety is strict.
func (s *Session) approve(ctx context.Context, start messages.Approval) *messages.Error {
	if !s.spec.Catalog.Strict {
		return nil
	}
	approver := s.fleet.host.Approver
	if approver == nil {
		return fail.New(messages.CodeDenied, `%s may not start: safety is "strict" and the host has set no approver. `+
			`Fall back to search; the host can pass one, or the operator can choose "standard"`, start.Server)
	}
	start.SessionID = s.id
	start.Root = s.root()
	start.Unconfined = s.fleet.host.Unconfined()
	start.Args = slices.Clone(start.Args)
	if err := approver(ctx, start); err != nil {
		return fail.New(messages.CodeDenied, "the host did not approve the start of %s (%w); fall back to search", start.Server, err)
	}
	return nil
}

func (a *sessionActor) onPrepared(m prepared) {
	in, server := m.instance, m.instance.server
	if server.instance != in {
		return
	}
	if m.err != nil {
		server.instance = nil
		server.lastError = m.err.Error()
		a.refuseWaiting(server, m.err)
		return
	}
	server.build = buildOf(m.install)
	in.phase = queued
	in.install = m.install
	in.ticket = a.newTicket(programOf(server.config))
	if a.templateFor != nil {
		a.tellFleet(budget.SpareWanted, in.ticket)
		return
	}
	in.rank = a.rankOfServer(server)
	a.fleet.send(slotNews{Kind: budget.Wanted, Ticket: in.ticket, Rank: in.rank})
}

func programOf(server *catalog.Server) budget.Program {
	return budget.Program{Name: server.Name, Index: server.Index, MemoryLimitMB: server.Limits.MemoryLimitMB}
}

// cancelStart gives up an instance that has no process yet.
func (a *sessionActor) cancelStart(in *instance) {
	in.cancelPrepare()
	in.server.instance = nil
	if in.ticket != nil {
		a.tellFleet(budget.Free, in.ticket)
	}
}

// wipeAfter is the run of crashes that casts doubt on a scratch.
const wipeAfter = 2

func (a *sessionActor) spawnServer(in *instance) {
	s, server := a.Session, in.server
	needsWipe := server.crashes >= wipeAfter
	if needsWipe {
		server.crashes = 0
	}
	server.starts++
	in.phase = starting
	in.spawnedAt = time.Now()
	in.startTimer = s.after(seconds(server.config.Limits.StartTimeoutSeconds), startExpired{in})
	in.actor = actors.Spawn(s.ctx, a.context, job.Launch{
		SessionID: s.id, Catalog: s.spec.Catalog, Server: server.config, Install: in.install, Workspace: s.spec.Workspace,
		Backend: s.fleet.host.Backend, Trees: &s.fleet.trees, Variables: s.spec.Variables,
		Scratch: s.scratches[server.config.Index], Wipe: needsWipe, Flat: s.isWarming,
		TemplateFor: s.templateFor, UserCaches: s.fleet.host.UserCaches(),
		Routines: &s.routines, Notify: func(n job.Notice) { s.send(serverNotice{in, n}) },
	})
}

func (a *sessionActor) onStarted(in *instance, m job.Started) {
	if in.phase != starting {
		return
	}
	in.phase = ready
	in.guard = m.Guard
	in.startTimer.Stop()
	a.fleet.send(slotNews{Kind: budget.Started, Ticket: in.ticket, PID: m.PID})
	a.fleet.host.Events.Emit(a.serverEvent(messages.EventStarted, in, m.PID))
	for _, c := range in.calls {
		a.submit(in, c)
	}
}

func (a *sessionActor) serverEvent(kind messages.EventKind, in *instance, pid int) messages.Event {
	e := a.event(kind)
	e.Server = in.server.config.Name
	e.PID = pid
	e.CallID = in.callID
	e.Cause = in.cause
	e.Error = in.err
	return e
}
