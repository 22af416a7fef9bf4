package actorkit

import "sync"

// A Group is a [sync.WaitGroup] that may be added to while it is waited for:
// an actor can still be handling a message when its owner starts to clean up.
// The zero value is ready.
type Group struct {
	mu      sync.Mutex
	closed  bool
	running sync.WaitGroup
}

// Go runs f in a goroutine, or reports false if the group is closed.
func (g *Group) Go(f func()) bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.closed {
		g.running.Go(f)
	}
	return !g.closed
}

// Close refuses further goroutines and waits for those that run.
func (g *Group) Close() {
	g.mu.Lock()
	g.closed = true
	g.mu.Unlock()
	g.running.Wait()
}
