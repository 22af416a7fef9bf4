package actors

import (
	"errors"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/engine/confine"
	"github.com/lspfleet/lspfleet/internal/engine/scratch"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
	"github.com/lspfleet/lspfleet/sandbox"
)

// This file chooses the caches that a server starts from: its repository's template, and the user's own.

// repository is the one whose template the server starts from, or makes. It is nil for a server whose
// caches would be of no use in another checkout, and for one that runs the workspace's code: a branch
// could then write what every other worktree starts from.
func (s *shared) repository() *scratch.Repository {
	if s.Flat || s.Install.Caches == nil || s.Server.RunWorkspaceCode {
		return s.TemplateFor
	}
	return scratch.RepositoryOf(s.Workspace)
}

// startOnCaches starts the server on the user's caches if it may have them, and they can be mounted.
func (s *shared) startOnCaches(spec sandbox.Spec) (sandbox.Process, error) {
	backend, canMount := s.Backend.(sandbox.Namespaces)
	if !canMount || !s.mayHaveUserCaches() {
		return s.Backend.Start(s.ctx, spec)
	}
	layered := spec
	var overlays []confine.Overlay
	for _, cache := range s.Install.Caches {
		overlay, err := s.Scratch.Layers(cache)
		if err != nil {
			return nil, err
		}
		overlays = append(overlays, overlay)
		layered.Env = withVariable(layered.Env, cache.Variable, cache.Value)
	}
	process, err := backend.StartWithOverlays(s.ctx, layered, overlays)
	if !errors.Is(err, errors.ErrUnsupported) {
		return process, err
	}
	if err := s.Scratch.DropLayers(); err != nil {
		return nil, err
	}
	return backend.Start(s.ctx, spec)
}

func (s *shared) mayHaveUserCaches() bool {
	// They hold other projects' work. A general template goes to every project.
	makesGeneralTemplate := s.Flat && s.TemplateFor == nil
	if !s.UserCaches || s.Server.RunWorkspaceCode || makesGeneralTemplate {
		return false
	}
	return s.Install.Caches != nil && s.Scratch.TakesLayers() && !slices.ContainsFunc(s.Install.Caches, s.isOffLimits)
}

// isOffLimits reports whether a cache is protected, or would make a part of the workspace writable.
func (s *shared) isOffLimits(cache toolchain.Cache) bool {
	w := s.Workspace
	target, err := w.Target(cache.Path)
	if err != nil {
		return true
	}
	overlaps := workspace.Within(w.Root, cache.Path) || workspace.Within(w.Root, target) || workspace.Within(target, w.Root)
	return overlaps || w.Protects(target)
}

func withVariable(env []string, name, value string) []string {
	others := slices.DeleteFunc(slices.Clone(env), func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
	return append(others, name+"="+value)
}
