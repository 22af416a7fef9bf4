// Package environment finds a Rust toolchain, and what a workspace's Cargo projects have and lack.
//
// Nothing runs through rustup, which would obey a workspace's rust-toolchain.toml.
package environment

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

// Toolchains are the rules that a server can name.
var Toolchains = []toolchain.Rule{{Name: "rust", Equip: equip}}

// equip gives rust-analyzer a compiler, the standard library's source and Cargo's downloads.
func equip(ctx context.Context, k *toolchain.Kit) error {
	if err := bypassRustup(ctx, k); err != nil {
		return err
	}
	sysroot, source, err := findSysroot(ctx, k)
	if err != nil {
		return err
	}
	for _, tool := range []string{"rustc", "cargo"} {
		program, err := k.LookPath(filepath.Join(sysroot, "bin", tool))
		if err != nil {
			return fmt.Errorf("it needs %s: %s; install it", tool, err.Error())
		}
		k.Prefer(program)
		k.Setenv(strings.ToUpper(tool), program)
	}
	k.Read(source)
	k.Setenv("RUST_SRC_PATH", source)
	k.Setenv("CARGO_TARGET_DIR", filepath.Join(k.Scratch(), "target"))

	found := NewRust(k.View, k.HomeDir("CARGO_HOME", ".cargo"))
	k.Found.Environment = found
	if err := linkProjects(k, found.Dirs); err != nil {
		return err
	}
	k.Found.Options = config.Merge(k.Found.Options, toolchain.Object("cargo.extraEnv", cargoEnv(k)))
	return nil
}

// linkProjects names the projects to the server, unless the operator has. That keeps it
// from a rust-project.json, which chooses a compiler.
func linkProjects(k *toolchain.Kit, dirs []string) error {
	if named := toolchain.Option[[]json.RawMessage](k.Keys.InitializationOptions, "linkedProjects"); len(named) > 0 {
		return nil
	}
	if len(dirs) == 0 {
		return errors.New("the workspace has no Cargo.toml, so no Rust file in it can be checked; " +
			"add one, or name a project in initialization_options.linkedProjects")
	}
	var manifests []string
	for _, dir := range dirs {
		manifests = append(manifests, filepath.Join(dir, "Cargo.toml"))
	}
	k.Found.Options = toolchain.Object("linkedProjects", manifests)
	return nil
}

// bypassRustup replaces a rustup shim with the program behind it.
func bypassRustup(ctx context.Context, k *toolchain.Kit) error {
	shim := k.Found.Program
	rustup := rustupBehind(shim)
	if rustup == "" {
		return nil
	}
	name := filepath.Base(shim)
	var candidates []string
	if answer, err := k.Ask(ctx, noRustupInstall, rustup, "which", name); err == nil {
		candidates = []string{strings.TrimSpace(string(answer))}
	}
	// As rustup itself does, fall back on a distribution's.
	for _, dir := range k.TrustedPath() {
		candidates = append(candidates, filepath.Join(dir, name))
	}
	for _, candidate := range candidates {
		program, err := k.LookPath(candidate)
		if err == nil && rustupBehind(program) == "" && !k.IsUntrusted(program) {
			k.Replace(program)
			return nil
		}
	}
	return fmt.Errorf("%s is a rustup shim with nothing behind it; run: rustup component add rust-analyzer rust-src", shim)
}

var noRustupInstall = []string{"RUSTUP_AUTO_INSTALL=0"}

// rustupBehind returns rustup, if program is a link to it of either kind.
func rustupBehind(program string) string {
	target, _ := filepath.EvalSymlinks(program)
	rustup := filepath.Join(filepath.Dir(target), "rustup"+filepath.Ext(target))
	if !toolchain.SameFile(target, rustup) {
		return ""
	}
	return rustup
}

// findSysroot finds a toolchain that has the standard library's source: the server's
// own, or else the one on PATH. Without it, most errors would go unseen.
func findSysroot(ctx context.Context, k *toolchain.Kit) (sysroot, source string, _ error) {
	target, _ := filepath.EvalSymlinks(k.Found.Program)
	failure := errors.New("it needs the Rust toolchain, and rustc is not on PATH; install Rust")
	for _, name := range []string{filepath.Join(filepath.Dir(target), "rustc"), "rustc"} {
		rustc, err := k.LookPath(name)
		if err != nil {
			continue
		}
		sysroot, err = askSysroot(ctx, k, rustc)
		if err != nil {
			failure = err
			continue
		}
		usual := filepath.Join(sysroot, "lib/rustlib/src/rust/library")
		source, _ = filepath.EvalSymlinks(cmp.Or(k.Getenv("RUST_SRC_PATH"), usual))
		if filepath.IsAbs(source) && toolchain.Exists(filepath.Join(source, "core")) {
			return sysroot, source, nil
		}
		failure = fmt.Errorf("the toolchain in %s lacks the standard library's source; "+
			"run: rustup component add rust-src, or set RUST_SRC_PATH", sysroot)
	}
	return "", "", failure
}

func askSysroot(ctx context.Context, k *toolchain.Kit, rustc string) (string, error) {
	answer, err := k.Ask(ctx, noRustupInstall, rustc, "--print", "sysroot")
	return strings.TrimSpace(string(answer)), err
}

// cargoEnv is the environment of the server's runs of Cargo. The server itself
// must not see this CARGO_HOME: it would prefer the shims there.
func cargoEnv(k *toolchain.Kit) map[string]string {
	env := map[string]string{
		// The server copies a lock file to its scratch, but where there is none,
		// Cargo would fail to write one and resolve no dependency.
		"CARGO_RESOLVER_LOCKFILE_PATH": filepath.Join(k.TempDir(), "Cargo.lock"),
		"CARGO_UNSTABLE_LOCKFILE_PATH": "true",
		"RUSTC_BOOTSTRAP":              "1",
		// This has Cargo refuse the standard library's manifest, so that the server
		// links those crates itself. Otherwise it would fail to resolve their
		// dependencies offline, and go on with std cut off from core.
		"CARGO_UNSTABLE_ALLOW_FEATURES": "lockfile-path unstable-options json-target-spec",
	}
	if home, _ := useCargoHome(k); home != "" {
		env["CARGO_HOME"] = home
	}
	return env
}
