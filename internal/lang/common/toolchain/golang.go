package toolchain

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// goToolchain gives a server the go command, its GOROOT and the module cache.
func goToolchain(ctx context.Context, s *search) error {
	program, err := s.lookPath("go")
	if err != nil {
		return fmt.Errorf("it needs the Go toolchain: %s; install Go, or put it on PATH", err.Error())
	}
	answer, err := s.ask(ctx, []string{"GOTOOLCHAIN=local", "GOMODCACHE=" + s.getenv("GOMODCACHE"), "GOFLAGS=" + s.getenv("GOFLAGS")}, program, "env", "-json", "GOROOT", "GOMODCACHE", "GOFLAGS")
	if err != nil {
		return err
	}
	var env struct{ GOROOT, GOMODCACHE, GOFLAGS string }
	if err := json.Unmarshal(answer, &env); err != nil {
		return fmt.Errorf("%s env printed no JSON (%w); repair that toolchain", program, err)
	}
	// The go on PATH may be a version manager's shim: use the one behind it.
	s.path = slices.Insert(s.path, 0, filepath.Join(env.GOROOT, "bin"))
	s.ReadPaths = append(s.ReadPaths, env.GOROOT, env.GOMODCACHE)
	s.env["GOMODCACHE"] = env.GOMODCACHE
	if !exists(env.GOMODCACHE) {
		// The go command would fail to make it, and then load no package at all.
		s.env["GOMODCACHE"] = filepath.Join(s.Scratch, "tmp", "mod")
	}
	// Of the host's flags only the tags pass: others name programs and files.
	if match := tagsFlag.FindAllStringSubmatch(env.GOFLAGS, -1); match != nil {
		s.BuildTags = strings.FieldsFunc(match[len(match)-1][1], func(r rune) bool { return r == ',' })
		s.env["GOFLAGS"] = "-tags=" + strings.Join(s.BuildTags, ",")
	}
	s.Environment = projects.Go{View: s.view, Cache: env.GOMODCACHE, Library: filepath.Join(env.GOROOT, "src"), Tags: s.BuildTags}
	return nil
}

var tagsFlag = lazy.Regexp(`(?:^|\s)["']?--?tags=([\w.,]*)`)
