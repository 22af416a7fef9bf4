package messages

// This file has what an engine says of its own load.

// Stats is a snapshot of an engine's fleet.
type Stats struct {
	Sessions int `json:"sessions"`
	// Actors counts the actors that are registered, of every kind.
	Actors int `json:"actors"`
	// Live counts the slots in use: servers that are starting, running or not
	// yet gone. Starting and Idle are among them.
	Live     int `json:"live"`
	Starting int `json:"starting"`
	Idle     int `json:"idle"`
	// Queued counts the servers that wait for a slot.
	Queued     int `json:"queued"`
	MaxServers int `json:"max_servers"`
	// PeakLive is the most that Live has been.
	PeakLive int `json:"peak_live"`
	// MemoryBytes sums each live server's last measured size, or an estimate
	// until it has one.
	MemoryBytes int64 `json:"memory_bytes"`
	// OwnMemoryBytes is the size of the engine's own process, where that counts in the budget.
	OwnMemoryBytes int64 `json:"own_memory_bytes,omitempty"`
	Starts         int64 `json:"starts"`
	// Discards counts the servers that have ended, evictions included.
	Discards map[Cause]int64 `json:"discards"`
	// DroppedEvents counts the events that the observer was too slow for.
	DroppedEvents int64 `json:"dropped_events"`
	// Unconfined says that the servers run with no sandbox, but for any wrapper.
	Unconfined bool `json:"unconfined,omitempty"`
	// Servers lists the live servers, oldest first.
	Servers []LiveServer `json:"servers"`
}

// A LiveServer is one slot in use.
type LiveServer struct {
	Name string `json:"name"`
	// Checker says that the slot is a checker's.
	Checker   bool   `json:"checker,omitempty"`
	SessionID string `json:"session_id"`
	Root      string `json:"root"`
	// PID is 0 while the server starts.
	PID         int   `json:"pid,omitempty"`
	Busy        bool  `json:"busy"`
	MemoryBytes int64 `json:"memory_bytes"`
}
