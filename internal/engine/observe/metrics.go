package observe

import (
	"cmp"
	"context"
	"errors"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"

	"github.com/lspfleet/lspfleet/messages"
)

// This file gives the engine's statistics and latencies to OpenTelemetry.

// latencyBuckets run from a warm hover to a cold start, in seconds.
var latencyBuckets = []float64{0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30}

// Meter registers the instruments. All but latency are read from stats when the
// provider collects, so that none of the provider's code runs in an actor. It
// must be called before the first call.
func (e *Events) Meter(provider metric.MeterProvider, marks []attribute.KeyValue, stats func() messages.Stats) error {
	meter := provider.Meter("github.com/lspfleet/lspfleet")
	var errs []error
	gauge := func(name, unit, description string) metric.Int64ObservableGauge {
		g, err := meter.Int64ObservableGauge(name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return g
	}
	counter := func(name, unit, description string) metric.Int64ObservableCounter {
		c, err := meter.Int64ObservableCounter(name, metric.WithUnit(unit), metric.WithDescription(description))
		errs = append(errs, err)
		return c
	}
	sessions := gauge("lspfleet.sessions", "{session}", "Open sessions.")
	live := gauge("lspfleet.servers.live", "{server}", "Slots in use.")
	queued := gauge("lspfleet.servers.queued", "{server}", "Servers that wait for a slot.")
	memory := gauge("lspfleet.servers.memory", "By", "Memory of the live servers.")
	starts := counter("lspfleet.servers.starts", "{server}", "Slots granted.")
	discards := counter("lspfleet.servers.discards", "{server}", "Servers that have ended, by cause.")
	dropped := counter("lspfleet.events.dropped", "{event}", "Events that the observer was too slow for.")

	latency, err := meter.Float64Histogram("lspfleet.call.duration",
		metric.WithUnit("s"),
		metric.WithDescription("Time from a call to its answer."),
		metric.WithExplicitBucketBoundaries(latencyBuckets...))
	errs = append(errs, err)
	if err := errors.Join(errs...); err != nil {
		return err
	}
	e.latency = latency
	e.marks = metric.WithAttributes(marks...)
	collect := func(_ context.Context, o metric.Observer) error {
		s := stats()
		o.ObserveInt64(sessions, int64(s.Sessions), e.marks)
		o.ObserveInt64(live, int64(s.Live), e.marks)
		o.ObserveInt64(queued, int64(s.Queued), e.marks)
		o.ObserveInt64(memory, s.MemoryBytes, e.marks)
		o.ObserveInt64(starts, s.Starts, e.marks)
		o.ObserveInt64(dropped, s.DroppedEvents, e.marks)
		for cause, n := range s.Discards {
			o.ObserveInt64(discards, n, e.marks, metric.WithAttributes(attribute.String("cause", string(cause))))
		}
		return nil
	}
	e.registration, err = meter.RegisterCallback(collect, sessions, live, queued, memory, starts, discards, dropped)
	return err
}

// Call records the outcome of a call, on the caller's goroutine.
func (e *Events) Call(event messages.Event) {
	e.Emit(event)
	if e.latency == nil {
		return
	}
	outcome := cmp.Or(string(event.Status), "ok")
	if event.Error != nil {
		outcome = string(event.Error.Code)
	}
	// The caller's context may have ended, and a provider would drop the value.
	e.latency.Record(context.Background(), event.Duration.Seconds(), e.marks,
		metric.WithAttributes(attribute.String("operation", event.Operation), attribute.String("outcome", outcome)))
}
