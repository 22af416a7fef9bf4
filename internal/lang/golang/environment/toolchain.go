// Package environment finds the Go toolchain, and what a workspace's modules have and lack.
package environment

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// Toolchains are the rules that a server can name.
var Toolchains = []toolchain.Rule{{Name: "go", Equip: equip}}

// equip gives a server the go command, its GOROOT and the module cache.
func equip(ctx context.Context, k *toolchain.Kit) error {
	program, err := k.LookPath("go")
	if err != nil {
		// The error is not wrapped, since it is not the server that is missing.
		return fmt.Errorf("it needs the Go toolchain: %s; install Go, or put it on PATH", err.Error())
	}
	given := []string{"GOTOOLCHAIN=local"}
	settings := []string{"GOMODCACHE", "GOFLAGS", "GOEXPERIMENT", "GOOS", "GOARCH", "CGO_ENABLED"}
	for _, name := range settings {
		given = append(given, name+"="+k.Getenv(name))
	}
	answer, err := k.Ask(ctx, given, program, append([]string{"env", "-json", "GOROOT", "GOCACHE"}, settings...)...)
	if err != nil {
		return err
	}
	var env struct {
		GOROOT, GOCACHE, GOMODCACHE, GOFLAGS, GOEXPERIMENT, GOOS, GOARCH string
		CgoEnabled                                                       string `json:"CGO_ENABLED"`
	}
	if err := json.Unmarshal(answer, &env); err != nil {
		return fmt.Errorf("%s env printed no JSON (%w); repair that toolchain", program, err)
	}

	// The go on PATH may be a version manager's shim: use the one behind it.
	k.PrependPath(filepath.Join(env.GOROOT, "bin"))
	k.Read(env.GOROOT, env.GOMODCACHE)
	k.Setenv("GOMODCACHE", env.GOMODCACHE)
	if !toolchain.Exists(env.GOMODCACHE) {
		// The go command would fail to make it, and then load no package at all.
		k.Setenv("GOMODCACHE", filepath.Join(k.TempDir(), "mod"))
	}

	// The server is to see the build that the checker judges. Cgo is on unless the sandbox has no C compiler.
	k.Setenv("GOEXPERIMENT", env.GOEXPERIMENT)
	k.Setenv("GOOS", env.GOOS)
	k.Setenv("GOARCH", env.GOARCH)
	if env.CgoEnabled == "0" {
		k.Setenv("CGO_ENABLED", "0")
	}

	// Of the host's flags only the tags pass: others name programs and files.
	var tags []string
	if matches := tagsFlag.FindAllStringSubmatch(env.GOFLAGS, -1); matches != nil {
		last := matches[len(matches)-1]
		tags = strings.FieldsFunc(last[1], func(r rune) bool { return r == ',' })
		k.Setenv("GOFLAGS", "-tags="+strings.Join(tags, ","))
	}
	k.Found.Conditions = tags
	k.Found.Caches = cachesOf(k, env.GOCACHE)
	if isGopls(k) {
		k.Found.Sealed = []string{ModuleIndex}
	}
	k.Found.Environment = Go{View: k.View, Cache: env.GOMODCACHE, Library: filepath.Join(env.GOROOT, "src"), Tags: tags}
	return nil
}

var tagsFlag = lazy.Regexp(`(?:^|\s)["']?--?tags=([\w.,]*)`)
