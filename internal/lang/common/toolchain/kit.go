package toolchain

import (
	"context"
	"slices"

	"github.com/lspfleet/lspfleet/internal/config"
)

// A Kit gathers what one run of a checker needs, by the rules that hold for servers:
// no program on PATH comes from a workspace, and only the operator's own programs are
// asked where they live. It is used once, and ends with [Kit.Install].
type Kit struct{ s *search }

// NewKit starts with the operator's keys for a checker.
func (f *Finder) NewKit(checker config.Checker, place Place) *Kit {
	keys := config.Server{Args: checker.Args, Env: checker.Env, ReadPaths: checker.ReadPaths}
	return &Kit{f.newSearch(keys, place)}
}

// Use finds one of the operator's programs, by its name on PATH or its absolute path,
// and makes it runnable, with its installation and its interpreter. The error for a
// program that is not installed wraps [ErrNotFound].
func (k *Kit) Use(command string) (program string, err error) { return k.s.use(command) }

// Prefer makes a program runnable, and puts it first on PATH.
func (k *Kit) Prefer(program string) { k.s.allowFirst(program) }

// Ask runs one of the operator's programs outside the sandbox and away from any
// workspace. Its answer is remembered for the life of the engine.
func (k *Kit) Ask(ctx context.Context, env []string, program string, args ...string) ([]byte, error) {
	return k.s.ask(ctx, env, program, args...)
}

// Read makes paths readable. None may have been chosen by a repository.
func (k *Kit) Read(paths ...string) { k.s.ReadPaths = append(k.s.ReadPaths, paths...) }

// Getenv is a variable as the operator set it: for this checker, or for the host.
func (k *Kit) Getenv(name string) string { return k.s.getenv(name) }

// Setenv gives the checker a variable, unless the operator's env has it.
func (k *Kit) Setenv(name, value string) { k.s.env[name] = value }

// Scratch is the checker's home folder, which is kept between its runs.
func (k *Kit) Scratch() string { return k.s.Scratch }

// Install completes the install of a program. Its arguments are args, and then the
// operator's.
func (k *Kit) Install(program string, args ...string) (Install, error) {
	s := k.s
	keys, err := s.expand(s.server)
	if err != nil {
		return Install{}, err
	}
	s.Program, s.Args, err = s.command(program, slices.Concat(args, keys.Args))
	if err != nil {
		return Install{}, err
	}
	s.complete(keys)
	return s.Install, nil
}
