package cluster

import (
	"encoding/json"
	"strconv"

	"github.com/nats-io/nats.go"

	"github.com/lspfleet/lspfleet/cluster/internal/link"
	"github.com/lspfleet/lspfleet/cluster/internal/subject"
)

// This file is a worker's side of a search.

// A warmRoot is a root in which the worker has sessions. Its files are in the page
// cache, and the sessions there hear of each other's writes.
type warmRoot struct {
	sessions     int
	subscription *nats.Subscription
}

// Status is what the worker tells its clients.
func (w *Worker) Status() WorkerStatus {
	stats := w.engine.Load()
	w.mu.Lock()
	defer w.mu.Unlock()
	return WorkerStatus{
		Name:        w.name,
		Protocol:    link.Protocol,
		Roots:       w.roots,
		Draining:    w.drained != nil,
		Sessions:    stats.Sessions,
		Live:        stats.Live,
		Idle:        stats.Idle,
		Queued:      stats.Queued,
		MaxServers:  stats.MaxServers,
		MemoryBytes: stats.MemoryBytes,
		Unconfined:  stats.Unconfined,
	}
}

func (w *Worker) makeOffers() {
	for {
		select {
		case <-w.stop:
			return
		case m := <-w.searches:
			group, client := subject.Parse(m.Subject)
			n, _ := strconv.ParseUint(string(m.Data), 10, 64) // no search has the number 0
			o := offer{WorkerStatus: w.Status(), ID: w.id}
			w.mu.Lock()
			if root := w.warm[group]; root != nil {
				o.Here = root.sessions
			}
			w.mu.Unlock()
			data, _ := json.Marshal(o)                                // its fields always encode
			_ = w.conn.Publish(client.Reply(subject.Search, n), data) // the client does without
		}
	}
}

// enter counts a session in a root, and reports whether there is room for it.
func (w *Worker) enter(group subject.Group) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.sessions >= w.maxSessions {
		return false
	}
	if w.warm[group] == nil {
		// Without it the worker is only not preferred.
		subscription, _ := w.conn.ChanSubscribe(subject.AnyClient.Find(group), w.searches)
		w.warm[group] = &warmRoot{subscription: subscription}
	}
	w.sessions++
	w.warm[group].sessions++
	return true
}

func (w *Worker) exit(group subject.Group) {
	w.mu.Lock()
	defer w.mu.Unlock()
	root := w.warm[group]
	w.sessions--
	root.sessions--
	if root.sessions == 0 {
		delete(w.warm, group)
		_ = root.subscription.Unsubscribe() // it fails only if there is none
	}
}
