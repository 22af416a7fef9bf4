package supervisor

// Moved takes files that now hold other committed code for the writes of somebody
// else. Unlike what a rescan finds, such a text replaces the lines that a session
// had edited, and is not taken for a reworking of them.
func (s *Session) Moved(paths ...string) {
	s.fleet.subscribers.publish(changed{s, s.readWrites(paths, new(waiter)).changes}, nil)
}
