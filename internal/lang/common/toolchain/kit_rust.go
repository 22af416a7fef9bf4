package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/lspfleet/lspfleet/internal/text/lazy"
)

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
	toolchainName = lazy.Regexp(`^\w[\w.-]*$`)
	rustcFacts    = lazy.Regexp(`(?s)host: (\S+).*release: (\S+)`)
)

// Cargo sets up the toolchain that the user's terminal would run. The command is Cargo's, or
// rustup's shim for it. Only behind a shim does channel count, which a repository may have chosen.
func (k *Kit) Cargo(ctx context.Context, command, channel string) (Cargo, error) {
	s := k.s
	cargo, err := s.lookPath(command)
	if err != nil {
		return Cargo{}, err
	}
	rustc, err := s.lookPath(filepath.Join(filepath.Dir(cargo), "rustc"))
	if err != nil {
		rustc, err = s.lookPath("rustc")
	}
	if err != nil {
		return Cargo{}, err
	}
	sysroot, err := s.chooseSysroot(ctx, rustc, channel)
	if err != nil {
		return Cargo{}, err
	}
	rustc, err = s.lookPath(filepath.Join(sysroot, "bin", "rustc"))
	if err == nil && rustupBehind(cargo) != "" {
		cargo, err = s.lookPath(filepath.Join(sysroot, "bin", "cargo"))
	}
	if err != nil {
		return Cargo{}, err
	}
	_, version, err := s.describeRustc(ctx, rustc)
	if err != nil {
		return Cargo{}, err
	}
	s.allowFirst(rustc)
	s.allowFirst(cargo)

	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if buildVariable.MatchString(name) && !cargoCredential.MatchString(entry) {
			s.env[name] = value
		}
	}
	s.env["RUSTC"] = rustc
	// A cache such as sccache needs its server, and changes no fingerprint.
	s.env["RUSTC_WRAPPER"] = ""
	home, settings := s.useCargoHome()
	if home != "" {
		s.env["CARGO_HOME"] = home
	}
	return Cargo{Program: cargo, Version: version, Settings: settings}, nil
}

// CargoNear is the command for Cargo: its name, unless PATH lacks it and it lies beside a server.
func (k *Kit) CargoNear(server string) string {
	_, missing := k.s.lookPath("cargo")
	program, err := k.s.lookPath(server)
	if missing == nil || err != nil {
		return "cargo"
	}
	target, _ := filepath.EvalSymlinks(program)
	return filepath.Join(filepath.Dir(target), "cargo")
}

// chooseSysroot finds the folder of rustc's toolchain, or of the installed one that a channel names.
func (s *search) chooseSysroot(ctx context.Context, rustc, channel string) (string, error) {
	channel = cmp.Or(s.getenv("RUSTUP_TOOLCHAIN"), channel)
	if channel == "" || rustupBehind(rustc) == "" {
		answer, err := s.ask(ctx, noRustupInstall, rustc, "--print", "sysroot")
		return strings.TrimSpace(string(answer)), err
	}
	host, _, err := s.describeRustc(ctx, rustc)
	if err != nil {
		return "", err
	}
	installed := filepath.Join(s.homeDir("RUSTUP_HOME", ".rustup"), "toolchains")
	for _, name := range []string{channel, channel + "-" + host} {
		sysroot := filepath.Join(installed, name)
		if toolchainName.MatchString(name) && !s.untrusted(sysroot) {
			return sysroot, nil
		}
	}
	return "", fmt.Errorf("the toolchain %.80q %w among rustup's", channel, ErrNotFound)
}

func (s *search) describeRustc(ctx context.Context, rustc string) (host, version string, err error) {
	answer, err := s.ask(ctx, noRustupInstall, rustc, "-vV")
	if err != nil {
		return "", "", err
	}
	facts := rustcFacts.FindStringSubmatch(string(answer))
	if facts == nil {
		return "", "", fmt.Errorf("%s does not say its version", rustc)
	}
	return facts[1], facts[2], nil
}
