package lspfleet

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/driver"
	"github.com/lspfleet/lspfleet/internal/engine/job"
	"github.com/lspfleet/lspfleet/internal/engine/local"
	"github.com/lspfleet/lspfleet/internal/engine/observe"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/fail"
	"github.com/lspfleet/lspfleet/messages"
	"github.com/lspfleet/lspfleet/sandbox"
	"github.com/lspfleet/lspfleet/supervisor"
)

// This file makes an engine from a configuration and a host's options, and closes it.

// An Engine runs the servers of any number of sessions within one budget. A
// host needs only one.
type Engine struct {
	local local.Engine
	close func() error
}

// An Option is a choice of the host's, for [New].
type Option func(*options)

type options struct {
	job.Host
	logger   *slog.Logger
	observer func(messages.Event)
	meters   metric.MeterProvider
	marks    []attribute.KeyValue
}

// WithLogger logs the configuration's warnings and every event. By default
// nothing is logged.
func WithLogger(logger *slog.Logger) Option { return func(o *options) { o.logger = logger } }

// WithBackend replaces the sandbox that the configuration chooses.
func WithBackend(backend sandbox.Backend) Option { return func(o *options) { o.Backend = backend } }

// WithApprover sets who decides on each start of a server when safety is
// "strict". An error denies it. The approver must return when ctx ends.
func WithApprover(approver func(ctx context.Context, start messages.Approval) error) Option {
	return func(o *options) { o.Approver = approver }
}

// WithObserver has events delivered, in order, on one goroutine. Those that a
// slow observer has no time for are dropped and counted in [Engine.Stats].
func WithObserver(observer func(messages.Event)) Option {
	return func(o *options) { o.observer = observer }
}

// WithOwnMemory counts this process's Go memory in fleet.max_memory_mb. It is for a program that does
// little but run one engine. In any other, the host's own data would crowd out the servers.
func WithOwnMemory() Option { return func(o *options) { o.CountsOwnMemory = true } }

// WithMeterProvider reports OpenTelemetry metrics.
func WithMeterProvider(provider metric.MeterProvider) Option {
	return func(o *options) { o.meters = provider }
}

// WithMetricAttributes adds attributes to every metric, which tell this engine from
// others.
func WithMetricAttributes(attributes ...attribute.KeyValue) Option {
	return func(o *options) { o.marks = append(o.marks, attributes...) }
}

// New checks cfg and makes an engine. It starts no process, and removes the
// scratch that a killed host has left.
func New(cfg Config, opts ...Option) (*Engine, error) {
	servers, host, err := resolve(cfg)
	if err != nil {
		return nil, config.Error("configuration", err)
	}
	o := options{Host: host}
	for _, opt := range opts {
		opt(&o)
	}
	if o.Backend == nil {
		o.Backend = host.Backend
	}
	o.Store, err = scratch.Open(o.Budget.ScratchDir, o.Budget.CacheDir)
	if err != nil {
		return nil, fail.From(err, messages.CodeUnavailable)
	}
	if o.logger != nil {
		for _, warning := range cfg.Warnings {
			o.logger.Warn("lspfleet: " + warning)
		}
	}
	o.Events = observe.NewEvents(o.observer, o.logger)

	e := &Engine{local: local.Engine{Fleet: supervisor.NewFleet(o.Host), Catalog: servers}}
	e.close = sync.OnceValue(func() error { return closeAll(e.local.Fleet, o.Host) })
	if o.meters != nil {
		if err := o.Events.Meter(o.meters, o.marks, e.Stats); err != nil {
			_ = e.Close() // nothing has run
			return nil, fail.New(messages.CodeInvalidArgument, "the meter provider refused an instrument (%w); pass another, or none", err)
		}
	}
	return e, nil
}

// NewSession opens a session whose root is dir for life. It starts no process.
func (e *Engine) NewSession(dir string, opts ...SessionOption) (*Session, error) {
	return Drive(e.local.Open, dir, opts...)
}

// Warm runs the servers on a checkout that the operator trusts, and freezes
// their caches. Sessions that start a server afterwards see those copy-on-write,
// whatever their root. With fleet.cache_dir set, later engines do too.
func (e *Engine) Warm(ctx context.Context, dir string) error {
	spec, err := local.Spec(driver.Choices{Root: dir}, e.local.Catalog.Patient())
	if err != nil {
		return err
	}
	return e.local.Fleet.Warm(ctx, spec)
}

// Stats takes a snapshot of the fleet.
func (e *Engine) Stats() messages.Stats { return e.local.Fleet.Stats() }

// Load is [Engine.Stats] without Actors, which take most of its time to count. Use it
// to choose among engines.
func (e *Engine) Load() messages.Stats { return e.local.Fleet.Load() }

// Close ends every session. It returns when every process, goroutine and scratch
// folder is gone, or with an error if that takes more than about half a minute.
func (e *Engine) Close() error { return e.close() }

// observerGrace is how long a close waits for the observer's last events.
const observerGrace = 5 * time.Second

func closeAll(fleet *supervisor.Fleet, host job.Host) error {
	err := fleet.Close()
	if left := host.Store.Close(); left != nil && err == nil {
		err = fail.New(messages.CodeUnavailable, "the scratch could not be removed (%w); the next engine will try again", left)
	}
	ctx, cancel := context.WithTimeout(context.Background(), observerGrace)
	defer cancel()
	hasReturned := host.Events.Close(ctx)
	if !hasReturned && err == nil {
		err = fail.New(messages.CodeTimeout, "the observer had not returned after %v; make it return promptly", observerGrace)
	}
	return err
}
