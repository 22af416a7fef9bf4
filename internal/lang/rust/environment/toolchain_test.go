//go:build unix

package environment_test

import (
	"strings"
	"testing"

	"github.com/lspfleet/lspfleet/internal/lang/common/langtest"
	"github.com/lspfleet/lspfleet/internal/lang/common/toolchain"
)

func TestRustToolchain(t *testing.T) {
	m := langtest.NewMachine(t)
	const stable = ".rustup/toolchains/stable/"
	m.Write(".cargo/bin/rustup", "#!/bin/sh\n[ -e ~/"+stable+"bin/$2 ] && echo ~/"+stable+"bin/$2\n")
	m.Link(".cargo/bin/rust-analyzer", ".cargo/bin/rustup")
	m.Path(".cargo/bin", "bin")
	m.Refuses("rust-analyzer", "rust", "rustup shim with nothing behind it", "rustup component add rust-analyzer")

	m.Write("bin/rust-analyzer", "")
	m.Refuses("rust-analyzer", "rust", "rustc is not on PATH")
	m.Write(stable+"bin/rust-analyzer", "")
	m.Write(stable+"bin/cargo", "")
	m.Prints(stable+"bin/rustc", "~/"+stable)
	m.Refuses("rust-analyzer", "rust", "rustup component add rust-src")

	const library = stable + "lib/rustlib/src/rust/library/"
	for _, name := range []string{library + "core/src/lib.rs", library + "Cargo.toml", stable + "lib/driver.so", ".cargo/registry/x", ".cargo/config.toml"} {
		m.Write(name, "")
	}
	m.Refuses("rust-analyzer", "rust", "no Cargo.toml")

	for _, dir := range []string{"a/deep/er", "b", "b/member", "node_modules/x", ".hidden"} {
		m.Write("work/"+dir+"/Cargo.toml", "")
	}
	install := m.Find("rust-analyzer", "rust")
	m.Equal("the program", install.Program, "~/"+stable+"bin/rust-analyzer")
	m.Equal("RUSTC", langtest.Variable(install, "RUSTC"), "~/"+stable+"bin/rustc")
	m.Equal("the projects", strings.Join(toolchain.Option[[]string](install.Options, "linkedProjects"), " "), "~/work/b/Cargo.toml ~/work/a/deep/er/Cargo.toml")
	m.Equal("Cargo's home", toolchain.Option[string](install.Options, "cargo.extraEnv.CARGO_HOME"), "~/.cargo")
	m.Readable(install, true, library+"core/src/lib.rs", stable+"lib/driver.so", ".cargo/registry/x", ".cargo/config.toml")
	m.Readable(install, false, ".cargo/credentials.toml", ".cargo/credentials", ".cargo/bin/rustup")

	for _, secret := range []string{"[registry]\ntoken = \"x\"", "[source.m]\nregistry = \"https://me:x@example.com\""} {
		m.Write(".cargo/config.toml", secret)
		m.Readable(m.Find("rust-analyzer", "rust"), false, ".cargo/config.toml")
	}
}
