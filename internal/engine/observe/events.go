// Package observe carries what happens in an engine to the host's observer,
// logger and meters, without ever making an actor wait for them.
package observe

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel/metric"

	"github.com/lspfleet/lspfleet/messages"
)

// backlog is how many events may wait for a slow observer.
const backlog = 4096

// Events delivers events in order, from one goroutine.
type Events struct {
	observer func(messages.Event)
	logger   *slog.Logger
	// queue is nil, and there is no goroutine, if nobody listens.
	queue      chan messages.Event
	stop, done chan struct{}
	dropped    atomic.Int64

	latency      metric.Float64Histogram
	marks        metric.MeasurementOption
	registration metric.Registration
}

// NewEvents starts delivering. Either argument may be nil.
func NewEvents(observer func(messages.Event), logger *slog.Logger) *Events {
	e := &Events{observer: observer, logger: logger}
	if observer != nil || logger != nil {
		e.queue = make(chan messages.Event, backlog)
		e.stop = make(chan struct{})
		e.done = make(chan struct{})
		go e.pump()
	}
	return e
}

// Emit queues an event, or counts it as dropped.
func (e *Events) Emit(event messages.Event) {
	if e.queue == nil {
		return
	}
	event.Time = time.Now()
	select {
	case e.queue <- event:
	default:
		e.dropped.Add(1)
	}
}

// Dropped counts the events that found the queue full.
func (e *Events) Dropped() int64 { return e.dropped.Load() }

// Close delivers what is queued. It reports false if the observer has not
// finished with that by the time that ctx ends.
func (e *Events) Close(ctx context.Context) bool {
	if e.registration != nil {
		_ = e.registration.Unregister() // the gauges then read an empty fleet
	}
	if e.queue == nil {
		return true
	}
	close(e.stop)
	select {
	case <-e.done:
		return true
	case <-ctx.Done():
		return false
	}
}

func (e *Events) pump() {
	defer close(e.done)
	for {
		select {
		case event := <-e.queue:
			e.deliver(event)
		case <-e.stop:
			for range len(e.queue) {
				e.deliver(<-e.queue)
			}
			return
		}
	}
}

func (e *Events) deliver(event messages.Event) {
	if e.logger != nil {
		e.log(event)
	}
	if e.observer != nil {
		e.observer(event)
	}
}

func (e *Events) log(event messages.Event) {
	level := slog.LevelInfo
	if event.Kind == messages.EventCall {
		level = slog.LevelDebug
	} else if event.Error != nil {
		level = slog.LevelWarn
	}
	attrs := []slog.Attr{slog.String("session", event.SessionID)}
	optional := []slog.Attr{
		slog.String("server", event.Server),
		slog.String("cause", string(event.Cause)),
		slog.String("path", event.Path),
		slog.String("operation", event.Operation),
		slog.String("status", string(event.Status)),
	}
	for _, attr := range optional {
		if attr.Value.String() != "" {
			attrs = append(attrs, attr)
		}
	}
	if event.Unconfined {
		attrs = append(attrs, slog.Bool("unconfined", true))
	}
	if event.Error != nil {
		attrs = append(attrs, slog.String("error", event.Error.Error()))
	}
	e.logger.LogAttrs(context.Background(), level, "lspfleet: "+string(event.Kind), attrs...)
}
