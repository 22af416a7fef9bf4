package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
)

// goToolchain gives a server the go command, its GOROOT and the module cache.
func goToolchain(ctx context.Context, s *search) error {
	program, err := s.lookPath("go")
	if err != nil {
		return fmt.Errorf("it needs the Go toolchain: %s; install Go, or put it on PATH", err.Error())
	}
	answer, err := s.ask(ctx, []string{"GOTOOLCHAIN=local", "GOMODCACHE=" + s.getenv("GOMODCACHE")}, program, "env", "-json", "GOROOT", "GOMODCACHE")
	if err != nil {
		return err
	}
	var env struct{ GOROOT, GOMODCACHE string }
	if err := json.Unmarshal(answer, &env); err != nil {
		return fmt.Errorf("%s env printed no JSON (%w); repair that toolchain", program, err)
	}
	// The go on PATH may be a version manager's shim: use the one behind it.
	s.path = slices.Insert(s.path, 0, filepath.Join(env.GOROOT, "bin"))
	s.ReadPaths = append(s.ReadPaths, env.GOROOT, env.GOMODCACHE)
	s.env["GOMODCACHE"] = env.GOMODCACHE
	return nil
}
