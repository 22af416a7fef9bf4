package lspfleet

import "context"

// mainShare is the part of a workspace's source files that makes a language one of
// its main ones.
const mainShare = 0.1

// BeforeTurn is for the moment that an agent is given a task. It takes what has
// changed on disk as other people's work, and forgets commands that never ended.
//
// It returns the servers that check at least a tenth of the source files. If the
// host calls [Session.Start] for those while the model thinks, a first write seldom
// has to wait.
func (s *Session) BeforeTurn(ctx context.Context) (servers []string, err error) {
	c := s.spec.Catalog
	if len(c.Servers) == 0 {
		return nil, nil
	}
	s.commands.rescanOwed.Store(true)
	s.watch().Reset()
	total, counts := 0, make([]int, len(c.Servers))
	err = s.watch().Look(ctx, func(path string) {
		checkers := c.Checkers(path)
		total += min(len(checkers), 1)
		for _, server := range checkers {
			counts[server.Index]++
		}
	})
	for i, server := range c.Servers {
		if counts[i] > 0 && float64(counts[i]) >= mainShare*float64(total) {
			servers = append(servers, server.Name)
		}
	}
	return servers, err
}
