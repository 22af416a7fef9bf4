package service

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/lspfleet/lspfleet"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/owner"
	"github.com/lspfleet/lspfleet/cmd/lspfleet/internal/project"
	"github.com/lspfleet/lspfleet/messages"
)

// This file runs the lsp tool for an agent. The agent's MCP server and its hook are separate
// processes, so a call is matched with the hook's session, whose servers it then shares.

// An announcement is a hook's word that an agent is about to make a call.
type announcement struct {
	memberKey
	query messages.Query
}

// maxAnnounced bounds the announcements of calls that never come.
const maxAnnounced = 32

// queryOf reads as much of a call's arguments as is valid. The tool refuses the rest.
func queryOf(r Request) (q messages.Query) {
	_ = json.Unmarshal(r.Arguments, &q)
	return q
}

// note keeps what a hook's request says of its agent.
func (f *family) note(r Request, key memberKey) {
	if r.Agent == "" {
		f.root = r.Workspace
	}
	if r.Op == BeforeCall {
		dropped := max(0, len(f.announced)-maxAnnounced+1)
		f.announced = append(f.announced[dropped:], announcement{key, queryOf(r)})
	}
}

// call runs the tool, in the session of the agent's hook if that is certain, and in
// the worktree that the agent is asking about.
func (s *Service) call(ctx context.Context, engine Engine, r Request) (messages.Result, error) {
	home, own := r.Workspace, r.Session
	r, err := s.route(r)
	if err != nil {
		return messages.Result{}, err
	}
	f := s.acquire(r.Session)
	defer s.release(f)
	// An agent may pass fewer variables to its tool than to its hook, so a hook's session keeps its own.
	if r.Session == own {
		s.adoptEnvironment(f, r.Environment)
	}
	m, err := s.member(f, engine, r, r.Workspace)
	if err != nil {
		return messages.Result{}, err
	}
	tool := m.Tool()
	if tool == nil && s.isOff() {
		return messages.Result{}, s.noServer()
	}
	if r.Rescan && !m.watched.Load() {
		// A rescan that fails discards the servers, so the answer is still fresh.
		m.rescans.do(func() bool { return m.Rescan(ctx) == nil })
	}
	if tool == nil {
		// With checkers alone a model is offered no tool, but the command still asks them.
		return m.Query(ctx, queryOf(r))
	}
	result, err := tool.Call(ctx, r.Arguments)
	if r.Workspace != home {
		result.Note = strings.TrimSpace(fmt.Sprintf("this is about the worktree %q, and paths start there\n%s", r.Workspace, result.Note))
	}
	return result, err
}

// route chooses the session and the checkout for a call. The query's own path counts most,
// then where the agent's hook last was, and then the folder of the agent's process.
func (s *Service) route(r Request) (Request, error) {
	home := r.Workspace
	q := queryOf(r)
	mayFollow := r.AgentDir != ""
	reaches := func(root string) bool { return root == home || mayFollow && project.SameRepository(root, home) }
	follow := func(path string) {
		root, _ := project.Checkout(project.Real(path))
		if filepath.IsAbs(path) && reaches(root) {
			r.Workspace = root
		}
	}
	follow(r.AgentDir)
	name, key, hasHook := s.hookOf(r.Owner, q)
	if hasHook && reaches(key.root) {
		if err := s.retire(r.Session); err != nil {
			return r, err
		}
		r.Session = name
		r.Agent = key.agent
		r.Workspace = key.root
	}
	follow(q.Path)
	return r, nil
}

// hookOf finds the hook session of the agent that makes a call. It is one of the
// same process: the one that announced the call, or else the only one.
func (s *Service) hookOf(process owner.Process, q messages.Query) (name string, key memberKey, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var all, announcers []*family
	matches := func(a announcement) bool { return a.query == q }
	for _, f := range s.families {
		if process.PID == 0 || f.owner != process {
			continue
		}
		all = append(all, f)
		if slices.ContainsFunc(f.announced, matches) {
			announcers = append(announcers, f)
		}
	}
	if len(announcers) == 1 {
		f := announcers[0]
		// An earlier one may be of a call that was refused.
		for i, a := range slices.Backward(f.announced) {
			if matches(a) {
				f.announced = slices.Delete(f.announced, i, i+1)
				return f.name, a.memberKey, true
			}
		}
	}
	if len(all) == 1 && all[0].root != "" {
		return all[0].name, memberKey{root: all[0].root}, true
	}
	return "", memberKey{}, false
}

// retire ends the servers that a tool had before it was matched with a hook, unless
// they are in use. The one request that remains is the one that holds the session.
func (s *Service) retire(name string) error {
	s.mu.Lock()
	var sessions []*lspfleet.Session
	if f := s.families[name]; f != nil && f.top != nil && f.calls <= 1 {
		sessions = append(sessions, f.top)
		f.forgetMembers()
	}
	s.mu.Unlock()
	return closeAll(sessions)
}

// shared is work of which one run serves all who asked before it began.
type shared struct {
	asked  atomic.Uint64
	mu     sync.Mutex
	served uint64
}

// do returns once a run that began after the call has succeeded, or its own has failed.
func (s *shared) do(run func() (ok bool)) {
	ticket := s.asked.Add(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.served >= ticket {
		return
	}
	waiting := s.asked.Load()
	if ok := run(); ok {
		s.served = waiting
	}
}
