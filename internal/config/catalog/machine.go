package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file checks the tables that concern the whole engine: the fleet and the sandbox.

// smallServerMB sets the default number of slots. It is so low that the servers'
// measured sizes fill the budget first, unless they are tiny.
const smallServerMB = 64

// Fleet checks the fleet's table and fits its defaults to this machine: half
// of its memory, and one start for each core.
func Fleet(f config.Fleet) (config.Fleet, error) {
	f, err := config.FillFleet(f)
	f.MaxMemoryMB = cmp.Or(f.MaxMemoryMB, machineMemoryMB()/2)
	f.MaxServers = cmp.Or(f.MaxServers, max(2, f.MaxMemoryMB/smallServerMB))
	f.MaxStarting = cmp.Or(f.MaxStarting, max(2, runtime.GOMAXPROCS(0)))
	return f, cmp.Or(err, optionalPath("fleet.scratch_dir", &f.ScratchDir), optionalPath("fleet.cache_dir", &f.CacheDir))
}

// Backend checks the sandbox's table and returns the backend that it chooses.
func Backend(cfg config.Config) (sandbox.Backend, error) {
	s := cfg.Sandbox
	if err := cmp.Or(
		Choose("sandbox.backend", &s.Backend, config.BackendNamespaces, config.BackendLandlock, config.BackendUnconfined),
		optionalPath("sandbox.helper", &s.Helper)); err != nil {
		return nil, err
	}
	gaps := sandbox.Gaps()
	if s.Backend == config.BackendUnconfined {
		gaps = []sandbox.Gap{sandbox.GapWorkspaceCode}
	}
	for _, gap := range s.AcceptGaps {
		if !slices.Contains(gaps, gap) {
			return nil, fmt.Errorf("sandbox.accept_gaps has %q; choose from %v", gap, gaps)
		}
	}
	switch {
	case s.Backend == config.BackendUnconfined:
		return unconfined(s, runsWorkspaceCode(cfg))
	case len(s.Wrapper) > 0:
		return nil, errors.New(`sandbox.wrapper is for backend = "unconfined"; remove it, or choose that backend`)
	case s.Backend == config.BackendLandlock:
		return sandbox.Landlock{Helper: s.Helper, AcceptGaps: slices.Clone(s.AcceptGaps)}, nil
	case len(s.AcceptGaps) > 0:
		return nil, errors.New(`sandbox.accept_gaps is for backend = "landlock"; remove it, or choose that backend`)
	}
	return sandbox.Namespaces{Helper: s.Helper}, nil
}

func runsWorkspaceCode(cfg config.Config) bool {
	return slices.ContainsFunc(cfg.Servers, func(s config.Server) bool { return s.RunWorkspaceCode && !s.Disabled }) ||
		slices.ContainsFunc(cfg.Checkers, func(c config.Checker) bool { return c.RunWorkspaceCode && !c.Disabled })
}

func unconfined(s config.Sandbox, workspaceCode bool) (sandbox.Backend, error) {
	backend := sandbox.Unconfined{Wrapper: slices.Clone(s.Wrapper), AcceptGaps: slices.Clone(s.AcceptGaps)}
	if s.Helper != "" {
		return nil, errors.New(`backend = "unconfined" has no helper; remove sandbox.helper`)
	}
	if len(backend.Wrapper) > 0 {
		if err := optionalPath("sandbox.wrapper", &backend.Wrapper[0]); err != nil {
			return nil, err
		}
	}
	return backend, backend.Check(workspaceCode)
}

func optionalPath(key string, path *string) (err error) {
	if *path != "" {
		*path, err = AbsolutePath(key, *path)
	}
	return err
}
