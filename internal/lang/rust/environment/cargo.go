package environment

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
	"github.com/lspfleet/lspfleet/internal/text/lazy"
	"github.com/lspfleet/lspfleet/internal/tree/workspace"
)

// This file sets Cargo up as the user's terminal has it, so that the user's builds serve as
// a cache. It leaves out whatever may hold a credential.

// Cargo is a Rust toolchain, ready to run with no rustup in between.
type Cargo struct {
	Program, Version string
	// Settings is the text of the user's own config.toml.
	Settings string
}

var (
	// buildVariable matches the variables that go into Cargo's fingerprints, or those of common build scripts.
	buildVariable = lazy.Regexp(`^(CARGO_(BUILD|PROFILE|TARGET)_\w+|CARGO_INCREMENTAL|(CARGO_ENCODED_)?RUSTFLAGS|RUSTC_BOOTSTRAP|` +
		`CC|CXX|AR|CFLAGS|CXXFLAGS|PKG_CONFIG_PATH|SDKROOT|MACOSX_DEPLOYMENT_TARGET)$`)
	// cargoCredential matches a setting of Cargo's that may hold a secret.
	cargoCredential = lazy.Regexp(`(?i)token|secret|password|credential|://[^/\s]*@`)
	toolchainName   = lazy.Regexp(`^\w[\w.-]*$`)
	rustcFacts      = lazy.Regexp(`(?s)host: (\S+).*release: (\S+)`)
)

// UseCargo sets up the toolchain that the user's terminal would run. The command is Cargo's, or
// rustup's shim for it. Only behind a shim does channel count, which a repository may have chosen.
func UseCargo(ctx context.Context, k *toolchain.Kit, command, channel string) (Cargo, error) {
	cargo, rustc, err := findCargo(ctx, k, command, channel)
	if err != nil {
		return Cargo{}, err
	}
	_, version, err := describeRustc(ctx, k, rustc)
	if err != nil {
		return Cargo{}, err
	}
	k.Prefer(rustc)
	k.Prefer(cargo)

	for _, entry := range k.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if buildVariable.MatchString(name) && !cargoCredential.MatchString(entry) {
			k.Setenv(name, value)
		}
	}
	k.Setenv("RUSTC", rustc)
	// A cache such as sccache needs its server, and changes no fingerprint.
	k.Setenv("RUSTC_WRAPPER", "")
	home, settings := useCargoHome(k)
	if home != "" {
		k.Setenv("CARGO_HOME", home)
	}
	return Cargo{Program: cargo, Version: version, Settings: settings}, nil
}

// findCargo finds the two programs, behind any shims.
func findCargo(ctx context.Context, k *toolchain.Kit, command, channel string) (cargo, rustc string, err error) {
	cargo, err = k.LookPath(command)
	if err != nil {
		return "", "", err
	}
	rustc, err = k.LookPath(filepath.Join(filepath.Dir(cargo), "rustc"))
	if err != nil {
		rustc, err = k.LookPath("rustc")
	}
	if err != nil {
		return "", "", err
	}
	sysroot, err := chooseSysroot(ctx, k, rustc, channel)
	if err != nil {
		return "", "", err
	}
	rustc, err = k.LookPath(filepath.Join(sysroot, "bin", "rustc"))
	if err == nil && rustupBehind(cargo) != "" {
		cargo, err = k.LookPath(filepath.Join(sysroot, "bin", "cargo"))
	}
	return cargo, rustc, err
}

// CargoNear is the command for Cargo: its name, unless PATH lacks it and it lies beside a server.
func CargoNear(k *toolchain.Kit, server string) string {
	if _, err := k.LookPath("cargo"); err == nil {
		return "cargo"
	}
	program, err := k.LookPath(server)
	if err != nil {
		return "cargo"
	}
	target, _ := filepath.EvalSymlinks(program)
	return filepath.Join(filepath.Dir(target), "cargo")
}

// chooseSysroot finds the folder of rustc's toolchain, or of the installed one that a channel names.
func chooseSysroot(ctx context.Context, k *toolchain.Kit, rustc, channel string) (string, error) {
	channel = cmp.Or(k.Getenv("RUSTUP_TOOLCHAIN"), channel)
	if channel == "" || rustupBehind(rustc) == "" {
		return askSysroot(ctx, k, rustc)
	}
	host, _, err := describeRustc(ctx, k, rustc)
	if err != nil {
		return "", err
	}
	installed := filepath.Join(k.HomeDir("RUSTUP_HOME", ".rustup"), "toolchains")
	for _, name := range []string{channel, channel + "-" + host} {
		sysroot := filepath.Join(installed, name)
		if toolchainName.MatchString(name) && !k.IsUntrusted(sysroot) {
			return sysroot, nil
		}
	}
	return "", fmt.Errorf("the toolchain %.80q %w among rustup's", channel, toolchain.ErrNotFound)
}

func describeRustc(ctx context.Context, k *toolchain.Kit, rustc string) (host, version string, err error) {
	answer, err := k.Ask(ctx, noRustupInstall, rustc, "-vV")
	if err != nil {
		return "", "", err
	}
	facts := rustcFacts.FindStringSubmatch(string(answer))
	if facts == nil {
		return "", "", fmt.Errorf("%s does not say its version", rustc)
	}
	return facts[1], facts[2], nil
}

// useCargoHome makes Cargo's downloads readable, and its settings unless they may hold a
// secret. It returns that home, if it has either, and the text of those settings.
func useCargoHome(k *toolchain.Kit) (home, settings string) {
	home = k.HomeDir("CARGO_HOME", ".cargo")
	if home == "" {
		return "", ""
	}
	// Its settings name the mirror that the downloads are filed under.
	for _, file := range []string{filepath.Join(home, "config"), filepath.Join(home, "config.toml")} {
		if data, ok := workspace.ReadSmall(file); ok && !cargoCredential.Match(data) {
			k.Read(file)
			settings = cmp.Or(settings, string(data))
		}
	}
	registry, git := filepath.Join(home, "registry"), filepath.Join(home, "git")
	k.Read(registry, filepath.Join(git, "checkouts"), filepath.Join(git, "db"))
	if settings == "" && !toolchain.Exists(registry) && !toolchain.Exists(git) {
		return "", ""
	}
	return home, settings
}
