package supervisor

// This file keeps the choice of servers up with the disk. The callers read the projects' files, and
// the supervisor hears only that some answer has changed.

// reconsider is for the files that a call is about. It comes before the supervisor hears of them.
func (s *Session) reconsider(paths ...string) {
	hasChanged := s.spec.Catalog.Reconsider(paths...)
	if hasChanged {
		s.send(rerouted{})
	}
}

// reconsiderAll is for the calls that look at the whole workspace.
func (s *Session) reconsiderAll() {
	hasChanged := s.spec.Catalog.ReconsiderAll()
	if hasChanged {
		s.send(rerouted{})
	}
}

func (a *sessionActor) onRerouted() {
	if a.account != nil {
		a.account.Reroute()
	}
}
