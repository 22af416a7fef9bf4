package service

import (
	"os"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang"
)

// This file gives each family the environment of its own agent. That comes with every request,
// so no record holds it.

// Environment is the part of this process's environment that its sessions are to have.
func Environment() []string { return lang.SessionEnvironment(os.Environ()) }

// DisownEnvironment is for a daemon that has the environment of the agent which happened to
// start it. A variable that another agent lacks is then not set for that agent's sessions.
// It must be called before the first request.
func (s *Service) DisownEnvironment() {
	if s.source.Joined {
		return // a worker goes by its own
	}
	for _, entry := range Environment() {
		name, _, _ := strings.Cut(entry, "=")
		s.unset = append(s.unset, name+"=")
	}
}

// adoptEnvironment closes a family's sessions if they were opened with another environment, as when
// an agent was resumed in another shell, or a neighbour's request opened them. They go on from their record.
func (s *Service) adoptEnvironment(f *family, own []string) {
	environment := lang.SessionEnvironment(slices.Concat(s.unset, own))
	s.mu.Lock()
	isSame := slices.Equal(f.environment, environment)
	s.mu.Unlock()
	if isSame {
		return
	}
	s.save(f)

	s.mu.Lock()
	defer s.mu.Unlock()
	if f.top != nil && !slices.Equal(f.environment, environment) {
		// The lock keeps a new session from opening beside the old, which would share its changes.
		_ = f.top.Close() // the engine's own close reports what is left
		f.forgetMembers()
	}
	f.environment = environment
}
