package local

import "context"

// mainShare is the part of a workspace's source files that makes a language one of
// its main ones.
const mainShare = 0.1

// BeforeTurn takes the disk as it is, and returns the servers of the main languages.
func (s *Session) BeforeTurn(ctx context.Context) (servers []string, err error) {
	c := s.spec.Catalog
	if c.IsEmpty() {
		return nil, nil
	}
	s.commands.rescanOwed.Store(true)
	s.watch().Reset()
	s.EndCommands()
	total, counts := 0, make([]int, len(c.Servers))
	err = s.watch().Look(ctx, func(path string) {
		checkers := c.ServersFor(path)
		total += min(len(checkers), 1)
		for _, server := range checkers {
			counts[server.Index]++
		}
	})
	if err == nil {
		err = s.DropUndoneChanges()
	}
	for i, server := range c.Servers {
		if counts[i] > 0 && float64(counts[i]) >= mainShare*float64(total) {
			servers = append(servers, server.Name)
		}
	}
	return servers, err
}
