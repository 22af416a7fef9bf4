package toolchain

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/config/preset"
	"github.com/lspfleet/lspfleet/internal/lang/common/projects"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// rustToolchain gives rust-analyzer a compiler, the standard library's source and
// Cargo's downloads. Nothing runs through rustup, which would obey a workspace's
// rust-toolchain.toml.
func rustToolchain(ctx context.Context, s *search) error {
	if err := s.bypassRustup(ctx); err != nil {
		return err
	}
	sysroot, source, err := s.sysroot(ctx)
	if err != nil {
		return err
	}
	for _, tool := range []string{"rustc", "cargo"} {
		program, err := s.lookPath(filepath.Join(sysroot, "bin", tool))
		if err != nil {
			return fmt.Errorf("it needs %s: %s; install it", tool, err.Error())
		}
		s.allowFirst(program)
		s.env[strings.ToUpper(tool)] = program
	}
	s.ReadPaths = append(s.ReadPaths, source)
	s.env["RUST_SRC_PATH"] = source
	s.env["CARGO_TARGET_DIR"] = filepath.Join(s.Scratch, "target")

	// Named projects keep it from a rust-project.json, which chooses a compiler.
	cargo := projects.NewRust(s.view, s.homeDir("CARGO_HOME", ".cargo"))
	if s.Environment = cargo; len(option[[]json.RawMessage](s.server.InitializationOptions, "linkedProjects")) == 0 {
		var manifests []string
		for _, dir := range cargo.Dirs {
			manifests = append(manifests, filepath.Join(dir, "Cargo.toml"))
		}
		if manifests == nil {
			return errors.New("the workspace has no Cargo.toml, so no Rust file in it can be checked; add one, or name a project in initialization_options.linkedProjects")
		}
		s.Options = object("linkedProjects", manifests)
	}
	s.Options = preset.Merge(s.Options, object("cargo.extraEnv", s.cargoEnv()))
	return nil
}

// bypassRustup replaces a rustup shim with the program behind it.
func (s *search) bypassRustup(ctx context.Context) error {
	rustup := rustupBehind(s.Program)
	if rustup == "" {
		return nil
	}
	shim, name := s.Program, filepath.Base(s.Program)
	var candidates []string
	if answer, err := s.ask(ctx, noRustupInstall, rustup, "which", name); err == nil {
		candidates = []string{strings.TrimSpace(string(answer))}
	}
	// As rustup itself does, fall back on a distribution's.
	for _, dir := range s.trustedPath() {
		candidates = append(candidates, filepath.Join(dir, name))
	}
	for _, candidate := range candidates {
		if program, err := s.lookPath(candidate); err == nil && rustupBehind(program) == "" && !s.untrusted(program) {
			s.Program, s.ReadPaths, s.path = program, nil, nil
			s.allow(program)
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
	a, errA := os.Stat(target)
	b, errB := os.Stat(rustup)
	if errA != nil || errB != nil || !os.SameFile(a, b) {
		return ""
	}
	return rustup
}

// sysroot finds a toolchain that has the standard library's source: the server's
// own, or else the one on PATH. Without it, most errors would go unseen.
func (s *search) sysroot(ctx context.Context) (sysroot, source string, err error) {
	target, _ := filepath.EvalSymlinks(s.Program)
	err = errors.New("it needs the Rust toolchain, and rustc is not on PATH; install Rust")
	for _, name := range []string{filepath.Join(filepath.Dir(target), "rustc"), "rustc"} {
		rustc, missing := s.lookPath(name)
		if missing != nil {
			continue
		}
		var answer []byte
		if answer, err = s.ask(ctx, noRustupInstall, rustc, "--print", "sysroot"); err != nil {
			continue
		}
		sysroot = strings.TrimSpace(string(answer))
		source, _ = filepath.EvalSymlinks(cmp.Or(s.getenv("RUST_SRC_PATH"), filepath.Join(sysroot, "lib/rustlib/src/rust/library")))
		if filepath.IsAbs(source) && exists(filepath.Join(source, "core")) {
			return sysroot, source, nil
		}
		err = fmt.Errorf("the toolchain in %s lacks the standard library's source; run: rustup component add rust-src, or set RUST_SRC_PATH", sysroot)
	}
	return "", "", err
}

// cargoCredential matches a setting of Cargo's that may hold a secret.
var cargoCredential = lazy.Regexp(`(?i)token|secret|password|credential|://[^/\s]*@`)

// cargoEnv is the environment of the server's runs of Cargo. The server itself
// must not see this CARGO_HOME: it would prefer the shims there.
func (s *search) cargoEnv() map[string]string {
	env := map[string]string{
		// The server copies a lock file to its scratch, but where there is none,
		// Cargo would fail to write one and resolve no dependency.
		"CARGO_RESOLVER_LOCKFILE_PATH": filepath.Join(s.Scratch, "tmp", "Cargo.lock"),
		"CARGO_UNSTABLE_LOCKFILE_PATH": "true",
		"RUSTC_BOOTSTRAP":              "1",
		// This has Cargo refuse the standard library's manifest, so that the server
		// links those crates itself. Otherwise it would fail to resolve their
		// dependencies offline, and go on with std cut off from core.
		"CARGO_UNSTABLE_ALLOW_FEATURES": "lockfile-path unstable-options json-target-spec",
	}
	if home, _ := s.useCargoHome(); home != "" {
		env["CARGO_HOME"] = home
	}
	return env
}

// useCargoHome makes Cargo's downloads readable, and its settings unless they may hold a
// secret. It returns that home, if it has either, and the text of those settings.
func (s *search) useCargoHome() (home, settings string) {
	home = s.homeDir("CARGO_HOME", ".cargo")
	if home == "" {
		return "", ""
	}
	// Its settings name the mirror that the downloads are filed under.
	for _, file := range []string{filepath.Join(home, "config"), filepath.Join(home, "config.toml")} {
		if data, ok := workspace.ReadSmall(file); ok && !cargoCredential.Match(data) {
			s.ReadPaths = append(s.ReadPaths, file)
			settings = cmp.Or(settings, string(data))
		}
	}
	s.ReadPaths = append(s.ReadPaths, filepath.Join(home, "registry"), filepath.Join(home, "git", "checkouts"), filepath.Join(home, "git", "db"))
	if settings == "" && !exists(filepath.Join(home, "registry")) && !exists(filepath.Join(home, "git")) {
		return "", ""
	}
	return home, settings
}
