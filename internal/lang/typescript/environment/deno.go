package environment

// This file gives Deno a folder of its own, with the user's fetched modules in it. The user's folder
// also has what scripts have stored, and what was typed at the prompt.

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

// DenoConfigs are the names of a Deno project's file. The first wins.
var DenoConfigs = []string{"deno.json", "deno.jsonc"}

// Deno is the operator's program.
type Deno struct {
	Program, Version string
	scratch          string
	// stores are the user's folders of fetched modules.
	stores []string
}

// denoFolder lies in the scratch.
const denoFolder = "deno"

var (
	denoVersion = lazy.Regexp(`^deno (\d+\.\S+)`)
	npmRegistry = lazy.Regexp(`(?m)^\s*registry\s*=\s*"?([^\s"]+)`)
)

// UseDeno makes Deno runnable, and keeps it from fetching anything.
func UseDeno(ctx context.Context, k *toolchain.Kit, command string) (Deno, error) {
	program, err := k.Use(command)
	if err != nil {
		return Deno{}, err
	}
	answer, err := k.Ask(ctx, []string{"DENO_NO_UPDATE_CHECK=1"}, program, "--version")
	if err != nil {
		return Deno{}, err
	}
	version := denoVersion.FindStringSubmatch(string(answer))
	if version == nil || major(version[1]) == "1" {
		return Deno{}, fmt.Errorf("%s is not Deno 2 or later", program)
	}
	d := Deno{Program: program, Version: version[1], scratch: k.Scratch()}

	cache, _ := os.UserCacheDir()
	users := cmp.Or(k.Getenv("DENO_DIR"), filepath.Join(cache, "deno"))
	for _, name := range []string{"remote", "npm"} {
		if store := filepath.Join(users, name); filepath.IsAbs(store) && !k.IsUntrusted(store) {
			d.stores = append(d.stores, store)
		}
	}
	k.Read(d.stores...)
	k.Keys.Env = maps.Clone(k.Keys.Env)
	delete(k.Keys.Env, "DENO_DIR") // the operator's says where the stores are
	k.Setenv("DENO_DIR", filepath.Join(d.scratch, denoFolder))

	// The stores are keyed by registry.
	setRegistry(k, "JSR_URL", k.Getenv("JSR_URL"))
	setRegistry(k, "NPM_CONFIG_REGISTRY", cmp.Or(k.Getenv("NPM_CONFIG_REGISTRY"), usersRegistry()))
	k.StayOffline()
	k.Setenv("DENO_NO_UPDATE_CHECK", "1")
	k.Setenv("NO_COLOR", "1")
	return d, nil
}

// usersRegistry is the one in the user's .npmrc, which Deno may not read, since it holds tokens.
func usersRegistry() string {
	home, _ := os.UserHomeDir()
	if match := npmRegistry.FindStringSubmatch(projects.Read(home, ".npmrc")); match != nil {
		return match[1]
	}
	return ""
}

func setRegistry(k *toolchain.Kit, variable, address string) {
	if u, err := url.Parse(address); err == nil && strings.HasPrefix(u.Scheme, "http") {
		u.User = nil
		k.Setenv(variable, u.String())
	}
}

// LinkStores puts the user's stores into Deno's folder. The scratch must exist.
func (d Deno) LinkStores() error {
	scratch, err := os.OpenRoot(d.scratch)
	if err != nil {
		return err
	}
	defer func() { _ = scratch.Close() }()
	if err := scratch.MkdirAll(denoFolder, 0o700); err != nil {
		return err
	}
	for _, store := range d.stores {
		link := filepath.Join(denoFolder, filepath.Base(store))
		if err := scratch.RemoveAll(link); err != nil {
			return err
		}
		if err := scratch.Symlink(store, link); err != nil {
			return fmt.Errorf("it cannot be given the modules in %s: %w", store, err)
		}
	}
	return nil
}
